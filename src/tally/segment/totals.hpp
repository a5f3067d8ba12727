// How a segmented reduction adds up a run: plainly, or exactly. A total holds N
// neighbouring columns, as `planes` words for each, and has identity(), add(terms), merge(other) and fold_into(held).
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
  KOKKOS_FORCEINLINE_FUNCTION bool fold_into(T (&held)[N], Storage) const {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) held[j] = static_cast<T>(Op::template combine<Word>(held[j], plane[0][j]));
    return true;
  }
};

/// What the kernels must know about a kind of total.
struct TotalsTraits {
  static constexpr bool exact = false, finds_holders = false;
  static constexpr bool atomic = false;      ///< whether several teams can add their totals to one row
  static constexpr bool sees_rows = false;   ///< whether add() also takes the number of the row
  static constexpr bool overwrites = false;  ///< whether fold_into() ignores what is held
};

template <class Operation, class T>
struct PlainTotals : TotalsTraits {
  using Op = Operation;
  using Value = T;
  static constexpr bool atomic = true;
  template <int N>
  using Total = PlainTotal<Op, T, N, T>;
  /// For a run of any length, taken term by term.
  template <int N>
  using LongTotal = PlainTotal<Op, T, N, Wide<Op, T>>;
};

template <class T>
struct ExactTotals : TotalsTraits {
  using Op = Sum;
  using Value = T;
  static constexpr bool exact = true;
  template <int N>
  using Total = CertifiedTotal<T, N>;
  template <int N>
  using LongTotal = Total<N>;
};

/// Where the positions of extremes go. It starts at -1, which is the largest when read as unsigned.
struct Holders {
  Array<std::int64_t> where = {};
  Size elements_per_update = 1;  ///< where an update's elements have been numbered as updates of their own
  bool wanted = false;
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
TALLY_COLD KOKKOS_FUNCTION void sum_again(const Runs runs, const Rows<T> rows, const AnyArray<T> out, Rounding rounding,
                                          Position bin, int first, int step, int count) {
  const Interval run = runs.run_of(bin);
  for (int column = first; column < first + count * step; column += step) {
    out.store(bin, column, (accumulate_column(runs, rows, run, 1, column) += out(bin, column)).value(rounding));
  }
}

template <class T>
KOKKOS_FUNCTION Rounding rounding_for(const AnyArray<T>& out) {
  return out.converts() ? Rounding::to_odd : Rounding::to_nearest;
}

}  // namespace tally::detail
