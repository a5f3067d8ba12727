#include "app/report/compare.hpp"

#include <algorithm>
#include <map>

#include "app/common/text.hpp"
#include "app/report/align.hpp"
#include "app/report/row.hpp"

namespace tally::app {
namespace {

constexpr std::size_t fewest_samples = 3;  // fewer say nothing of the spread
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

class ComparisonTable {
 public:
  explicit ComparisonTable(double threshold) : threshold_(threshold) {}

  /// Either case may be null.
  void add(const SavedCase* before, const SavedCase* after, Finding finding) {
    std::string ratio, verdict;
    if (is_timed(before) && is_timed(after)) {
      const Verdict found = compare_times(before->samples_ms, after->samples_ms, threshold_);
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
    return {fmt::format("{}\n{}\n{} faster, {} slower, {} unclear; {}\n", heading, align(lines_, "<>>><<", 1),
                        verdicts_[0], verdicts_[1], verdicts_[2], outcome),
            regressions_};
  }

 private:
  static constexpr std::size_t longest_id = 120;  // longer than any that tally makes

  double threshold_;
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

Verdict compare_times(std::vector<double> before, std::vector<double> after, double threshold) {
  if (std::min(before.size(), after.size()) < fewest_samples) return Verdict::unclear;
  std::sort(before.begin(), before.end());
  std::sort(after.begin(), after.end());
  const auto above = [&](const std::vector<double>& slow, const std::vector<double>& fast) {
    return slow[slow.size() / 4] > fast[fast.size() - 1 - fast.size() / 4] * (1 + threshold);
  };
  return above(after, before) ? Verdict::slower : above(before, after) ? Verdict::faster : Verdict::unclear;
}

Comparison compare_runs(const SavedRun& before, const SavedRun& after, double threshold) {
  std::map<std::string_view, const SavedCase*> unmatched;
  for (const SavedCase& saved : before.cases) unmatched[saved.id] = &saved;

  ComparisonTable table(threshold);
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
