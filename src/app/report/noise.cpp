#include "app/report/noise.hpp"

#include <algorithm>
#include <cmath>

namespace tally::app {

bool TimeRange::clearly_above(const TimeRange& other, double margin) const {
  constexpr double least_ms = 0.01;  // about what waking a thread or a device costs
  return low > other.high * (1 + margin) && low > other.high + least_ms;
}

TimeRange range_of(std::vector<double> samples_ms, double waited_ms) {
  if (samples_ms.size() < 3) return {0, HUGE_VAL};
  std::sort(samples_ms.begin(), samples_ms.end());
  return {samples_ms[0] - waited_ms, samples_ms[samples_ms.size() - 1 - samples_ms.size() / 4]};
}

// The deviation is Rousseeuw and Croux's Qn, the lower quartile of the distances between pairs. Real changes do not
// inflate it, even where they touch half of the cases.
double margin_for_scatter(std::span<const double> ratios) {
  if (ratios.size() < fewest_for_scatter) return 0;
  constexpr std::size_t most_used = 300;
  constexpr double qn_to_deviation = 2.22, deviations = 4;
  constexpr double widest = 3;  // however noisy the other cases are, four times the time is a change
  const std::size_t step = (ratios.size() - 1) / most_used + 1;
  std::vector<double> distances;
  for (std::size_t i = 0; i < ratios.size(); i += step) {
    for (std::size_t j = 0; j < i; j += step) distances.push_back(std::abs(std::log(ratios[i] / ratios[j])));
  }
  const auto quartile = distances.begin() + std::ssize(distances) / 4;
  std::nth_element(distances.begin(), quartile, distances.end());
  return std::min(std::expm1(deviations * qn_to_deviation * *quartile), widest);
}

}  // namespace tally::app
