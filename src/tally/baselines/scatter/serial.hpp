// serial: one thread's loop. No races and no atomics, so on a few cores it often beats both `atomic` and
// `scatter_view`. Host backends only. No extra memory. A functor is called once for each item.
#pragma once

#include "tally/core/host.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Serial, Context<Exec> context, const Source& source, Array<T> out) {
  require_host(context);
  if (context.measuring()) return;
  if constexpr (on_host<Exec>) {
    run_tasks("tally::scatter::serial", context.exec, 1, [&](int) {
      auto sink = [out](Size bin, int c, T value) {
        if (out.has_row(bin)) update<Op>(out(bin, c), value);
      };
      source.visit(Interval{0, source.size()}, sink);
    });
  }
}

}  // namespace tally::detail
