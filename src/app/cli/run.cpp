// `tally run` and `tally advise`.
#include <algorithm>
#include <new>

#include "app/cli/agreement.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/failure.hpp"
#include "app/cli/recorder.hpp"
#include "app/data/open.hpp"
#include "app/report/advice.hpp"

namespace tally::app {
namespace {

constexpr int advice_rounds = 3;
constexpr double longest_repeated_ms = 200;  // a longer call outlasts a spell of noise

Measurement no_memory(std::string reason) {
  Measurement measurement;
  measurement.reason = std::move(reason);
  measurement.out_of_memory = true;
  return measurement;
}

Settings settings_for(const Job& job, const Choice& choice, const Inputs& inputs, Recorder& recorder) {
  const Problem& problem = job.problem;
  const auto writer = [&](const std::string& pattern) -> std::function<void(Span)> {
    if (pattern.empty()) return {};
    return [&, path = job.output_path(pattern, choice)](Span values) { recorder.write_output(path, values, inputs); };
  };
  return {.strategy = choice.info->name,
          .named = choice.named,
          .samples = problem.samples,
          .team_size = problem.team_size,
          .workspace = problem.workspace,
          .tolerance = problem.tolerance,
          .output = writer(problem.output),
          .payload_output = writer(problem.payload_output),
          .progress = [&](std::string_view step) { recorder.show_step(choice.info->name, step); }};
}

/// Returns false where the run cannot go on, because a file could not be written. Each of the `rounds` times every
/// strategy, so that a spell of other work on the machine does not fall on one of them alone.
bool measure_all(const Job& job, const Inputs& inputs, int rounds, Recorder& recorder) {
  std::unique_ptr<Experiment> experiment;
  const std::string shortage = job.shortage.empty() ? "does not fit in memory" : job.shortage;
  if (!world::first_rank_with(!job.shortage.empty())) {
    recorder.show_step("input", "preparing");
    try {
      experiment = prepare_experiment(inputs);
    } catch (const std::bad_alloc&) {
      if (world::size() > 1) throw;  // the others may be waiting for this one
    }
  }
  const auto measure = [&](const Choice& choice) -> Row {
    return {*choice.info, experiment ? experiment->measure(settings_for(job, choice, inputs, recorder))
                                     : no_memory("the problem " + shortage)};
  };
  std::vector<Row> rows;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < job.problem.strategies.size(); ++i) {
      const Choice& choice = job.problem.strategies[i];
      if (round == 0) {
        rows.push_back(measure(choice));
      } else if (rows[i].time && rows[i].range.low < longest_repeated_ms) {
        rows[i].merge(measure(choice));
      }
      if (round + 1 < rounds) continue;
      recorder.add(rows[i]);
      if (world::first_rank_with(recorder.failed())) return false;
    }
  }
  return true;
}

bool run_job(const Job& job, FileCache& files, bool advise, Recorder& recorder) {
  const Inputs inputs = open_inputs(job.problem, files);
  const int rounds = advise ? advice_rounds : 1;
  advise &= job.shortage.empty() && world::rank() == 0;
  recorder.begin_problem(job.description);
  if (advise) recorder.say(data_summary(inputs, {private_cache_bytes(), last_level_cache_bytes()}) + "\n");
  if (!measure_all(job, inputs, rounds, recorder)) return false;
  const std::vector<Row> rows = recorder.end_problem();
  if (advise) recorder.say("\n" + advice(inputs, rows, job.problem.team_size));
  return true;
}

void require_one_that_fits(const std::vector<Job>& jobs) {
  if (std::any_of(jobs.begin(), jobs.end(), [](const Job& job) { return job.shortage.empty(); })) return;
  const Job& job = jobs.front();
  throw TooLarge(
      fmt::format("{}: the problem {} {}", job.problem.keys->where.text(), quote(job.problem.name), job.shortage));
}

}  // namespace

int run_command(const Request& request) {
  const auto batch = agreed_batch(request);
  on_all_ranks([&] { require_one_that_fits(batch->jobs); });
  if (world::rank() == 0) batch->warn();

  Recorder recorder(request, measure_environment(), batch->cases, world::rank() == 0);
  try {
    for (const Job& job : batch->jobs) {
      if (!run_job(job, batch->files, request.command == Command::advise, recorder)) break;
    }
  } catch (...) {
    recorder.finish();
    throw;
  }
  return recorder.finish();
}

}  // namespace tally::app
