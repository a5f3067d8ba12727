// What the command line asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tally::app {

enum class Command { none, run, check, advise, info, list, compare };

struct Request {
  Command command = Command::none;
  std::vector<std::string> decks, overrides, only;
  std::string json, csv;  ///< "-" for standard output
  bool quiet = false;
  std::string old_results, new_results;
  std::optional<double> threshold_percent;

  std::string help;     ///< where set, to be printed in place of the command
  std::string mistake;  ///< where set, why the command cannot be run
};

/// Passes over the --kokkos-* options, which the Engine reads.
Request parse_command_line(int argc, char** argv, const std::string& version);

}  // namespace tally::app
