// serial: one thread's loop. No races and no atomics, so on a few cores it often beats both `atomic` and
// `scatter_view`. Host backends only. No extra memory. A functor is called once for each item.
#pragma once

#include "tally/core/host.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

/// The loop that a user writes for rows, which the compiler vectorises.
template <class Op, class Index, class T>
void add_rows_serially(const ArraySource<Index, T> source, const Array<T> out) {
  for (Size i = 0; i < source.size(); ++i) {
    const auto bin = static_cast<Size>(source.indices(i));
    if (!out.has_row(bin)) continue;
    T* __restrict to = &out(bin);
    const T* __restrict from = &source.values(i);
    for (int c = 0; c < out.columns; ++c) update<Op>(to[c], from[c]);
  }
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Serial, Context<Exec> context, const Source& source, Array<T> out) {
  require_host(context);
  if (context.measuring()) return;
  if constexpr (on_host<Exec>) {
    run_tasks("tally::scatter::serial", context.exec, 1, [&](int) {
      if constexpr (is_array_source<Source>) {
        if (out.columns > 1 && out.column_stride == 1 && source.values.column_stride == 1) {
          return add_rows_serially<Op>(source, out);
        }
      }
      auto sink = [out](Size bin, int c, T value) {
        if (out.has_row(bin)) update<Op>(out(bin, c), value);
      };
      source.visit(Interval{0, source.size()}, sink);
    });
  }
}

}  // namespace tally::detail
