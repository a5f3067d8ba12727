// What a thousand updates say about the rest. It steers `auto` on a host, and shares out the bins for `owner`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tally/core/context.hpp"

namespace tally::detail {

struct Sample {
  std::vector<Size> rows;  ///< of the sampled updates that are in range, ascending
  double hottest_share = 0;
  bool ascending = false;  ///< early updates go to low rows and late ones to high rows, with few exceptions

  /// The row that about `part` in `parts` of the updates fall below.
  [[nodiscard]] Size quantile(int part, int parts) const { return rows.empty() ? 0 : rows[rows.size() * part / parts]; }
};

[[gnu::noinline]] inline Sample summarise(const std::vector<Size>& in_order, int threads) {
  Sample sample;
  sample.rows = in_order;
  const auto size = static_cast<Size>(in_order.size());
  std::sort(sample.rows.begin(), sample.rows.end());
  Size at_home = 0;
  for (int part = 0; part < threads; ++part) {
    const Interval own = share(size, part, threads);
    for (Size i = own.begin; i < own.end; ++i) {
      at_home += in_order[i] >= sample.rows[own.begin] && in_order[i] <= sample.rows[own.end - 1] ? 1 : 0;
    }
  }
  for (auto run = sample.rows.begin(); run != sample.rows.end();) {
    const auto end = std::upper_bound(run, sample.rows.end(), *run);
    sample.hottest_share = std::max(sample.hottest_share, static_cast<double>(end - run) / static_cast<double>(size));
    run = end;
  }
  sample.ascending = at_home * 10 > size * 9 && sample.hottest_share * threads < 0.5;
  return sample;
}

/// Looks at one item in each of a number of equal stretches, at a fixed pseudo-random place in it, so that
/// no period in the data is followed and the same data always gives the same sample.
template <class Source, class Target>
[[gnu::noinline]] Sample take_sample(const Source& source, const Target& target, int threads) {
  constexpr Size most = 1024;          // each is a cache miss; this many cost about 0.1 ms
  constexpr Size stretch_least = 512;  // keeps that cost small beside a short call
  const Size count = std::min(most, source.size() / stretch_least);
  std::vector<Size> rows;
  auto sink = [&](Size bin, int c, auto) {
    if (c == 0 && target.out.has_row(target.row(bin))) rows.push_back(target.row(bin));
  };
  for (Size i = 0; i < count; ++i) {
    const Interval stretch = share(source.size(), i, count);
    source.visit(stretch.begin + static_cast<Size>((i * 0x9e3779b97f4a7c15U >> 20) % stretch.size()), sink);
  }
  return summarise(rows, threads);
}

}  // namespace tally::detail
