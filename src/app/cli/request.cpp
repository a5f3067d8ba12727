#include "app/cli/request.hpp"

#include <CLI/CLI.hpp>

#include "app/common/text.hpp"

namespace tally::app {
namespace {

constexpr const char* footer =
    "Options that start with --kokkos- go to Kokkos.\n"
    "Exit status: 0 done, 1 a wrong result or a regression, 2 bad input, 3 out of memory or another failure.";

void add_deck_options(CLI::App& command, Request& request) {
  command.add_option("DECK", request.decks, "YAML files of problems")->required()->type_name("");
  command.add_option("--set", request.overrides, "Override a key in every problem; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_option("--only", request.only, "Only the problem of this name; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void add_result_options(CLI::App& command, Request& request) {
  command.add_option("--json", request.json, "Save the results as JSON; - is standard output")->type_name("FILE");
  command.add_option("--csv", request.csv, "Save the results as CSV; - is standard output")->type_name("FILE");
}

}  // namespace

Request parse_command_line(int argc, char** argv, const std::string& version) {
  Request request;
  CLI::App app("Runs, verifies and times the ways for many threads to write to the same place.", "tally");
  app.set_version_flag("--version", "tally " + version);
  app.require_subcommand(1);
  app.footer(footer);

  Names names;
  const auto add = [&](Command command, const char* name, const char* summary) -> CLI::App& {
    names.emplace_back(name);
    return *app.add_subcommand(name, summary)->preparse_callback([&request, command](std::size_t) {
      request.command = command;
    });
  };
  CLI::App& run = add(Command::run, "run", "Verify and time the decks' cases");
  add_deck_options(run, request);
  add_result_options(run, request);
  run.add_flag("-q,--quiet", request.quiet, "Print only failures");
  add_deck_options(add(Command::check, "check", "Validate decks; print the cases and the memory each needs"), request);
  CLI::App& advise = add(Command::advise, "advise", "Time the strategies on the decks' data; print the call to paste");
  add_deck_options(advise, request);
  add_result_options(advise, request);
  add(Command::list, "list", "Print the kinds, strategies and patterns");
  add(Command::info, "info", "Print the version, backend, device and compiler");
  CLI::App& compare = add(Command::compare, "compare", "Compare two result files; exit 1 on a regression");
  compare.add_option("OLD", request.old_results, "The JSON results to compare against")->required()->type_name("");
  compare.add_option("NEW", request.new_results, "The JSON results to judge")->required()->type_name("");
  compare
      .add_option("--threshold", request.threshold_percent,
                  "The least change in time that counts (default 25; 50 for under 4 cases)")
      ->type_name("PERCENT");

  std::vector<std::string> reversed;  // as CLI11 takes them
  for (int i = argc - 1; i > 0; --i) {
    if (!std::string_view(argv[i]).starts_with("--kokkos-")) reversed.emplace_back(argv[i]);
  }
  const std::string first = reversed.empty() ? "" : reversed.back();
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    request.help = app.help();
  } catch (const CLI::CallForVersion&) {
    request.help = app.version() + "\n";
  } catch (const CLI::ParseError& error) {
    request.mistake = request.command != Command::none ? error.what()
                      : first.empty()                  ? "expected a command: " + join(names)
                                      : "unknown command " + quote(first) + "; " + suggestion(first, names);
    request.mistake += " (see tally --help)";
  }
  if (!(request.threshold_percent.value_or(0) >= 0)) request.mistake = "--threshold takes a percentage of 0 or more";
  for (std::string* path : {&request.json, &request.csv}) {
    if (*path == "/dev/stdout") *path = "-";  // it may lead to a file, which must not be replaced under the shell
  }
  if (request.json == "-" && request.csv == "-") request.mistake = "--json and --csv cannot both go to standard output";
  request.quiet |= request.json == "-" || request.csv == "-";
  return request;
}

}  // namespace tally::app
