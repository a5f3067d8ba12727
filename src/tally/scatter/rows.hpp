// Auto and Exact for whole rows: which of the row kernels runs.
#pragma once

#include <type_traits>

#include "tally/scatter/exact.hpp"
#include "tally/scatter/gpu/row_atomic.hpp"
#include "tally/scatter/host/rows.hpp"
#include "tally/scatter/sort_gather.hpp"
#include "tally/segment/combine.hpp"

namespace tally::detail {

/// By the shape alone, so that the host need not wait. What depends on the indices is decided on the device:
/// sort_gather skips its sort, and row_atomic groups hot bins and sums runs.
template <class T>
bool sort_pays_on_gpu(const RowSource<T>& source, bool at_any_size = false) {
  constexpr std::size_t least_row_bytes = 132;                       // sorting a position costs as much as adding this
  constexpr std::size_t least_input_bytes = std::size_t{128} << 20;  // hides the sort's launches
  constexpr std::size_t cached_bytes = std::size_t{6} << 20;         // atomics to an output this small are as fast
  const AnyArray<const T>& values = source.rows.values;
  const std::size_t row_bytes = values.columns * sizeof(T), input_bytes = source.size() * row_bytes;
  // A column-major row costs an atomic for each element, where a row-major one costs one for each sector.
  if (RowMajorSlabs<T>::pays(values)) return input_bytes * 8 >= least_input_bytes;
  return row_bytes >= least_row_bytes && input_bytes >= least_input_bytes &&
         (at_any_size || source.indices.bins * row_bytes > cached_bytes);
}

/// Returns the name of the strategy that ran.
template <class Op, class Exec, class T>
std::string_view scatter_rows_on_host(const Context<Exec>& context, const RowSource<T>& source, const Array<T>& out) {
  constexpr Size rows_per_copied_row = 20;    // a copy's row is cleared, read and merged, and competes for cache
  constexpr Size copied_bytes_per_index = 4;  // every owner reads every index, which costs as much as copying these
  constexpr Size least_owned_bytes = 32;      // of a row for each thread, to hide that reading
  constexpr Size least_run = 16;              // a segmented sum of shorter runs is slower than adding each row
  constexpr double most_owner_load = 2;       // in fair shares; a hotter bin makes other threads wait
  const int threads = row_threads_for(context, source);
  const Size row_bytes = out.columns * sizeof(T);
  const bool column_major = source.rows.values.column_stride != 1 || out.column_stride != 1;
  if (column_major && (out.columns >= 4 * threads || out.columns % threads == 0)) {
    add_column_blocks<Op>(context, source, out, threads);
    return ColumnBlocks::name;
  }
  const bool copies_pay = row_copies_bytes(out, threads) <= context.available() &&
                          ((threads - 1) * out.rows * rows_per_copied_row <= source.size() ||
                           out.rows * row_bytes <= copied_bytes_per_index * source.size());
  const bool may_sort = !copies_pay && !column_major && sort_gather_fits(context, source);
  if (copies_pay) {
    add_rows_privately<Op>(context, source, out, threads);
    return PrivateBins::name;
  }
  // A dry run counts the memory of the sort, since the data may choose it.
  const int ranges = bin_ranges_for(out, threads);
  const RowSample sample = context.measuring() ? RowSample{} : sample_rows(source.indices, ranges);
  const bool long_runs = sample.in_order && out.rows * least_run <= source.size();
  const bool owners_lose =
      sample.hottest_share * ranges > most_owner_load || (long_runs && row_bytes < least_owned_bytes * threads);
  if (may_sort && (owners_lose || context.measuring())) {
    sort_and_gather<PlainTotals<Op, T>>(context, source, out);
    return SortGather::name;
  }
  if (!context.measuring()) add_rows_by_owner<Op>(context, source, out, sample, threads);
  return Owner::name;
}

template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] std::string_view scatter_rows(const Context<Exec>& context, const RowSource<T>& source,
                                                const Array<T>& out) {
  source.require_countable(context.report->strategy);
  if constexpr (on_host<Exec>) {
    return scatter_rows_on_host<Op>(context, source, out);
  } else if (sort_pays_on_gpu(source) && sort_gather_fits(context, source)) {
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
    if (context.ranks || context.rounding == Rounding::to_odd || !sort_gather_fits(context, source)) return false;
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

/// sort_gather writes each row once, so it needs no float copy of a 16-bit output. On a GPU it needs no other pass to
/// find the positions of extremes, or to count and divide a mean. Runs it where that pays, and returns whether it did.
template <class Op, bool Positions, class Strategy, class Exec, class T>
bool try_sorting_into(Strategy, const Context<Exec>& context, const RowSlice<T>& slice) {
  using Combine = Combining<Op>;
  constexpr bool exact = sums_exactly<Strategy, Combine, T>, named = std::is_same_v<Strategy, SortGather>;
  constexpr bool fused = Positions || is_mean<Op>;
  if constexpr ((named || std::is_same_v<Strategy, Auto> || std::is_same_v<Strategy, Exact>) &&
                (fused ? !on_host<Exec> && !exact : std::is_same_v<T, float>)) {
    constexpr Size updates_per_copied_row = 8;  // widening and narrowing a row costs as much as sorting this many
    constexpr int least_columns = 8;
    const RowSource<T> source{slice.indices, slice.rows, is_sum<Combine>};
    const bool wide = slice.out.columns >= least_columns;
    const bool sparse = slice.out.converts() && slice.out.rows * (wide ? updates_per_copied_row : 1) > source.size();
    const bool pays = Positions ? wide
                                : sparse || (exact && slice.out.columns > 1) ||
                                      (!on_host<Exec> && sort_pays_on_gpu(source, slice.out.converts()));
    if (!(named || pays) || (fused && slice.rows.gathers) || !sort_gather_fits(context, source)) return false;
    using Added = std::conditional_t<exact, ExactTotals<T>, PlainTotals<Combine, T>>;
    using Totals =
        std::conditional_t<Positions, HolderTotals<Op, T>, std::conditional_t<is_mean<Op>, MeanTotals<T>, Added>>;
    sort_and_gather<Totals>(context, source, slice.out, slice.holders.where);
    if (std::is_same_v<Strategy, Auto>) context.report->strategy = SortGather::name;
    return true;
  } else {
    return false;
  }
}

}  // namespace tally::detail
