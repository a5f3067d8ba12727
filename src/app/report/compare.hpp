// Two result files, case by case.
#pragma once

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
};

struct SavedRun {
  std::string file, backend, device;
  bool complete = true;
  std::vector<SavedCase> cases = {};
};

/// Throws BadInput.
SavedRun read_results(const Content& content);

enum class Verdict { faster, slower, unclear };

/// Faster or slower only where the middle halves of the two sets of samples lie more than `threshold` apart.
Verdict compare_times(std::vector<double> before, std::vector<double> after, double threshold);

struct Comparison {
  std::string text;
  int regressions = 0;
};

/// Throws BadInput where the runs share no case, since a gate that compares nothing could never fail.
Comparison compare_runs(const SavedRun& before, const SavedRun& after, double threshold);

}  // namespace tally::app
