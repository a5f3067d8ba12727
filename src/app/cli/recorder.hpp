// Where a run's results go. Whatever ends the run, the cases that were finished have been printed and saved.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "app/cli/request.hpp"
#include "app/cli/signals.hpp"
#include "app/report/formats.hpp"

namespace tally::app {

class Recorder {
 public:
  /// Only the `leading` rank prints and writes.
  Recorder(const Request& request, Environment environment, Size cases, bool leading);

  /// Prints, unless the run is quiet.
  void say(std::string_view text) const;
  void show_step(std::string_view strategy, std::string_view step) const;

  void begin_problem(const Description& problem);
  void add(Row row);
  /// Prints the problem's table, and gives its rows.
  std::vector<Row> end_problem();
  void write_output(const Path& path, Span values, const Inputs& inputs);

  /// Whether a file could not be written. The message has been printed.
  [[nodiscard]] bool failed() const { return failed_; }
  /// Saves what there is, and gives the exit status.
  int finish();

 private:
  struct File {
    Path path;
    const ResultFormat* format;
    bool at_end_only;  ///< a stream cannot be written again
    std::string rows = {};
    Size saved = 0;
  };

  void print_table();
  void save(bool last);
  void keep_saving(const std::stop_token& stop);
  void close();
  template <class Write>
  bool attempt(const Write& write);

  const Environment environment_;
  const Size cases_;
  const bool leading_, quiet_;
  std::vector<File> files_;
  const Description* problem_ = nullptr;
  std::vector<Row> rows_;  ///< of that problem
  Size done_ = 0;
  std::atomic<bool> failed_ = false;
  bool wrong_ = false, out_of_memory_ = false, closed_ = false;
  std::mutex mutex_;  ///< held while anything is recorded or written, so that a signal finds nothing half done
  SignalWatch watch_;
  std::jthread saver_;
};

}  // namespace tally::app
