// Telling a difference in time from the noise between runs.
#pragma once

#include <span>
#include <vector>

namespace tally::app {

/// Where a case's true time lies, as far as its samples show.
struct TimeRange {
  double low = 0;   ///< the fastest sample, less the time that its threads waited for a processor
  double high = 0;  ///< the upper quartile

  /// Whether this lies above `other` by more than `margin`, a share of the other's time.
  [[nodiscard]] bool clearly_above(const TimeRange& other, double margin) const;
};

/// From 0 to infinity where the samples are too few to show their spread.
TimeRange range_of(std::vector<double> samples_ms, double waited_ms);

/// The margin that the cases of two runs call for, given the ratio of each one's two times. The samples of one run
/// cannot show it: they share that run's memory layout, clock rate and neighbours.
double margin_for_scatter(std::span<const double> ratios);

/// Below this many cases, the scatter of their ratios says nothing.
inline constexpr std::size_t fewest_for_scatter = 4;

}  // namespace tally::app
