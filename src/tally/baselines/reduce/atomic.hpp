// atomic: one global atomic for each element. It is correct, and the slowest there is: every thread contends
// for one address. No extra memory.
#pragma once

#include "tally/core/fill.hpp"
#include "tally/core/for_each.hpp"

namespace tally::detail {

template <ReductionOp Op, class Exec, class T>
void run_reduce(Atomic, Context<Exec> context, Array<const T> values, T* result) {
  if (context.measuring()) return;
  fill("tally::reduce::atomic::clear", context.exec, result, 1, Op::template identity<T>());
  for_each_index(
      "tally::reduce::atomic", context.exec, values.rows,
      KOKKOS_LAMBDA(Size i) { update_atomically<Op>(result, values(i)); });
}

}  // namespace tally::detail
