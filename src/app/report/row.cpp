#include "app/report/row.hpp"

#include <algorithm>
#include <cmath>

namespace tally::app {

Timing timing_of(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const std::size_t count = samples.size();
  return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples.front(), samples.back()};
}

Row::Row(const StrategyInfo& info, Measurement result) : strategy(&info), measured(std::move(result)) {
  if (!measured.samples_ms.empty()) time = timing_of(measured.samples_ms);
  range = range_of(measured.samples_ms, measured.waited_ms);
}

// Other work only ever adds time, so the faster round bounds the true time better.
void Row::merge(const Row& other) {
  if (!time || !other.time) return;
  const TimeRange both{std::min(range.low, other.range.low), std::min(range.high, other.range.high)};
  const bool repeatable =
      measured.repeatable && other.measured.repeatable && measured.checksum == other.measured.checksum;
  if (measured.status == other.measured.status
          ? other.time->median < time->median
          : measured.status == Status::pass || other.measured.status == Status::fail)
    *this = other;
  range = both;
  measured.repeatable = repeatable;
}

std::optional<Size> pay_off(const Row& plan, const Row& rival) {
  const double saved = rival.time->median - plan.time->median;
  if (saved <= 0) return std::nullopt;
  return static_cast<Size>(std::clamp(std::ceil(plan.measured.setup_ms / saved), 1.0, 1e18));
}

}  // namespace tally::app
