// One host thread's loop over rows: SIMD along each row, with the rows that come next prefetched.
#pragma once

#include <algorithm>

#include "tally/scatter/host/adder.hpp"
#include "tally/scatter/host/heavy_bins.hpp"
#include "tally/scatter/row_source.hpp"
#include "tally/segment/host/blocks.hpp"

namespace tally::detail {

template <class Op, class T>
class RowAdder {
 public:
  /// Adds to `out` the `updates` whose bins lie in `bins`. No other thread may write those.
  [[gnu::noinline]] static void add(const RowSource<T>& source, const Array<T>& out, Interval updates, Interval bins) {
    RowAdder adder(source, out, bins);
    for (Size next = updates.begin; next < updates.end;) {
      const int count = adder.pick(next, updates.end);
      if (source.rows.values.converts()) {
        adder.add_widened(count);
      } else {
        adder.add_picked(source.rows.values.plain(), out, adder.from_, {0, count}, adder.reads_apart());
      }
      if constexpr (drifts) adder.check_drift(count);
    }
    adder.heavy_.restore();
  }

 private:
  static constexpr bool drifts = rounds<Op, T> && std::is_same_v<T, float>;
  /// Updates picked at a time: many beside the lookahead, in little cache.
  static constexpr int batch = 512;
  /// Bytes of rows that are asked for ahead of their use, and the most rows.
  static constexpr int lookahead_bytes = 2048, most_lookahead = 24;
  /// An output up to this size stays in a core's own cache, and needs no prefetching.
  static constexpr std::size_t cached_bytes = 512 << 10;

  const RowSource<T> source_;
  const Array<T> out_;
  const Interval bins_;
  Position to_[batch], from_[batch];
  T weights_[batch];
  HeavyBins heavy_;
  std::uint32_t random_ = 1;

  RowAdder(const RowSource<T>& source, const Array<T>& out, Interval bins) : source_(source), out_(out), bins_(bins) {}

  /// Fills the batch with this thread's next updates, without a branch on the bins.
  int pick(Size& next, Size end) {
    const AnyIndices indices = source_.indices;
    const Interval bins = bins_;
    int count = 0;
    while (count < batch / 2 && next < end) {
      const Size stop = std::min(end, next + batch - count);
      const int before = count;
      const auto pick_from = [&](const auto& index_at) {
        for (Size i = next; i < stop; ++i) {
          const Size bin = index_at(i);
          to_[count] = static_cast<Position>(bin);
          from_[count] = static_cast<Position>(i);
          count += static_cast<std::uint64_t>(bin) - bins.begin < static_cast<std::uint64_t>(bins.size()) ? 1 : 0;
        }
        next = stop;
        if (count == before) next = skip_others(index_at, {next, end});
      };
      if (indices.wide) {
        pick_from(indices.as<std::int64_t>());
      } else if (indices.is_signed) {
        pick_from(indices.as<std::int32_t>());
      } else {
        pick_from(indices.as<std::uint32_t>());
      }
    }
    if (!source_.rows.gathers) return count;
    int kept = 0;
    for (int k = 0; k < count; ++k) {
      if (source_.rows.weighted) weights_[kept] = source_.rows.weights(from_[k]);
      to_[kept] = to_[k];
      from_[kept] = source_.rows.row(from_[k]);
      kept += from_[kept] != no_position ? 1 : 0;
    }
    return kept;
  }

  /// Passes, with SIMD, over whole blocks of the updates that are for other threads, as most are where indices ascend.
  template <class Index>
  [[nodiscard]] Size skip_others(const Array<const Index>& indices, Interval updates) const {
    Size next = updates.begin;
    for (; indices.row_stride == 1 && next + host_block <= updates.end; next += host_block) {
      const auto [low, high] = block_extremes(&indices(next));
      if (Size{high} >= bins_.begin && Size{low} < bins_.end) break;
    }
    return next;
  }

  [[nodiscard]] bool reads_apart() const {
    const AnyArray<const T>& values = source_.rows.values;
    return source_.rows.gathers || bins_.size() < out_.rows || values.row_stride != values.columns;
  }

