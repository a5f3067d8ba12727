// sort_gather: sorts the updates' positions by bin, then gathers each bin's rows with a segmented reduction, so that
// every row of the output is read and written once. Indices that are in order are not sorted. It wins for wide rows
// where the output does not fit the cache, and it is how rows are summed exactly. Extra memory: up to 16 bytes for
// each row of the input, whatever its width, and for column-major values a row-major copy of 256 bytes of each row.
#pragma once

#include "tally/primitives/sort_pairs.hpp"
#include "tally/scatter/row_source.hpp"
#include "tally/segment/reduce_runs.hpp"

namespace tally {

struct SortGather {
  static constexpr std::string_view name = "sort_gather";
};

namespace detail {

template <class Exec, class T>
PairSort<Exec> sort_for(const Exec& exec, const RowSource<T>& source) {
  constexpr int least_wide_columns =
      64;  // beside rows this wide, a pass of the sort costs little more than its launches
  return {exec, source.indices, source.rows.values.columns >= least_wide_columns};
}

template <class Exec, class T>
bool sort_gather_fits(const Context<Exec>& context, const RowSource<T>& source) {
  return source.countable() && sort_for(context.exec, source).bytes() <= context.available();
}

template <class Totals, class Exec, class T>
[[gnu::noinline]] void sort_and_gather(Context<Exec> context, const RowSource<T>& source,
                                       const std::type_identity_t<AnyArray<T>>& out,
                                       const Array<std::int64_t>& where = {}) {
  source.require_countable(context.report->strategy);
  PairSort<Exec> sort = sort_for(context.exec, source);
  sort.reserve(context);
  const RunReduction<Totals, Exec> reduction(context, source.size(), source.rows.values, out);
  auto* memory = context.template take<std::byte>(reduction.bytes());
  if (context.measuring()) return;
  Runs runs = Runs::of_indices(source.indices);
  if (source.size() > 0) {
    // Clustered rows are launched ahead of the sort, whose launches then keep the host busy and not the GPU.
    const auto sorted = sort.run(context.exec, !reduction.joins(), [&](const IndexOrder* order) {
      if (reduction.bytes() > 0 || reduction.joins()) return;
      runs.order = order;
      runs.wanted = Runs::Wanted::if_clustered;
      reduction(context.exec, runs, source.rows, out, memory, where);
      runs.wanted = Runs::Wanted::unless_clustered;
    });
    runs.pairs = sorted.pairs;
    runs.order = sorted.order;
  }
  reduction(context.exec, runs, source.rows, out, memory, where);
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(SortGather, Context<Exec> context, const Source& source, Array<T> out) {
  static_assert(IndexedSource<Source>, "tally: SortGather takes an index array, not a functor");
  sort_and_gather<PlainTotals<Op, T>>(context, as_rows(source, out), out);
}

}  // namespace detail
}  // namespace tally
