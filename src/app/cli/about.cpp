// `tally list` and `tally info`.
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/common/errors.hpp"
#include "app/deck/keys.hpp"
#include "app/report/align.hpp"

namespace tally::app {
namespace {

void print_section(const std::string& title, const std::vector<Cells>& lines) {
  print(title + "\n" + align(lines, "<<<") + "\n");
}

Cells entry(std::string_view name, std::string_view summary, const std::vector<std::string>& notes = {}) {
  return {fmt::format("  {}", name),
          notes.empty() ? std::string(summary) : fmt::format("{} ({})", summary, join(notes, "; "))};
}

void list_strategies(std::string_view kind) {
  std::vector<Cells> lines;
  for (const StrategyInfo& strategy : strategy_catalog()) {
    if (name_of(strategy.kind) != kind) continue;
    std::vector<std::string> notes;
    if (strategy.plan) notes.emplace_back("a plan");
    if (strategy.reproducible) notes.emplace_back("reproducible");
    if (!strategy.safe) notes.emplace_back("only when named");
    if (!strategy.missing.empty()) notes.push_back("not in this build: " + strategy.missing);
    lines.push_back(entry(strategy.name, strategy.summary, notes));
  }
  print_section(fmt::format("strategies for kind {}", kind), lines);
}

void list_patterns(std::string_view key) {
  std::vector<Cells> lines;
  for (const PatternInfo& pattern : patterns()) {
    if (pattern.key != key) continue;
    std::vector<std::string> notes;
    if (!pattern.only_kind.empty()) notes.push_back(fmt::format("{} only", pattern.only_kind));
    if (!pattern.options.empty()) notes.push_back("options: " + join(pattern.options));
    lines.push_back(entry(pattern.name, pattern.summary, notes));
  }
  print_section(fmt::format("patterns for {}", key), lines);
}

}  // namespace

int list_command() {
  for (const std::string_view kind : kind_names) list_strategies(kind);
  for (const std::string_view key : {"values", "indices", "segments"}) list_patterns(key);
  std::vector<Cells> lines;
  for (const FunctionInfo& function : functions()) lines.push_back(entry(function.name, function.summary));
  print_section("functions for a grid", lines);
  lines.clear();
  for (const FormatInfo& format : file_formats())
    lines.push_back(entry(join(format.extensions), "options: " + join(format.options)));
  print_section("files", lines);
  print(fmt::format("keys\n  {}\n", join(names_in(deck_keys()))));
  return exit_done;
}

int info_command() {
  const Environment environment = measure_environment();
  const Memory memory = free_memory();
  std::vector<Cells> lines{
      {"version", environment.version},
      {"backend", environment.backend},
      {"device", environment.device},
      {"threads", std::to_string(environment.threads)},
      {"ranks", std::to_string(environment.ranks)},
      {"kokkos", environment.kokkos},
      {"compiler", environment.compiler},
      {"copy", fmt::format("{:.1f} GB/s", environment.copy_gbps)},
      {"caches",
       fmt::format("{} nearest, {} last level", byte_text(private_cache_bytes()), byte_text(last_level_cache_bytes()))},
      {"free memory", byte_text(memory.device > 0 ? memory.device : memory.host)},
  };
  for (const StrategyInfo& strategy : strategy_catalog()) {
    if (strategy.missing.empty()) continue;
    lines.push_back({"lacks", fmt::format("{} {}: {}", name_of(strategy.kind), strategy.name, strategy.missing)});
  }
  if (world::rank() == 0) print(align(lines, "<<"));
  return exit_done;
}

}  // namespace tally::app
