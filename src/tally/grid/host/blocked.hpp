// A cache-blocked reduction over some axes of a grid: the host half of a grid's `auto`.
//
// Inner loops run along the last axis with SIMD: a reduction for each output where that axis is summed, and a block of
// outputs held in L1 where it is kept. Threads divide the outputs among them. Where those are too few, threads divide
// the summed axes instead, each with a private copy of the output. Invariant: no two threads write one word.
#pragma once

#include <algorithm>

#include "tally/core/array.hpp"
#include "tally/core/host.hpp"
#include "tally/grid/terms.hpp"
#include "tally/primitives/thread_reduce.hpp"

namespace tally::detail {

/// One thread's part of a grid. Nothing here depends on the terms, so it is compiled once for all of them.
template <ReductionOp Op, class T>
struct GridShare {
  using Total = Wide<Op, T>;

  Nest kept, summed;
  bool along_rows;  ///< whether the last axis is summed
  Size component_step;
  Array<T> out;
  Interval outputs, outer, inner;  ///< of the kept nest, and of the summed nest's two ranges
  Total* copy;                     ///< takes the place of `out` where set

  template <class U, int N>
  [[gnu::noinline]] void store(const Components<U, N>* totals, Size offset, int count) const {
    const Size step = kept.inner.out_step;
    for (int c = 0; c < N; ++c, offset += component_step) {
      if (copy) {
        for (int j = 0; j < count; ++j) copy[offset + j * step] = totals[j][c];
      } else if (T* to = &out(offset); is_sum<Op> && step * out.row_stride == 1) {
        for (int j = 0; j < count; ++j) to[j] = static_cast<T>(Op::template combine<U>(to[j], totals[j][c]));
      } else {
        for (int j = 0; j < count; ++j) deliver<Op>(out(offset + j * step), totals[j][c]);
      }
    }
  }

  /// Empties short sums into their long totals.
  template <int N>
  [[gnu::noinline]] static void drain(Components<T, N>* sums, Components<Total, N>* totals, int count) {
    for (int j = 0; j < count; ++j) totals[j].template take<Op>(sums[j]);
    std::fill_n(sums, count, sums->template identity<Op>());
  }

  /// Stores the totals of `width / count` rows that were added as one.
  template <int N>
  [[gnu::noinline]] void store_joined(Components<Total, N>* totals, Size offset, int count, int width) const {
    for (int j = width - 1; j >= count; --j) totals[j - count].template take<Op>(totals[j]);
    store(totals, offset, count);
  }
};

/// The loops over one thread's terms.
template <ReductionOp Op, class Terms, class T>
struct GridBox : GridShare<Op, T> {
  using Share = GridShare<Op, T>;
  using Share::kept, Share::summed, Share::along_rows, Share::outputs, Share::outer, Share::inner, Share::store;
  using Point = typename Terms::Point;
  using Total = Wide<Op, T>;
  static constexpr int components = Terms::components;
  static constexpr int block = std::max<int>((16 << 10) / sizeof(T) / components, 1);  // outputs: half of L1

  Terms terms;

  void add() const {
    for (Size first = outputs.begin; first < outputs.end;) {
      const Size index = first % kept.inner.extent;
      const auto count = static_cast<int>(std::min<Size>({block, kept.inner.extent - index, outputs.end - first}));
      Point start{};
      const Size offset = kept.template enter<Terms>(start, first / kept.inner.extent) + index * kept.inner.out_step;
      const auto add_block = [&](auto step) {
        if (along_rows) {
          add_rows(Terms::template moved<false>(start, kept.inner.step, index), offset, count, step);
        } else {
          add_columns(Terms::template moved<true>(start, kept.inner.step, index), offset, count, step);
        }
      };
      if constexpr (Terms::has_pointer) {
        with_stride((along_rows ? summed : kept).inner.step, add_block);
      } else {
        add_block((along_rows ? summed : kept).inner.step);
      }
      first += count;
    }
  }

 private:
  template <class Step>
  void add_rows(const Point start, Size offset, int count, Step step) const {
    const Terms local = terms;
    if constexpr (Terms::plain && !std::is_same_v<Step, Size>) {
      if (summed.outer_size == 1 && inner.size() == kept.inner.step) {
        if (inner.size() == 2) return add_short_rows<2>(local.data + start + inner.begin, offset, count);
        if (inner.size() == 3) return add_short_rows<3>(local.data + start + inner.begin, offset, count);
        if (inner.size() == 4) return add_short_rows<4>(local.data + start + inner.begin, offset, count);
      }
    }
    Components<Total, components> totals[block];
    std::fill_n(totals, count, totals->template identity<Op>());
    for (Size q = outer.begin; q < outer.end; ++q) {
      Point plane = start;
      summed.template enter<Terms>(plane, q);
      for (int j = 0; j < count; ++j) {
        const Point row = Terms::template moved<false>(plane, kept.inner.step, j);
        const auto at = [&](Size i) { return local(Terms::template moved<true>(row, step, i)); };
        if constexpr (Terms::stored) {
          update<Op>(totals[j][0], fold<Op, T>(inner.begin, inner.end, [&](Size i) { return at(i)[0]; }));
        } else {
          auto total = totals[j];
          for (Size i = inner.begin; i < inner.end; ++i) total.template take<Op>(at(i));
          totals[j] = total;
        }
      }
    }
    store(totals, offset, count);
  }

