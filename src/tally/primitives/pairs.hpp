// What the stable sort of (bin, position) pairs reads and writes.
#pragma once

#include "tally/primitives/indices.hpp"

namespace tally::detail {

struct alignas(8) BinAndPosition {
  Position bin, position;
};

/// Loads several pairs together. A position of no_position gives no_position for both.
template <int N>
KOKKOS_FORCEINLINE_FUNCTION void load_pairs(Position (&bins)[N], Position (&updates)[N], const BinAndPosition* pairs,
                                            const Position (&positions)[N]) {
  TALLY_UNROLL
  for (int k = 0; k < N; ++k) {
    const BinAndPosition pair =
        positions[k] != no_position ? pairs[positions[k]] : BinAndPosition{no_position, no_position};
    bins[k] = pair.bin;
    updates[k] = pair.position;
  }
}

/// What the first pass of the sort found. The later passes run only for `shuffled`.
enum class IndexOrder : Position {
  shuffled,
  ascending,
  clustered  ///< a sample was in order, or in long runs; a bin may still have several runs
};

/// One pass of a radix sort: a stable split of the pairs by some bits of the bin.
struct Multisplit {
  AnyIndices indices;
  const BinAndPosition* from;  ///< null in the first pass, which makes the pairs from `indices`
  BinAndPosition* to;
  int shift, bits;
  int parts;          ///< contiguous shares of the pairs, each the work of one team or host thread
  Position* counts;   ///< digits() for each part and for their total; then whether each part descends
  IndexOrder* order;  ///< written by the first pass
  bool clustered_will_do;

  [[nodiscard]] KOKKOS_FUNCTION int digits() const { return 1 << bits; }
  [[nodiscard]] KOKKOS_FUNCTION int digit(Position bin) const {
    return static_cast<int>(bin >> shift) & (digits() - 1);
  }
  [[nodiscard]] KOKKOS_FUNCTION Position* counts_of(int part) const { return counts + Size{part} * digits(); }
  [[nodiscard]] KOKKOS_FUNCTION Position* descents() const { return counts_of(parts + 1); }
  [[nodiscard]] static Size words(int parts, int bits) { return (Size{parts + 1} << bits) + parts; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION BinAndPosition pair(Size i) const {
    return from ? from[i] : BinAndPosition{static_cast<Position>(indices(i)), static_cast<Position>(i)};
  }

  /// The pairs at first, first + step and so on, before `end`. The others get no_position.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void load(Position (&bins)[N], Position (&updates)[N], Size first, int step,
                                        Size end) const {
    const int left = static_cast<int>(Kokkos::clamp<Size>(end - first, 0, N * step));
    TALLY_UNROLL
    for (int k = 0; k < N; ++k) updates[k] = k * step < left ? static_cast<Position>(first) + k * step : no_position;
    from ? load_pairs(bins, updates, from, updates) : indices.load(bins, updates);
  }
};

}  // namespace tally::detail
