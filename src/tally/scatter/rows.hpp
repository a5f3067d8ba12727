// Auto and Exact for whole rows: which of the row kernels runs.
#pragma once

#include <type_traits>

#include "tally/scatter/exact.hpp"
#include "tally/scatter/gpu/row_atomic.hpp"
#include "tally/scatter/host/rows.hpp"
#include "tally/scatter/sort_gather.hpp"

namespace tally::detail {

/// By the shape alone, so that the host need not wait. What depends on the indices is decided on the device:
/// sort_gather skips its sort, and row_atomic groups hot bins and sums runs.
template <class T>
bool sort_pays_on_gpu(const RowSource<T>& source, const Array<T>& out) {
  constexpr std::size_t least_row_bytes = 128;                       // sorting a position costs as much as moving this
  constexpr std::size_t least_input_bytes = std::size_t{128} << 20;  // hides the sort's launches
  constexpr std::size_t cached_bytes = std::size_t{24} << 20;        // atomics to an output this small hit the cache
  const std::size_t row_bytes = out.columns * sizeof(T);
  // A column-major row costs an atomic for each element, where a row-major one costs one for each sector.
  if (RowMajorSlabs<T>::pays(source.rows.values)) return source.size() * row_bytes * 8 >= least_input_bytes;
  return row_bytes >= least_row_bytes && source.size() * row_bytes >= least_input_bytes && out.bytes() > cached_bytes;
}

/// Returns the name of the strategy that ran.
template <class Op, class Exec, class T>
std::string_view scatter_rows_on_host(const Context<Exec>& context, const RowSource<T>& source, const Array<T>& out) {
  constexpr std::size_t least_block_bytes = 1024;  // long enough for the hardware's prefetcher
  constexpr Size rows_per_copied_row = 12;         // a copy's row is cleared, read and merged, and competes for cache
  constexpr double most_owner_load = 2;            // in fair shares; a hotter bin makes other threads wait
  const int threads = row_threads_for(context, source);
  const bool copies_fit = row_copies_bytes(out, threads) <= context.available();
  const bool column_major = source.rows.values.column_stride != 1 || out.column_stride != 1;
  const bool blocks_are_long = column_major ? out.columns >= 4 * threads || out.columns % threads == 0
                                            : out.columns * sizeof(T) >= least_block_bytes * threads;
  const bool copies_pay = copies_fit && (threads - 1) * out.rows * rows_per_copied_row <= source.size();
  if (blocks_are_long && (column_major || !copies_pay)) {
    add_column_blocks<Op>(context, source, out, threads);
    return ColumnBlocks::name;
  }
  const bool may_sort = threads > 1 && !column_major && sort_gather_fits(context, source);
  if (context.measuring()) {  // the data may choose either, so both count
    if (may_sort) sort_and_gather<PlainTotals<Op, T>>(context, source, out);
    if (copies_pay) add_rows_privately<Op>(context, source, out, threads);
    return PrivateBins::name;
  }
  const RowSample sample = threads > 1 ? sample_rows(source.indices, threads) : RowSample{};
  if (may_sort && (sample.in_order || (!copies_pay && sample.hottest_share * threads > most_owner_load))) {
    sort_and_gather<PlainTotals<Op, T>>(context, source, out);
    return SortGather::name;
  }
  if (copies_pay) {
    add_rows_privately<Op>(context, source, out, threads);
    return PrivateBins::name;
  }
  add_rows_by_owner<Op>(context, source, out, sample, threads);
  return Owner::name;
}

template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] std::string_view scatter_rows(const Context<Exec>& context, const RowSource<T>& source,
                                                const Array<T>& out) {
  source.require_countable(context.report->strategy);
  if constexpr (on_host<Exec>) {
    return scatter_rows_on_host<Op>(context, source, out);
  } else if (sort_pays_on_gpu(source, out) && sort_gather_fits(context, source)) {
    run_scatter<Op>(SortGather{}, context, source, out);
    return SortGather::name;
  } else {
    run_scatter<Op>(RowAtomic{}, context, source, out);
    return RowAtomic::name;
  }
}

template <ReductionOp Op, class Exec, class T>
void run_scatter(Auto, Context<Exec> context, const RowSource<T>& source, Array<T> out) {
  context.report->strategy = scatter_rows<Op>(context, source, out);
}

/// Runs the strategy's row kernel, if it has one that can run, and returns whether it did.
template <ReductionOp Op, class Strategy, class Exec, class T>
bool try_row_kernel(Strategy strategy, const Context<Exec>& context, const RowSource<T>& source, const Array<T>& out) {
  if (!source.countable()) return false;
  if constexpr (sums_exactly<Strategy, Op, T>) {
    // Ranks merge planes of digits, which also serve where the sort does not fit.
    if (context.ranks || !sort_gather_fits(context, source)) return false;
    sort_and_gather<ExactTotals<T>>(context, source, out);
  } else if constexpr (std::is_same_v<Strategy, Exact>) {
    scatter_rows<Op>(context, source, out);  // nothing rounds, so any order is exact
  } else if constexpr (std::is_same_v<Strategy, Auto> || std::is_same_v<Strategy, PrivateBins> ||
                       std::is_same_v<Strategy, Owner>) {
    run_scatter<Op>(strategy, context, source, out);
  } else {
    return false;
  }
  return true;
}

}  // namespace tally::detail
