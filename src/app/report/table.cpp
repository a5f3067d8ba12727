#include "app/report/table.hpp"

#include "app/report/align.hpp"

namespace tally::app {
namespace {

std::string_view baseline_of(Kind kind) {
  if (kind == Kind::segment) return "serial";
  return kind == Kind::sort ? "kokkos" : "atomic";
}

struct Yardsticks {
  const Row* winner = nullptr;
  const Row* baseline = nullptr;
  const Row* best_without_plan = nullptr;
};

std::string pay_off_cell(const Row& row, const Row* rival) {
  if (!row.strategy->plan || !rival) return "";
  const auto calls = pay_off(row, *rival);
  return calls ? fmt::format("after {}", *calls) : "never";
}

Cells cells_of(const Row& row, const Yardsticks& yardsticks) {
  const Measurement& measured = row.measured;
  std::string name = (&row == yardsticks.winner ? "* " : "  ") + row.strategy->name;
  if (!measured.chosen.empty() && measured.chosen != row.strategy->name) name += " (" + measured.chosen + ")";
  Cells cells{name, std::string(name_of(measured.status))};
  if (row.ran()) cells.push_back(measured.error == 0 ? "0" : fmt::format("{:.1e}", measured.error));
  if (!row.ran() || !row.time) return cells;
  const Row* baseline = yardsticks.baseline;
  cells.insert(cells.end(), {figure(row.time->median), fmt::format("{:.{}f}", row.gbps(), row.gbps() < 10 ? 2 : 1),
                             byte_text(measured.workspace_bytes),
                             baseline ? fmt::format("{:.2f}x", baseline->time->median / row.time->median) : "",
                             measured.repeatable ? "yes" : "no", row.strategy->plan ? figure(measured.setup_ms) : "",
                             pay_off_cell(row, yardsticks.best_without_plan)});
  return cells;
}

}  // namespace

std::string environment_line(const Environment& environment) {
  return fmt::format("tally {} on {}: {}, {} thread{}{}; a copy runs at {:.1f} GB/s\n", environment.version,
                     environment.backend, environment.device, environment.threads, environment.threads == 1 ? "" : "s",
                     environment.ranks > 1 ? fmt::format(" on each of {} ranks", environment.ranks) : "",
                     environment.copy_gbps);
}

std::string result_table(const Description& problem, std::span<const Row> rows) {
  Yardsticks yardsticks;
  if (rows.size() > 1) yardsticks.winner = fastest(rows, [](const Row&) { return true; });
  yardsticks.best_without_plan = fastest(rows, [](const Row& row) { return !row.strategy->plan; });
  for (const Row& row : rows) {
    if (row.strategy->name == baseline_of(problem.kind) && row.time) yardsticks.baseline = &row;
  }

  std::vector<Cells> lines{{"  strategy", "status", "error", "time ms", "GB/s", "extra memory",
                            fmt::format("vs {}", baseline_of(problem.kind)), "same bits", "setup ms", "pays off"}};
  std::string remarks;
  if (problem.dropped > 0) remarks = fmt::format("  updates dropped as out of range: {}\n", problem.dropped);
  for (const Row& row : rows) {
    lines.push_back(cells_of(row, yardsticks));
    if (row.measured.reason.empty()) continue;
    const std::string& name = row.strategy->name;
    const bool named = row.measured.reason.starts_with(name + " ");
    remarks += fmt::format("  {}{}\n", named ? "" : name + ": ", printable(row.measured.reason));
  }
  return align(lines, "<<>>>>><><", 1) + remarks;
}

}  // namespace tally::app