  /// Rows too short for SIMD, such as the components of vectors. With the length known, it works across them.
  template <int Length>
  void add_short_rows(const T* rows, Size offset, int count) const {
    Components<T, 1> totals[block];
    for (int j = 0; j < count; ++j) {
      T total = rows[j * Length];
      for (int i = 1; i < Length; ++i) update<Op>(total, rows[j * Length + i]);
      totals[j][0] = total;
    }
    store(totals, offset, count);
  }

  template <class Step>
  void add_columns(const Point start, Size offset, int count, Step step) const {
    constexpr int rows_per_drain = 128;  // a float that takes no more than this stays accurate
    constexpr int min_width = 256;       // narrow rows that follow one another in memory are added as one of this
    const bool adjoining = Terms::stored && summed.inner.step == count * step && inner.size() >= min_width;
    const int joined = adjoining ? std::max(min_width / count, 1) : 1, width = joined * count;
    const bool drains = joined > 1 || outer.size() * inner.size() > rows_per_drain;
    const Terms local = terms;
    Components<T, components> sums[block];
    Components<Total, components> totals[block];
    std::fill_n(sums, width, sums->template identity<Op>());
    std::fill_n(totals, drains ? width : 0, totals->template identity<Op>());

    int rows = 0;
    for (Size q = outer.begin; q < outer.end; ++q) {
      Point plane = start;
      summed.template enter<Terms>(plane, q);
      const auto at = [&](Size i, int j) {
        return local(Terms::template moved<true>(Terms::template moved<false>(plane, summed.inner.step, i), step, j));
      };
      const auto count_row = [&] {
        if (drains && ++rows % rows_per_drain == 0) Share::drain(sums, totals, width);
        rows %= rows_per_drain;
      };
      // Four rows for each load and store of a sum, one from each quarter, so that memory sees four long streams.
      const Size quarter = Terms::stored ? inner.size() / (4 * joined) * joined : 0;
      for (Size i = inner.begin; i < inner.begin + quarter; i += joined, count_row()) {
        for (int j = 0; j < width; ++j) {
          update<Op>(sums[j][0], Op::combine(Op::combine(at(i, j)[0], at(i + quarter, j)[0]),
                                             Op::combine(at(i + 2 * quarter, j)[0], at(i + 3 * quarter, j)[0])));
        }
      }
      for (Size i = inner.begin + 4 * quarter; i < inner.end; ++i, count_row()) {
        for (int j = 0; j < count; ++j) sums[j].template take<Op>(at(i, j));
      }
    }
    if (!drains) return store(sums, offset, count);
    Share::drain(sums, totals, width);
    Share::store_joined(totals, offset, count, width);
  }
};

/// Divides a grid among the threads, and has each call add(). `block` is the outputs that a thread holds at once.
template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] void for_shares(Context<Exec> context, const Grid& grid, const Array<T>& out, int block,
                                  std::type_identity_t<Callback<void(const GridShare<Op, T>&)>> add) {
  using Total = Wide<Op, T>;
  const Nest kept(grid, true), summed(grid, false);
  const bool along_rows = grid.last().out_step == 0, by_outer = summed.outer_size > summed.inner.extent;
  const int threads = threads_for(context.exec, grid.points());
  constexpr int min_outputs =
      16;                       // for each thread, so that the shares are even; whole blocks if the last axis is kept
  constexpr int min_terms = 8;  // for each word of a copy, to pay for merging it
  const bool outputs_suffice = kept.size() >= Size{threads} * (along_rows ? min_outputs : block);
  const bool copies_pay = std::max(summed.outer_size, summed.inner.extent) >= Size{threads} * min_terms &&
                          threads * out.rows * sizeof(Total) <= context.available();
  const bool in_copies = threads > 1 && !outputs_suffice && copies_pay;
  Total* copies = in_copies ? context.template take<Total>(threads * out.rows) : nullptr;
  if (context.measuring()) return;

  run_tasks("tally::grid::auto", context.exec, threads, [&](int thread) {
    const auto part = [&](Size n, bool shared) { return shared ? share(n, thread, threads) : Interval{0, n}; };
    add({kept, summed, along_rows, grid.component_step, out, part(kept.size(), !in_copies),
         part(summed.outer_size, in_copies && by_outer), part(summed.inner.extent, in_copies && !by_outer),
         in_copies ? copies + thread * out.rows : nullptr});
  });
  if (!in_copies) return;
  const int mergers = threads_for(context.exec, threads * out.rows);
  run_tasks("tally::grid::auto::merge", context.exec, mergers, [&](int merger) {
    const Interval mine = share(out.rows, merger, mergers);
    for (int thread = 1; thread < threads; ++thread) {
      for (Size i = mine.begin; i < mine.end; ++i) update<Op>(copies[i], copies[thread * out.rows + i]);
    }
    for (Size i = mine.begin; i < mine.end; ++i) deliver<Op>(out(i), copies[i]);
  });
}

template <ReductionOp Op, class Exec, class Terms, class T>
void accumulate_on_host(const Context<Exec>& context, const Grid& grid, const Terms& terms, const Array<T>& out) {
  using Box = GridBox<Op, Terms, T>;
  for_shares<Op>(context, grid, out, Box::block, [&](const GridShare<Op, T>& mine) { Box{mine, terms}.add(); });
}

}  // namespace tally::detail
