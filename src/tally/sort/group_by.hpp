// Groups positions by cell: a stable counting sort, whose offsets segment_reduce takes.
//
// The number of cells is known, so it is the radix sort that scatters use (primitives/sort_pairs.hpp). A last kernel
// writes the positions, and finds where each cell begins by a binary search. It never waits for the host.
// Extra memory: 16 bytes for each position, or 8 with up to 2047 cells.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/primitives/sort_pairs.hpp"
#include "tally/sort/argsort.hpp"

namespace tally {
namespace detail::sorting {

/// Thread i writes position i; the threads beyond those write the offsets.
struct WriteGroups {
  AnyIndices cells;
  const BinAndPosition* pairs;
  const IndexOrder* found;
  Positions offsets, order;

  KOKKOS_FUNCTION void operator()(Size i) const {
    const bool moved = cells.count > 0 && *found == IndexOrder::shuffled;
    if (i < order.size) return order.set(i, moved ? pairs[i].position : static_cast<Place>(i));
    const Size cell = i - order.size;
    Size low = 0;
    for (Size high = cells.count; low < high;) {
      const Size middle = (low + high) / 2;
      if ((moved ? Size{pairs[middle].bin} : cells(middle)) < cell) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    offsets.set(cell, static_cast<Place>(low));
  }
};

template <class Exec>
[[gnu::noinline]] Report find_groups(const Exec& exec, const AnyIndices& cells, Positions offsets, Positions order,
                                     Options options) {
  options.ranks = nullptr;
  return call("tally::group_by", exec, Radix::name, options, no_cap, [&](Context<Exec> context) {
    require_countable("group_by", cells.count, cells.bins);
    PairSort<Exec> sorter(exec, cells);
    sorter.reserve(context);
    if (context.measuring()) return;
    const auto sorted = cells.count > 0 ? sorter.run(exec, false) : typename PairSort<Exec>::Result{};
    Kokkos::parallel_for("tally::sort::groups", Range<Exec>(exec, 0, order.size + offsets.size),
                         WriteGroups{cells, sorted.pairs, sorted.order, offsets, order});
  });
}

}  // namespace detail::sorting

/// Lists the positions i with cells(i) == c, in ascending order, in `order` from offsets(c) up to offsets(c + 1).
/// Those whose cell is not in [0, bins) come last, from offsets(bins) on. The cells are only read.
template <class Exec, class Cells, class Offsets, class Order>
Report group_by(const Exec& exec, const Cells& cells, std::int64_t bins, const Offsets& offsets, const Order& order,
                const Options& options = {}) {
  using namespace detail::sorting;
  constexpr const char* label = "tally::group_by";
  const auto indices = detail::index_array<Exec>(cells);
  const auto starts = position_array<Exec>(offsets);
  const auto places = position_array<Exec>(order);
  if (bins < 0) detail::fail(label, ": bins is ", bins, "; it must be 0 or more");
  if (starts.rows - 1 != bins) detail::fail(label, ": ", bins, " bins need one more offset; these are ", starts.rows);
  detail::check_output(label, starts);
  const AnyRows positions = rows_of(places);
  check_arrays(label, "position", rows_of(indices), {&positions, 1}, rows_of(starts));
  return find_groups(exec, {indices, bins}, Positions::of(label, starts, indices.rows),
                     Positions::of(label, places, indices.rows - 1), options);
}

}  // namespace tally
