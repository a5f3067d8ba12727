// Two result files, case by case.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/common/files.hpp"
#include "app/report/result.hpp"

namespace tally::app {

struct SavedCase {
  std::string id, strategy;
  Status status = Status::pass;
  std::string input_checksum = {}, checksum = {};
  std::vector<double> samples_ms = {};
  double waited_ms = 0;
};

struct SavedRun {
  std::string file, backend, device;
  bool complete = true;
  std::vector<SavedCase> cases = {};
  double copy_gbps = 0;
};

/// Throws BadInput.
SavedRun read_results(const Content& content);

struct Comparison {
  std::string text;
  int regressions = 0;
};

/// Throws BadInput where the runs share no case, since a gate that compares nothing could never fail.
/// `threshold` is the least change in time that counts; the noise that the files show may raise it.
Comparison compare_runs(const SavedRun& before, const SavedRun& after, std::optional<double> threshold);

}  // namespace tally::app
