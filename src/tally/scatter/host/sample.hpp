// A stratified sample of the bins on a host. It steers `auto`, and gives `owner` its splitters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tally/scatter/sources.hpp"
#include "tally/scatter/targets.hpp"

namespace tally::detail {

struct BinSample {
  std::vector<Size> rows;     ///< of the sampled updates that are in range, ascending
  double hottest_share = 0;   ///< the fraction of them in the most frequent row
  double repeated_share = 0;  ///< in rows that occur more than once
  double local_share = 0;     ///< that lie near the one before, as where the indices ascend or drift
  bool ascending = false;     ///< early updates go to low rows and late ones to high rows, with few exceptions

  /// The row that about `part` in `parts` of the updates fall below.
  [[nodiscard]] Size quantile(int part, int parts) const { return rows.empty() ? 0 : rows[rows.size() * part / parts]; }
};

[[gnu::noinline]] inline BinSample summarise(const std::vector<Size>& in_order, int threads) {
  BinSample sample;
  sample.rows = in_order;
  const auto size = static_cast<Size>(in_order.size());
  std::sort(sample.rows.begin(), sample.rows.end());
  Size local = 0;
  for (int part = 0; part < threads; ++part) {
    const Interval own = share(size, part, threads);
    for (Size i = own.begin; i < own.end; ++i) {
      local += in_order[i] >= sample.rows[own.begin] && in_order[i] <= sample.rows[own.end - 1] ? 1 : 0;
    }
  }
  for (auto run = sample.rows.begin(); run != sample.rows.end();) {
    const auto end = std::upper_bound(run, sample.rows.end(), *run);
    sample.hottest_share = std::max(sample.hottest_share, static_cast<double>(end - run) / static_cast<double>(size));
    if (end - run > 1) sample.repeated_share += static_cast<double>(end - run) / static_cast<double>(size);
    run = end;
  }
  constexpr Size near_rows = Size{1} << 19;  // a window of these stays in the cache
  for (Size i = 1; i < size; ++i) {
    const Size apart = std::abs(in_order[i] - in_order[i - 1]),
               swept = (sample.rows.back() - sample.rows.front()) / size;
    if (apart < std::max(near_rows, 4 * swept)) sample.local_share += 1 / static_cast<double>(size);
  }
  // Nine in ten stay with the thread that reads them, and no bin is more than half of one thread's work.
  sample.ascending = local * 10 > size * 9 && sample.hottest_share * threads < 0.5;
  return sample;
}

/// The target with its operation left out, so that code that only looks at rows is compiled once for all operations.
template <UpdateTarget Target>
auto only_rows(const Target& target) {
  if constexpr (Target::splits) {
    return target;
  } else {
    return PlainTarget<Sum, typename Target::Word>{target.out};
  }
}

/// Takes one item from each of many equal strata, at a fixed pseudo-random place, so that it follows no period in
/// the data and the same data always gives the same sample.
template <UpdateSource Source, UpdateTarget Target>
[[gnu::noinline]] BinSample sample_strata(const Source& source, const Target& target, int threads) {
  constexpr Size max_samples = 1024;  // each is a cache miss; this many cost about 0.1 ms
  constexpr Size min_stratum = 512;   // keeps that cost small beside a short call
  const Size count = std::min(max_samples, source.size() / min_stratum);
  std::vector<Size> rows;
  auto sink = [&](Size bin, int c, auto) {
    if (c == 0 && target.out.has_row(target.row(bin))) rows.push_back(target.row(bin));
  };
  for (Size i = 0; i < count; ++i) {
    const Interval stratum = share(source.size(), i, count);
    source.visit(stratum.begin + static_cast<Size>((i * 0x9e3779b97f4a7c15U >> 20) % stratum.size()), sink);
  }
  return summarise(rows, threads);
}

template <UpdateSource Source, UpdateTarget Target>
BinSample sample_bins(const Source& source, const Target& target, int threads) {
  return sample_strata(source, only_rows(target), threads);
}

}  // namespace tally::detail
