// Totals that spare a GPU its other passes over rows that are not gathered: they note where an extreme is, or count the
// terms of a mean.
#pragma once

#include "tally/primitives/convert.hpp"
#include "tally/segment/totals.hpp"

namespace tally::detail {

/// An extreme, and the first update that holds it.
template <class Op, class T, int N>
struct HolderTotal {
  static constexpr int planes = 2;
  using Word = Bits<T>;
  Word plane[planes][N];

  KOKKOS_FORCEINLINE_FUNCTION static HolderTotal identity() {
    HolderTotal total;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      total.plane[0][j] = to_bits(Op::template identity<T>());
      total.plane[1][j] = no_position;
    }
    return total;
  }
  KOKKOS_FORCEINLINE_FUNCTION void add(const T (&terms)[N], Position update) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) take(j, Op::combine(terms[j], terms[j]), update);  // a NaN becomes the canonical one
  }
  KOKKOS_FORCEINLINE_FUNCTION void merge(const HolderTotal& other) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) take(j, from_bits<T>(other.plane[0][j]), static_cast<Position>(other.plane[1][j]));
  }
  /// It forgets the updates that `held` beats.
  KOKKOS_FORCEINLINE_FUNCTION bool fold_into(T (&held)[N], Storage) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      take(j, held[j], no_position);
      held[j] = from_bits<T>(plane[0][j]);
    }
    return true;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void take(int j, T term, Position update) {
    const Word best = to_bits(Op::combine(from_bits<T>(plane[0][j]), term));
    const Position mine = best == plane[0][j] ? static_cast<Position>(plane[1][j]) : no_position;
    plane[0][j] = best;
    plane[1][j] = best == to_bits(term) && update < mine ? update : mine;
  }
};

template <class Operation, class T>
struct HolderTotals : TotalsTraits {
  using Op = Operation;
  using Value = T;
  static constexpr bool finds_holders = true, sees_rows = true;
  template <int N>
  using Total = HolderTotal<Op, T, N>;
};

/// A sum, and the number of its terms.
template <class T, int N>
struct MeanTotal {
  static constexpr int planes = 2;
  using Word = Bits<T>;
  Word plane[planes][N];

  KOKKOS_FORCEINLINE_FUNCTION static MeanTotal identity() { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION void add(const T (&terms)[N], Position row) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) take(j, terms[j], row != no_position ? 1 : 0);
  }
  KOKKOS_FORCEINLINE_FUNCTION void merge(const MeanTotal& other) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) take(j, from_bits<T>(other.plane[0][j]), other.plane[1][j]);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool fold_into(T (&held)[N], Storage storage) const {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) held[j] = mean_of(from_bits<T>(plane[0][j]), static_cast<Size>(plane[1][0]), storage);
    return true;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void take(int j, T sum, Word count) {
    plane[0][j] = to_bits(from_bits<T>(plane[0][j]) + sum);
    plane[1][j] += count;
  }
};

template <class T>
struct MeanTotals : TotalsTraits {
  using Op = Sum;
  using Value = T;
  static constexpr bool sees_rows = true, overwrites = true;
  template <int N>
  using Total = MeanTotal<T, N>;
};

}  // namespace tally::detail
