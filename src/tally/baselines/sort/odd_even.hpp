// The odd-even sort done right. Teams sort tiles in scratch, where a barrier separates the steps. Then
// neighbouring half-tiles are merged, the even pairs and the odd pairs in turn, one kernel to a round: the
// end of a kernel is the only barrier across teams. As many rounds as there are half-tiles sort any input.
//
// Wins: never beyond one tile, since its work is quadratic. It is here to be read.
// Extra memory: none; for segments, as sort/bitonic.hpp.
#pragma once

#include <string_view>

#include "tally/sort/gpu/base_case.hpp"
#include "tally/sort/gpu/tiles.hpp"

namespace tally {

struct OddEven {
  static constexpr std::string_view name = "odd_even";
};

namespace detail {

template <class Exec, class I>
void run_sort(OddEven, Context<Exec> context, const sorting::Records<I>& records) {
  if (context.measuring()) return;
  const int bits = sorting::tile_bits_for<I>(backend::limits(context.exec), records.size);
  sorting::run_on_tiles("tally::sort::odd_even::tiles", context, records, bits, {1, bits});
  const Size half = Size{1} << (bits - 1), halves = divide_up(records.size, half);
  if (halves <= 2) return;
  for (Size round = 1; round < halves; ++round) {
    const sorting::Records<I> pairs = records.slice({round % 2 * half, records.size});
    sorting::run_on_tiles("tally::sort::odd_even::merge", context, pairs, bits, {bits, bits});
  }
}

template <class Exec, class I>
void run_sort(OddEven tag, Context<Exec> context, const sorting::Records<I>& records, const sorting::Ranges& segments) {
  for (const Interval range : sorting::sort_short_segments(context, records, segments)) {
    run_sort(tag, context, records.slice(range));
  }
}

}  // namespace detail
}  // namespace tally