  /// Rows of a narrower type go through a buffer that stays in the first-level cache.
  [[gnu::noinline]] void add_widened(int count) const {
    constexpr int buffered = 4096, lookahead = 8;
    T buffer[buffered];
    Position places[batch];
    const bool apart = reads_apart();
    for (int column = 0; column < out_.columns; column += buffered) {
      const Interval columns{column, std::min(column + buffered, out_.columns)};
      const AnyArray<const T> values = slab_of(source_.rows.values, columns);
      for (int first = 0, rows = buffered / values.columns; first < count; first += rows) {
        const int end = std::min(first + rows, count);
        for (int k = first; k < end; ++k) {
          if (apart && k + lookahead < count) prefetch_row(values, from_[k + lookahead]);
          places[k] = k - first;
          load_line(values, from_[k] * values.row_stride, values.column_stride, values.columns,
                    buffer + places[k] * values.columns);
        }
        add_picked(packed<const T>(buffer, rows, values.columns), slab_of(out_, columns), places, {first, end}, false);
      }
    }
  }

  /// Adds some updates of the batch, which read these `rows` of `values`.
  [[gnu::noinline, gnu::flatten]] void add_picked(const Array<const T> values, const Array<T> out, const Position* rows,
                                                  const Interval picked, const bool far_in) const {
    if (values.column_stride != 1 || out.column_stride != 1) {
      for (int c = 0; c < out.columns; ++c) {
        for (Size k = picked.begin; k < picked.end; ++k) update<Op>(out(to_[k], c), term(k, values(rows[k], c)));
      }
      return;
    }
    const bool weighted = source_.rows.weighted, far_out = bins_.size() * out.columns * sizeof(T) > cached_bytes;
    const int ahead = std::clamp<int>(lookahead_bytes / (out.columns * sizeof(T)), 1, most_lookahead);
    constexpr int line = cache_line_bytes / sizeof(T);
    const auto add_rows = [&](const int columns) {
      for (Size k = picked.begin; k < picked.end; ++k) {
        const Size later = std::min(k + ahead, picked.end - 1);
        T* const to = out.data + to_[k] * out.row_stride;
        const T* const from = values.data + rows[k] * values.row_stride;
        const T* const later_to = out.data + to_[later] * out.row_stride;
        const T* const later_from = values.data + rows[later] * values.row_stride;
        if (far_out) backend::prefetch(later_to + columns - 1);
        if (far_in) backend::prefetch(later_from + columns - 1);
        const T weight = weighted ? weights_[k] : T{1};
        for_blocks<T>(columns, true, [&]<int N>(int column) {
          if constexpr (N == line) {
            if (far_out) backend::prefetch(later_to + column);
            backend::prefetch(later_from + column);
          }
          add_block<N>(to + column, from + column, weighted, weight);
        });
      }
    };
    if constexpr (rounds<Op, T>) {  // a constant width spares loops over blocks, which cost more than these additions
      if (out.columns == 2) return add_rows(2);
      if (out.columns == 3) return add_rows(3);
      if (out.columns == 4) return add_rows(4);
      if (out.columns == 6) return add_rows(6);
      if (out.columns == 8) return add_rows(8);
    }
    if (out.columns < line) return add_rows(out.columns % line);
    add_rows(out.columns);
  }

  template <int N>
  [[gnu::always_inline]] static void add_block(T* __restrict to, const T* __restrict from, bool weighted, T weight) {
    if (weighted) {
      TALLY_SIMD
      for (int j = 0; j < N; ++j) to[j] = Op::combine(to[j], scaled<Op>(weight, from[j]));
    } else {
      TALLY_SIMD
      for (int j = 0; j < N; ++j) to[j] = Op::combine(to[j], from[j]);
    }
  }

  [[nodiscard]] T term(Size k, T value) const { return source_.rows.weighted ? scaled<Op>(weights_[k], value) : value; }

  void check_drift(int count) {
    if (count == 0) return;
    random_ = random_ * 1664525U + 1013904223U;
    const int k = static_cast<int>((random_ >> 16) % count);
    for (int c = 0; c < out_.columns; ++c) heavy_.check(out_(to_[k], c), term(k, source_.rows.values(from_[k], c)));
  }
};

}  // namespace tally::detail
