// One host thread's loop over rows: SIMD along each row, with the rows that come next prefetched.
#pragma once

#include <algorithm>
#include <bitset>

#include "tally/scatter/host/heavy_bins.hpp"
#include "tally/scatter/host/row_picker.hpp"
#include "tally/segment/host/blocks.hpp"

namespace tally::detail {

template <class Op, class T>
class RowAdder {
 public:
  /// Adds to `out` the `updates` whose bins lie in `bins`. No other thread may write those.
  [[gnu::noinline]] static void add(const RowSource<T>& source, const Array<T>& out, Interval updates, Interval bins) {
    RowAdder adder(source, out, updates, bins);
    while (const int count = adder.picked_.next(adder.ahead_)) {
      if (source.rows.values.converts()) {
        adder.add_widened(count);
      } else {
        adder.add_picked(source.rows.values.plain(), out, adder.picked_.from, {0, count});
      }
      if constexpr (drifts) adder.check_drift(count);
    }
    adder.heavy_.restore();
  }

 private:
  using Picker = RowPicker<T>;
  static constexpr bool drifts = rounds<Op, T> && std::is_same_v<T, float>;
  /// Of rows that are asked for ahead of their use, to cover the latency of memory.
  static constexpr int lookahead_bytes = 4096;

  const RowSource<T> source_;
  const Array<T> out_;
  const Interval bins_;
  const int ahead_ =
      std::clamp<int>(lookahead_bytes / std::max<int>(out_.columns * sizeof(T), 1), 1, Picker::most_lookahead);
  Picker picked_;
  HeavyBins heavy_;
  std::bitset<1 << 15> sampled_;  ///< by the low bits of the bin
  std::uint32_t random_ = 1;

  RowAdder(const RowSource<T>& source, const Array<T>& out, Interval updates, Interval bins)
      : source_(source), out_(out), bins_(bins), picked_(source, updates, bins) {}

  [[nodiscard]] bool reads_apart() const {
    const AnyArray<const T>& values = source_.rows.values;
    return source_.rows.gathers || bins_.size() < out_.rows || values.row_stride != values.columns;
  }

  /// Rows of a narrower type go through a buffer that stays in the first-level cache.
  [[gnu::noinline]] void add_widened(int count) const {
    constexpr int buffered = 4096, lookahead = 8;
    T buffer[buffered];
    Position places[Picker::batch + Picker::most_lookahead] = {};
    const bool apart = reads_apart();
    for (int column = 0; column < out_.columns; column += buffered) {
      const Interval columns{column, std::min(column + buffered, out_.columns)};
      const AnyArray<const T> values = slab_of(source_.rows.values, columns);
      for (int first = 0, rows = buffered / values.columns; first < count; first += rows) {
        const int end = std::min(first + rows, count);
        for (int k = first; k < end; ++k) {
          if (apart && k + lookahead < count) prefetch_row(values, picked_.from[k + lookahead]);
          places[k] = k - first;
          load_line(values, picked_.from[k] * values.row_stride, values.column_stride, values.columns,
                    buffer + places[k] * values.columns);
        }
        add_picked(packed<const T>(buffer, rows, values.columns), slab_of(out_, columns), places, {first, end});
      }
    }
  }

  /// Adds some updates of the batch, which read these `rows` of `values`.
  [[gnu::noinline, gnu::flatten]] void add_picked(const Array<const T> values, const Array<T> out, const Position* rows,
                                                  const Interval picked) const {
    if (values.column_stride != 1 || out.column_stride != 1) {
      for (int c = 0; c < out.columns; ++c) {
        for (Size k = picked.begin; k < picked.end; ++k) update<Op>(out(picked_.to[k], c), term(k, values(rows[k], c)));
      }
      return;
    }
    constexpr int line = cache_line_bytes / sizeof(T);
    const auto add_rows = [&, ahead = ahead_](const int columns, const bool weighted) {
      for (Size k = picked.begin; k < picked.end; ++k) {
        T* const to = out.data + picked_.to[k] * out.row_stride;
        const T* const from = values.data + rows[k] * values.row_stride;
        const auto prefetch_later = [later_to = picked_.to[k + ahead] * out.row_stride,
                                     later_from = rows[k + ahead] * values.row_stride, &out, &values](Size column) {
          // As integers, since the rows may be out of range.
          backend::prefetch(reinterpret_cast<std::uintptr_t>(out.data) + (later_to + column) * sizeof(T));
          backend::prefetch(reinterpret_cast<std::uintptr_t>(values.data) + (later_from + column) * sizeof(T));
        };
        const T weight = weighted ? picked_.weights[k] : T{1};
        Size column = 0;
        for (; column + line <= columns; column += line) {
          prefetch_later(column);
          add_block<line>(to + column, from + column, weighted, weight);
        }
        prefetch_later(columns - 1);
        if (column == columns) continue;
        if (columns > line / 2) prefetch_later(column);
        add_rest<line / 2>(to + column, from + column, columns, weighted, weight);
      }
    };
    if (source_.rows.weighted) return add_rows(out.columns, true);
    if constexpr (rounds<Op, T>) {  // a constant width spares the branches, which cost more than these additions
      if (out.columns == 2) return add_rows(2, false);
      if (out.columns == 3) return add_rows(3, false);
      if (out.columns == 4) return add_rows(4, false);
      if (out.columns == 6) return add_rows(6, false);
      if (out.columns == 8) return add_rows(8, false);
      if (out.columns == 16) return add_rows(16, false);
    }
    add_rows(out.columns, false);
  }

  /// Less than a cache line, as a block for each bit of the width from N down.
  template <int N>
  [[gnu::always_inline]] static void add_rest(T* to, const T* from, int columns, bool weighted, T weight) {
    if ((columns & N) != 0) add_block<N>(to, from, weighted, weight), to += N, from += N;
    if constexpr (N > 1) add_rest<N / 2>(to, from, columns, weighted, weight);
  }

  template <int N>
  [[gnu::always_inline]] static void add_block(T* __restrict to, const T* __restrict from, bool weighted, T weight) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) to[j] = Op::combine(to[j], weighted ? scaled<Op>(weight, from[j]) : from[j]);
  }

  [[nodiscard]] T term(Size k, T value) const {
    return source_.rows.weighted ? scaled<Op>(picked_.weights[k], value) : value;
  }

  /// A row that drifts has thousands of updates, so one that is sampled for the first time can wait.
  void check_drift(int count) {
    constexpr int updates_per_sample = 512;
    for (int samples = static_cast<int>(divide_up(count, updates_per_sample)); samples > 0; --samples) {
      random_ = random_ * 1664525U + 1013904223U;
      const int k = static_cast<int>((random_ >> 16) % count);
      auto sampled = sampled_[picked_.to[k] % sampled_.size()];
      for (int c = 0; sampled && c < out_.columns; ++c)
        heavy_.check(out_(picked_.to[k], c), term(k, source_.rows.values(picked_.from[k], c)));
      sampled = true;
    }
  }
};

}  // namespace tally::detail
