// A command's problems, with everything checked that can be before any work starts.
#pragma once

#include <string>
#include <vector>

#include "app/cli/request.hpp"
#include "app/data/file_cache.hpp"
#include "app/report/description.hpp"
#include "app/run/engine.hpp"

namespace tally::app {

struct Job {
  Problem problem;
  Description description;
  Memory needed;
  std::string shortage;  ///< why it does not fit in memory; empty where it does

  /// `pattern` is the problem's `output` or `payload_output`.
  [[nodiscard]] Path output_path(const std::string& pattern, const Choice& choice) const;
};

struct Batch {
  /// Reads the decks, and finds the arrays that stay in their files. This and open() throw BadInput.
  explicit Batch(const Request& request);
  /// Makes the jobs.
  void open(const Request& request);

  /// Prints each of the jobs' warnings once.
  void warn() const;

  FileCache files;
  std::vector<Problem> problems;  ///< until they are jobs
  std::vector<StoredPtr> in_files;
  std::vector<Job> jobs;
  Size cases = 0;
};

}  // namespace tally::app
