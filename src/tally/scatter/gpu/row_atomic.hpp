// row_atomic: adds whole rows by atomics, with lanes across the columns and four floats to an instruction where the GPU
// has that. Each team first brings together the equal bins of a tile of 2048 rows and sums them in registers, so a hot
// bin or a sorted run costs one atomic for each tile (segment/gpu/walk.hpp). It wins on a GPU where the rows that are
// touched fit the cache, or are narrow, or are seldom touched twice. No extra memory.
#pragma once

#include "tally/scatter/row_source.hpp"
#include "tally/segment/reduce_runs.hpp"

namespace tally {

struct RowAtomic {
  static constexpr std::string_view name = "row_atomic";
};

namespace detail {

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(RowAtomic, Context<Exec> context, const Source& given, Array<T> out) {
  static_assert(IndexedSource<Source>, "tally: RowAtomic takes an index array, not a functor");
  if constexpr (on_host<Exec>) {
    fail<Unsupported>("row_atomic runs on a GPU only");
  } else {
    const RowSource<T> source = as_rows(given, out);
    source.require_countable(context.report->strategy);
    const RunReduction<PlainTotals<Op, T>, Exec> reduction(context, source.size(), out.columns);
    if (!context.measuring()) reduction(context.exec, Runs::of_indices(source.indices), source.rows, out, nullptr);
  }
}

}  // namespace detail
}  // namespace tally
