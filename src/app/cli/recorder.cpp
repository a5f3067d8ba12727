#include "app/cli/recorder.hpp"

#include <condition_variable>
#include <utility>

#include "app/cli/console.hpp"
#include "app/cli/failure.hpp"
#include "app/cli/shared_output.hpp"
#include "app/data/writers.hpp"
#include "app/report/table.hpp"

namespace tally::app {
namespace {

// A save rewrites the file, so saving each case of a very long run would take quadratic time.
constexpr Size saved_one_by_one = 500;
constexpr std::chrono::seconds longest_unsaved{1};

}  // namespace

Recorder::Recorder(const Request& request, Environment environment, Size cases, bool leading)
    : environment_(std::move(environment)),
      cases_(cases),
      leading_(leading),
      quiet_(request.quiet || !leading),
      watch_([this] {
        mutex_.lock();  // for good: the program is about to end
        close();
      }) {
  const std::scoped_lock lock(mutex_);
  const auto add_file = [&](const std::string& path, const ResultFormat& format) {
    if (leading && !path.empty()) files_.push_back({path, &format, path == "-" || is_stream(path)});
  };
  add_file(request.json, json_format);
  add_file(request.csv, csv_format);
  if (!files_.empty() && cases > saved_one_by_one)
    saver_ = std::jthread([this](const std::stop_token& stop) { keep_saving(stop); });
  say(environment_line(environment_));
}

void Recorder::say(std::string_view text) const {
  if (!quiet_) print(text);
}

void Recorder::show_step(std::string_view strategy, std::string_view step) const {
  if (!quiet_) show_progress(fmt::format("case {} of {}, {}: {}", done_ + 1, cases_, strategy, step));
}

void Recorder::begin_problem(const Description& problem) {
  const std::scoped_lock lock(mutex_);
  problem_ = &problem;
  say("\n" + problem.heading() + "\n" + problem.reading_lines());
}

void Recorder::add(Row row) {
  const std::scoped_lock lock(mutex_);
  const Measurement& measured = row.measured;
  wrong_ |= measured.status == Status::fail;
  out_of_memory_ |= measured.out_of_memory;
  if (leading_ && (measured.status == Status::fail || measured.out_of_memory)) {
    complain(fmt::format("{} {}: {}", problem_->case_id(row.strategy->name),
                         measured.out_of_memory ? "was skipped" : "gave a wrong result", measured.reason));
  }
  if (leading_ && rows_.empty() && !measured.warning.empty())
    complain(fmt::format("warning: {}: {}", problem_->name, measured.warning));
  for (File& file : files_)
    file.rows.append(done_ > 0 ? file.format->between_rows : "").append(file.format->row(*problem_, row));
  rows_.push_back(std::move(row));
  ++done_;
  if (done_ <= saved_one_by_one && done_ < cases_) save(false);
}

void Recorder::keep_saving(const std::stop_token& stop) {
  std::condition_variable_any timer;
  for (std::unique_lock lock(mutex_);
       !timer.wait_for(lock, stop, longest_unsaved, [&] { return stop.stop_requested(); });) {
    if (!closed_ && !failed_) save(false);
  }
}

std::vector<Row> Recorder::end_problem() {
  const std::scoped_lock lock(mutex_);
  print_table();
  return std::exchange(rows_, {});
}

void Recorder::write_output(const Path& path, Span values, const Inputs& inputs) {
  const std::scoped_lock lock(mutex_);
  attempt([&] {
    if (inputs.owned && environment_.ranks > 1) return write_shared_output(path, values, inputs);
    write_array(path, values, inputs.output_shape(), inputs.labels.get());
  });
}

int Recorder::finish() {
  const std::scoped_lock lock(mutex_);
  close();
  return wrong_ ? exit_wrong_result : failed_ || out_of_memory_ ? exit_failure : exit_done;
}

void Recorder::print_table() {
  if (!quiet_ && !rows_.empty()) print(result_table(*problem_, rows_));
}

template <class Write>
bool Recorder::attempt(const Write& write) {
  try {
    write();
    return true;
  } catch (const std::exception&) {
    complain(current_failure().message);
    failed_ = true;
    return false;
  }
}

void Recorder::save(bool last) {
  for (File& file : files_) {
    if (file.saved == done_ || (file.at_end_only && !last)) continue;
    const std::string head = file.format->head(environment_, done_ == cases_);
    if (file.path != "-" && attempt([&] { replace_file(file.path, {head, file.rows, file.format->tail}); })) {
      file.saved = done_;
    } else if (last) {
      if (file.path != "-")
        complain(fmt::format("the results meant for {} follow on standard output", file.path.string()));
      print(head + file.rows + std::string(file.format->tail));
    }
  }
}

void Recorder::close() {
  if (std::exchange(closed_, true)) return;
  save(true);
  print_table();
  if (leading_ && done_ < cases_) complain(fmt::format("stopped after {} of {} cases", done_, cases_));
}

}  // namespace tally::app
