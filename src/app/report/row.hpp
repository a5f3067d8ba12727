// One strategy's result on one problem.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "app/common/catalog.hpp"
#include "app/report/noise.hpp"
#include "app/report/result.hpp"

namespace tally::app {

inline constexpr std::array<std::string_view, 5> status_names{"pass", "inaccurate", "fail", "skipped", "racy"};
inline std::string_view name_of(Status status) { return status_names[static_cast<std::size_t>(status)]; }

struct Timing {
  double median, min, max;
};

/// The samples may not be empty.
Timing timing_of(std::vector<double> samples);

struct Row {
  Row(const StrategyInfo& info, Measurement result);

  const StrategyInfo* strategy;
  Measurement measured;
  std::optional<Timing> time;  ///< in milliseconds; nothing where the case was not timed
  TimeRange range;             ///< over all the rounds in which it was timed

  /// Takes in another round of the same case. The faster round is kept, unless the other went wrong.
  void merge(const Row& other);
  [[nodiscard]] bool ran() const { return measured.status != Status::skipped; }
  [[nodiscard]] double gbps() const { return static_cast<double>(measured.bytes_moved) / time->median * 1e-6; }
};

/// The fastest of the rows that passed and are `eligible`, or null.
template <class Eligible>
const Row* fastest(std::span<const Row> rows, const Eligible& eligible) {
  const Row* best = nullptr;
  for (const Row& row : rows) {
    if (row.measured.status != Status::pass || !row.time || !eligible(row)) continue;
    if (!best || row.time->median < best->time->median) best = &row;
  }
  return best;
}

/// After how many applications a plan has repaid its set-up, against `rival`. Nothing where it never does.
std::optional<Size> pay_off(const Row& plan, const Row& rival);

}  // namespace tally::app
