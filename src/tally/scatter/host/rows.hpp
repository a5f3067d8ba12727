// Three ways to give each host thread a part of a scatter of rows, so that no two write one place:
//
// - private_bins: a share of the updates, and a copy of the output to add them to. It wins where the output is small.
// - column_blocks: a block of the columns. It wins for column-major rows, whatever the indices, with no extra memory.
// - owner: a range of the bins, with about a fair share of the updates. Every thread reads all the indices, which is
//   cheap beside the rows, and picks its own. Several threads share a range of very wide rows, by columns. No extra
//   memory.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/scatter/host/owner.hpp"
#include "tally/scatter/host/private_bins.hpp"
#include "tally/scatter/host/row_adder.hpp"

namespace tally {

struct ColumnBlocks {
  static constexpr std::string_view name = "column_blocks";
};

namespace detail {

template <class Exec, class T>
int row_threads_for(const Context<Exec>& context, const RowSource<T>& source) {
  return threads_for(context.exec, source.size() * source.rows.values.columns);
}

/// The elements from one private copy to the next. Each begins on a cache line of its own.
template <class T>
Size row_copy_stride(const Array<T>& out) {
  return round_up(out.size(), 2 * cache_line_bytes / sizeof(T));
}

template <class T>
std::size_t row_copies_bytes(const Array<T>& out, int threads) {
  return (threads - 1) * row_copy_stride(out) * sizeof(T);
}

template <class Op, class Exec, class T>
[[gnu::noinline]] void add_rows_privately(Context<Exec> context, const RowSource<T>& source, const Array<T>& out,
                                          int threads) {
  T* const copies = context.template take<T>((threads - 1) * row_copy_stride(out));
  if (context.measuring()) return;
  const auto copy = [&](int thread) {
    return packed(copies + (thread - 1) * row_copy_stride(out), out.rows, out.columns);
  };
  run_tasks("tally::scatter::private_bins::add", context.exec, threads, [&](int thread) {
    if (thread > 0) std::fill_n(copy(thread).data, out.size(), Op::template identity<T>());
    RowAdder<Op, T>::add(source, thread > 0 ? copy(thread) : out, share(source.size(), thread, threads), {0, out.rows});
  });
  if (threads == 1) return;
  run_tasks("tally::scatter::private_bins::merge", context.exec, threads, [&](int merger) {
    const bool flat = out.column_stride == 1 && out.row_stride == out.columns;
    const Interval own = flat ? share(out.size(), merger, threads, cache_line_bytes) : share(out.rows, merger, threads);
    for (int thread = 1; thread < threads; ++thread) {
      const Array<T> from = copy(thread);
      if (flat) {
        for (Size i = own.begin; i < own.end; ++i) {
          out.data[i] = is_identity<Op>(from.data[i]) ? out.data[i] : Op::combine(out.data[i], from.data[i]);
        }
      } else {
        for (Size row = own.begin; row < own.end; ++row) {
          for (int c = 0; c < out.columns; ++c) deliver<Op>(out(row, c), from(row, c));
        }
      }
    }
  });
}

template <class Op, class T>
void add_slab(RowSource<T> source, const Array<T>& out, Interval columns, Interval bins) {
  source.rows.values = slab_of(source.rows.values, columns);
  RowAdder<Op, T>::add(source, slab_of(out, columns), {0, source.size()}, bins);
}

template <class Op, class Exec, class T>
[[gnu::noinline]] void add_column_blocks(const Context<Exec>& context, const RowSource<T>& source, const Array<T>& out,
                                         int threads) {
  if (context.measuring()) return;
  const Size grain = out.column_stride == 1 ? cache_line_bytes / sizeof(T) : 1;
  run_tasks("tally::scatter::column_blocks", context.exec, threads, [&](int thread) {
    const Interval own = share(out.columns, thread, threads, grain);
    // Column-major arrays are taken one column at a time, so that the output's column stays in cache.
    const Size step = out.column_stride > out.row_stride && source.rows.values.row_stride == 1 ? 1 : own.size();
    for (Size first = own.begin; first < own.end; first += step) {
      add_slab<Op>(source, out, {first, first + step}, {0, out.rows});
    }
  });
}

struct RowSample : BinSample {
  bool in_order = false;
};

/// How many ranges `owner` cuts the bins into. Fewer are easier to balance, but a core reads short pieces slowly.
template <class T>
int bin_ranges_for(const Array<T>& out, int threads) {
  constexpr Size least_piece_bytes = 8192;
  return threads / threads_across(threads, out.columns * sizeof(T) / least_piece_bytes);
}

/// One index from each of many equal strata, at a fixed pseudo-random place.
inline RowSample sample_rows(const AnyIndices& indices, int ranges) {
  if (ranges == 1) return {};
  const Size count = std::min<Size>(indices.count, Size{64} * std::max(ranges, 4));  // shares within a tenth or so
  std::vector<Size> bins;
  for (Size i = 0; i < count; ++i) {
    const Interval stratum = share(indices.count, i, count);
    const Size bin = indices(stratum.begin + static_cast<Size>((i * 0x9e3779b97f4a7c15U >> 20) % stratum.size()));
    if (bin < indices.bins) bins.push_back(bin);
  }
  return {summarise(bins, ranges), std::is_sorted(bins.begin(), bins.end())};
}

template <class Op, class Exec, class T>
[[gnu::noinline]] void add_rows_by_owner(const Context<Exec>& context, const RowSource<T>& source, const Array<T>& out,
                                         const BinSample& sample, int threads) {
  const int ranges = bin_ranges_for(out, threads), slabs = threads / ranges;
  const auto splitter = [&](int range) {
    return range == 0 ? 0 : range == ranges ? out.rows : sample.quantile(range, ranges);
  };
  run_tasks("tally::scatter::owner::rows", context.exec, threads, [&](int thread) {
    const Interval bins{splitter(thread / slabs), splitter(thread / slabs + 1)};
    const Interval columns = share(out.columns, thread % slabs, slabs, cache_line_bytes / sizeof(T));
    if (bins.size() > 0) add_slab<Op>(source, out, columns, bins);
  });
}

template <ReductionOp Op, class Exec, class T>
void run_scatter(PrivateBins, Context<Exec> context, const RowSource<T>& source, Array<T> out) {
  require_host(context);
  source.require_countable(PrivateBins::name);
  if constexpr (on_host<Exec>) add_rows_privately<Op>(context, source, out, row_threads_for(context, source));
}

template <ReductionOp Op, class Exec, class T>
void run_scatter(Owner, Context<Exec> context, const RowSource<T>& source, Array<T> out) {
  require_host(context);
  source.require_countable(Owner::name);
  if constexpr (on_host<Exec>) {
    const int threads = row_threads_for(context, source);
    if (!context.measuring())
      add_rows_by_owner<Op>(context, source, out, sample_rows(source.indices, bin_ranges_for(out, threads)), threads);
  }
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(ColumnBlocks, Context<Exec> context, const Source& given, Array<T> out) {
  static_assert(IndexedSource<Source>, "tally: ColumnBlocks takes an index array, not a functor");
  require_host(context);
  const RowSource<T> source = as_rows(given, out);
  source.require_countable(ColumnBlocks::name);
  if constexpr (on_host<Exec>) add_column_blocks<Op>(context, source, out, row_threads_for(context, source));
}

}  // namespace detail
}  // namespace tally
