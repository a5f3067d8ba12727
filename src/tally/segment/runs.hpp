// Which updates go to which bin, as a sequence of positions in which equal bins stand together in runs.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/primitives/pairs.hpp"

namespace tally::detail {

/// The runs are given by a bin for each position, or by offsets.
struct Runs {
  Size positions = 0;
  Size bins = 0;  ///< a run of this bin is dropped

  AnyIndices indices = {};                ///< the bin of each position, unless `pairs` is in force
  const BinAndPosition* pairs = nullptr;  ///< the bin and the update of each position
  const IndexOrder* order = nullptr;      ///< whether `pairs` is in force; null where nobody has looked
  /// A launch may be meant for only one verdict.
  enum class Wanted { always, if_clustered, unless_clustered } wanted = Wanted::always;

  bool by_offsets = false;
  AnyIndices offsets = {};              ///< where each segment begins, and where the last one ends
  const Position* bin_of = nullptr;     ///< each segment's bin, ascending; null for its own number
  const Position* update_at = nullptr;  ///< each position's update; null for the position itself
  Size longest = 0;                     ///< the longest run, where a plan knows it

  [[nodiscard]] static Runs of_indices(const AnyIndices& indices) { return {indices.count, indices.bins, indices}; }
  [[nodiscard]] static Runs of_offsets(const AnyIndices& offsets, Size positions, Size bins) {
    return {.positions = positions, .bins = bins, .by_offsets = true, .offsets = offsets};
  }

  /// Reads the sort's verdict. A kernel does so once, and uses the result from then on.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Runs resolved() const {
    Runs runs = *this;
    if (order && *order != IndexOrder::shuffled) runs.pairs = nullptr;
    return runs;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool are_wanted() const {
    return wanted == Wanted::always || (wanted == Wanted::if_clustered) == (*order == IndexOrder::clustered);
  }

  /// Whether each bin has one run at most.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool are_disjoint() const {
    return by_offsets || (order && *order != IndexOrder::clustered);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position bin(Size position) const {
    return pairs ? pairs[position].bin : static_cast<Position>(indices(position));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position update(Size position) const {
    return pairs ? pairs[position].position : update_at ? update_at[position] : static_cast<Position>(position);
  }

  /// The updates at several positions, where there are no pairs. No_position stays.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void load_updates(Position (&updates)[N], const Position (&at)[N]) const {
    TALLY_UNROLL
    for (int k = 0; k < N; ++k) updates[k] = update_at && at[k] != no_position ? update_at[at[k]] : at[k];
  }

  [[nodiscard]] KOKKOS_FUNCTION Size segments() const { return offsets.count - 1; }
  /// An offset, kept within the positions so that a wrong one cannot lead outside an array.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size start(Size segment) const {
    return Kokkos::clamp<Size>(offsets.unchecked(segment), 0, positions);
  }
  /// A segment's positions. Segment segments() is all that follow the last, and those after it begin past any end.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Interval extent(Size segment) const {
    if (segment > segments()) return {positions, positions};
    const Size next = Kokkos::min(segment + 1, segments());
    const auto load_as = [&](const auto* list) {
      return Interval{Size(list[segment * offsets.stride]), Size(list[next * offsets.stride])};
    };
    const Interval run = offsets.wide ? load_as(static_cast<const AnyIndices::Int64*>(offsets.data))
                                      : load_as(static_cast<const Position*>(offsets.data));
    return {Kokkos::clamp<Size>(run.begin, 0, positions), next == segment ? positions : run.end};
  }
  /// Positions before the first segment and after the last are dropped.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position bin_of_segment(Size segment) const {
    if (segment < 0 || segment >= segments()) return static_cast<Position>(bins);
    return bin_of ? bin_of[segment] : static_cast<Position>(segment);
  }
  /// The first segment that begins at `position` or later, or segments() + 1.
  [[nodiscard]] KOKKOS_FUNCTION Size segment_from(Size position, Size low = 0) const {
    return partition_point(low, offsets.count, [&](Size segment) { return start(segment) < position; });
  }

  /// The run of a bin, where runs are disjoint.
  [[nodiscard]] KOKKOS_FUNCTION Interval run_of(Position wanted) const {
    if (by_offsets) {
      const Size segment = partition_point(0, segments(), [&](Size s) { return bin_of_segment(s) < wanted; });
      return {start(segment), start(segment + 1)};
    }
    const Size begin = partition_point(0, positions, [&](Size p) { return bin(p) < wanted; });
    return {begin, partition_point(begin, positions, [&](Size p) { return bin(p) == wanted; })};
  }

 private:
  template <class Holds>
  KOKKOS_FORCEINLINE_FUNCTION static Size partition_point(Size low, Size high, const Holds& holds) {
    while (low < high) {
      const Size middle = low + (high - low) / 2;
      if (holds(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

}  // namespace tally::detail
