#include "app/report/compare.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "app/common/text.hpp"
#include "app/report/align.hpp"
#include "app/report/noise.hpp"
#include "app/report/row.hpp"

namespace tally::app {
namespace {

enum class Verdict { faster, slower, unclear };
constexpr std::array verdict_names{"faster", "slower", "unclear"};

struct Finding {
  std::vector<std::string> remarks = {};
  bool regression = false;

  void add(std::string remark, bool worse) {
    remarks.push_back(std::move(remark));
    regression |= worse;
  }
};

bool is_worse(Status before, Status after, bool same_backend) {
  if (after == Status::skipped) return same_backend && before != Status::fail;  // a port may lack a strategy
  return after == Status::fail || (before == Status::pass && after != Status::pass);
}

Finding changes(const SavedCase& before, const SavedCase& after, bool same_backend) {
  Finding finding;
  if (before.status != after.status) {
    finding.add(fmt::format("status changed from {} to {}", name_of(before.status), name_of(after.status)),
                is_worse(before.status, after.status, same_backend));
  } else if (after.status == Status::fail) {
    finding.add("fails in both", false);
  }
  if (before.checksum.empty() || after.checksum.empty()) return finding;
  if (before.input_checksum != after.input_checksum) {
    finding.add("the input differs", false);
  } else if (after.strategy.ends_with("exact") && before.checksum != after.checksum) {
    finding.add("the exact checksum changed", before.status == Status::pass);
  }
  return finding;
}

bool is_timed(const SavedCase* saved) { return saved && !saved->samples_ms.empty(); }
double median_of(const SavedCase* saved) { return timing_of(saved->samples_ms).median; }

using CasesById = std::map<std::string_view, const SavedCase*>;

/// By how much a case must differ to count as slower, and as faster.
struct Margins {
  double slower, faster;
};

Margins margins_for(const CasesById& old_cases, const SavedRun& before, const SavedRun& after,
                    std::optional<double> threshold) {
  std::vector<double> ratios;
  for (const SavedCase& saved : after.cases) {
    const auto twin = old_cases.find(saved.id);
    if (twin == old_cases.end() || !is_timed(twin->second) || !is_timed(&saved)) continue;
    const double ratio = timing_of(saved.samples_ms).min / timing_of(twin->second->samples_ms).min;
    if (std::isnormal(ratio)) ratios.push_back(ratio);
  }
  // Two runs of one build on a shared machine often differ this much in every case at once.
  const double usual = ratios.size() < fewest_for_scatter ? 0.5 : 0.25;
  const double factor = 1 + std::max(threshold.value_or(usual), margin_for_scatter(ratios));
  // A copy is the same code in both runs, so a change in its speed is the machine's.
  const bool same_machine = before.device == after.device && before.copy_gbps > 0 && after.copy_gbps > 0;
  const double drift = same_machine ? std::clamp(before.copy_gbps / after.copy_gbps, 0.5, 2.0) : 1;
  return {factor * std::max(drift, 1.0) - 1, factor / std::min(drift, 1.0) - 1};
}

Verdict compare_times(const SavedCase& before, const SavedCase& after, const Margins& margins) {
  const TimeRange old_time = range_of(before.samples_ms, before.waited_ms),
                  new_time = range_of(after.samples_ms, after.waited_ms);
  if (new_time.clearly_above(old_time, margins.slower)) return Verdict::slower;
  return old_time.clearly_above(new_time, margins.faster) ? Verdict::faster : Verdict::unclear;
}

class ComparisonTable {
 public:
  explicit ComparisonTable(const Margins& margins) : margins_(margins) {}

  /// Either case may be null.
  void add(const SavedCase* before, const SavedCase* after, Finding finding) {
    std::string ratio, verdict;
    if (is_timed(before) && is_timed(after)) {
      const Verdict found = compare_times(*before, *after, margins_);
      ++verdicts_[static_cast<std::size_t>(found)];
      finding.regression |= found == Verdict::slower;
      verdict = verdict_names[static_cast<std::size_t>(found)];
      if (median_of(before) > 0) ratio = fmt::format("{:.2f}", median_of(after) / median_of(before));
    }
    const auto time = [](const SavedCase* saved) { return is_timed(saved) ? figure(median_of(saved)) : "-"; };
    const std::string id = printable((after ? after : before)->id.substr(0, longest_id));
    lines_.push_back({(finding.regression ? "! " : "  ") + id, time(before), time(after), ratio, verdict,
                      join(finding.remarks, "; ")});
    regressions_ += finding.regression;
  }

  [[nodiscard]] Comparison finish(const std::string& heading) const {
    const std::string outcome =
        regressions_ == 0 ? "no regression" : fmt::format("{} regressed (marked !)", regressions_);
    return {fmt::format("{}\n{}\nbetween these runs, a case counts as slower from {:.0f}% on\n{} faster, {} slower, {} "
                        "unclear; {}\n",
                        heading, align(lines_, "<>>><<", 1), 100 * margins_.slower, verdicts_[0], verdicts_[1],
                        verdicts_[2], outcome),
            regressions_};
  }

 private:
  static constexpr std::size_t longest_id = 120;  // longer than any that tally makes

  Margins margins_;
  std::vector<Cells> lines_{{"  case", "old ms", "new ms", "new/old", "time", "remarks"}};
  std::array<int, 3> verdicts_{};
  int regressions_ = 0;
};

std::string run_line(std::string_view which, const SavedRun& run) {
  return printable(fmt::format("{}: {} ({}, {}){}", which, run.file, run.backend, run.device,
                               run.complete ? "" : ", which did not finish")) +
         '\n';
}

}  // namespace

Comparison compare_runs(const SavedRun& before, const SavedRun& after, std::optional<double> threshold) {
  CasesById unmatched;
  for (const SavedCase& saved : before.cases) unmatched[saved.id] = &saved;

  ComparisonTable table(margins_for(unmatched, before, after, threshold));
  for (const SavedCase& saved : after.cases) {
    if (const auto twin = unmatched.extract(saved.id)) {
      table.add(twin.mapped(), &saved, changes(*twin.mapped(), saved, before.backend == after.backend));
    } else {
      const bool fails = saved.status == Status::fail;
      table.add(nullptr, &saved, {{fails ? "only in the new file, and fails" : "only in the new file"}, fails});
    }
  }
  if (unmatched.size() == before.cases.size()) reject({after.file}, "it has no case in common with {}", before.file);
  for (const SavedCase& saved : before.cases) {
    if (unmatched.contains(saved.id)) table.add(&saved, nullptr, {{"only in the old file"}, !after.complete});
  }
  return table.finish(run_line("old", before) + run_line("new", after));
}

}  // namespace tally::app
