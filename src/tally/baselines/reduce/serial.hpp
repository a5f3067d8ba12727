// serial: one thread's loop. Each add waits for the one before, and a float total stops growing at 2^24.
// Host backends only. No extra memory.
#pragma once

#include "tally/core/array.hpp"
#include "tally/core/host.hpp"

namespace tally::detail {

template <ReductionOp Op, class Exec, class T>
void run_reduce(Serial, Context<Exec> context, Array<const T> values, T* result) {
  require_host(context);
  if (context.measuring()) return;
  if constexpr (on_host<Exec>) {
    run_tasks("tally::reduce::serial", context.exec, 1, [&](int) {
      T total = Op::template identity<T>();
      for (Size i = 0; i < values.rows; ++i) update<Op>(total, values(i));
      *result = total;
    });
  }
}

}  // namespace tally::detail
