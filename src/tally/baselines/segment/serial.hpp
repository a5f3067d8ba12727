// serial: one thread's loop over the segments, their rows and the columns. Host backends only. No extra memory.
#pragma once

#include "tally/core/host.hpp"
#include "tally/primitives/convert.hpp"
#include "tally/segment/rows.hpp"
#include "tally/segment/runs.hpp"

namespace tally::detail {

template <ReductionOp Op, class Exec, class T>
void run_segments(Serial, Context<Exec> context, const Runs& runs, const Rows<T>& rows, const Array<T>& out) {
  require_host(context);
  const Array<const T> values = widened(context, rows.values);
  if constexpr (on_host<Exec>) {
    if (context.measuring()) return;
    run_tasks("tally::segment::serial", context.exec, 1, [&](int) {
      const bool contiguous = values.column_stride == 1 && out.column_stride == 1;
      const int columns = out.columns;
      for (Size segment = 0; segment < out.rows; ++segment) {
        for (Size i = runs.start(segment), end = runs.start(segment + 1); i < end; ++i) {
          const Position row = rows.row(i);
          if (row == no_position) continue;
          T* __restrict to = &out(segment);
          const T* __restrict from = &values(row);
          const T weight = rows.weighted ? rows.weights(i) : T{1};
          const auto term = [&](T value) { return rows.weighted ? scaled<Op>(weight, value) : value; };
          if (contiguous) {
            for (int c = 0; c < columns; ++c) update<Op>(to[c], term(from[c]));
          } else {
            for (int c = 0; c < columns; ++c) update<Op>(to[c * out.column_stride], term(values(row, c)));
          }
        }
      }
    });
  }
}

}  // namespace tally::detail
