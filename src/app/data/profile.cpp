#include "app/data/profile.hpp"

#include <algorithm>

namespace tally::app {
namespace {

// Together 2^22 updates, which sort in a fraction of a second.
constexpr Size windows = 256;
constexpr Size window_length = 16384;

struct Runs {
  Size count = 0, longest = 0;
};

Runs runs_in(const std::vector<Size>& indices) {
  Runs runs;
  Size length = 0;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    length = i > 0 && indices[i] == indices[i - 1] ? length + 1 : 1;
    runs.count += length == 1;
    runs.longest = std::max(runs.longest, length);
  }
  return runs;
}

}  // namespace

IndexProfile profile_indices(const Column& indices) {
  std::vector<Size> sample(std::min(indices.size(), windows * window_length));
  if (std::ssize(sample) == indices.size()) {
    indices.fill(0, std::span(sample));
  } else {
    for (Size window = 0; window < windows; ++window) {
      indices.fill(indices.size() / windows * window, std::span(sample).subspan(window * window_length, window_length));
    }
  }
  std::erase(sample, -1);  // dropped
  if (sample.empty()) return {};

  const Runs in_order = runs_in(sample);
  const bool ascending = std::is_sorted(sample.begin(), sample.end());
  std::sort(sample.begin(), sample.end());
  const Runs by_bin = runs_in(sample);
  const auto examined = static_cast<double>(sample.size());
  return {std::ssize(sample),
          by_bin.count,
          static_cast<double>(by_bin.longest) / examined,
          examined / static_cast<double>(in_order.count),
          in_order.longest,
          ascending};
}

}  // namespace tally::app
