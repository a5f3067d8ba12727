// How a segmented reduction adds up a run: plainly, or exactly. A total holds N neighbouring columns, as
// `planes` words for each, and has identity(), add(terms), merge(other) and fold_into(held).
#pragma once

#include "tally/backend/vector_ops.hpp"
#include "tally/exact/certified.hpp"
#include "tally/segment/rows.hpp"
#include "tally/segment/runs.hpp"

namespace tally::detail {

template <class Op, class T, int N, class Partial>
struct PlainTotal {
  static constexpr int planes = 1;
  using Word = Partial;
  Word plane[planes][N];

  KOKKOS_FORCEINLINE_FUNCTION static PlainTotal identity() {
    PlainTotal total;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) total.plane[0][j] = Op::template identity<Word>();
    return total;
  }
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Term (&terms)[N]) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) update<Op, Word>(plane[0][j], terms[j]);
  }
  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION void merge(const Other& other) {
    add(other.plane[0]);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool fold_into(T (&held)[N]) const {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) held[j] = static_cast<T>(Op::template combine<Word>(held[j], plane[0][j]));
    return true;
  }
};

template <class Operation, class T>
struct PlainTotals {
  using Op = Operation;
  using Value = T;
  static constexpr bool exact = false;
  template <int N>
  using Total = PlainTotal<Op, T, N, T>;
  /// For a run of any length, taken term by term.
  template <int N>
  using LongTotal = PlainTotal<Op, T, N, Wide<Op, T>>;
};

template <class T>
struct ExactTotals {
  using Op = Sum;
  using Value = T;
  static constexpr bool exact = true;
  template <int N>
  using Total = CertifiedTotal<T, N>;
  template <int N>
  using LongTotal = Total<N>;
};

/// Integer sums, minima and maxima never round, so for them any order is exact.
template <class Op, class T>
using ExactTotalsFor = std::conditional_t<rounds<Op, T>, ExactTotals<T>, PlainTotals<Op, T>>;

/// The totals of one row in memory: each plane's words stand together.
template <class Word>
struct TotalRow {
  Word* words;
  int width;

  /// Lane j of the total is column `first + j * step`. Only `count` of them exist.
  template <class Total>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Total& total, int first, int step, int count) const {
    TALLY_UNROLL
    for (int p = 0; p < Total::planes; ++p) {
      TALLY_SIMD
      for (int j = 0; j < int(sizeof total.plane[0] / sizeof(Word)); ++j) {
        if (j < count) words[p * width + first + j * step] = total.plane[p][j];
      }
    }
  }

  template <class Total>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Total load(int first) const {
    Total total;
    TALLY_UNROLL
    for (int p = 0; p < Total::planes; ++p) {
      TALLY_SIMD
      for (int j = 0; j < int(sizeof total.plane[0] / sizeof(Word)); ++j)
        total.plane[p][j] = words[p * width + first + j];
    }
    return total;
  }
};

/// One column of every `step`-th position of a run, with no rounding.
template <class T>
KOKKOS_FUNCTION Accumulator<T> accumulate_column(const Runs& runs, const Rows<T>& rows, Interval run, int step,
                                                 int column) {
  Accumulator<T> sum;
  for (Size position = run.begin; position < run.end; position += step) {
    const Position update = runs.update(position), row = rows.row(update);
    if (row == no_position) continue;
    const T value = rows.values(row, column);
    sum += rows.weighted ? scaled<Sum>(rows.weight(position, update), value) : value;
  }
  return sum;
}

/// The slow path of an exact sum, for `count` columns of a bin whose rounding could not be certified.
template <class T>
TALLY_COLD KOKKOS_FUNCTION void sum_again(const Runs runs, const Rows<T> rows, const Array<T> out, Position bin,
                                          int first, int step, int count) {
  const Interval run = runs.run_of(bin);
  for (int column = first; column < first + count * step; column += step) {
    out(bin, column) = (accumulate_column(runs, rows, run, 1, column) += out(bin, column)).value();
  }
}

}  // namespace tally::detail
