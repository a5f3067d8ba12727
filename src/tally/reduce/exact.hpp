// exact: the true sum rounded once, in one pass. Extra memory: one Accumulator for each team.
#pragma once

#include "tally/primitives/all_reduce.hpp"
#include "tally/reduce/auto.hpp"
#include "tally/reduce/gpu/exact.hpp"

namespace tally::detail {

/// It fences, to hand the sum back.
template <class T, class Exec, class Values>
Accumulator<T> unrounded_sum(Context<Exec> context, const Values& values) {
  Accumulator<T> sum;
  if constexpr (on_host<Exec>) {
    if (!context.measuring()) sum = reduce_exactly_on_host<T>(context.exec, values);
  } else {
    auto* on_device = context.template take<Accumulator<T>>(1);
    reduce_exactly_in_teams<T>(context, values, nullptr, on_device);
    if (!context.measuring()) copy_to_host(context.exec, &sum, on_device, 1);
  }
  return sum;
}

template <ReductionOp Op, class Exec, class Values, class T>
void run_reduce(Exact, Context<Exec> context, const Values& values, T* result) {
  if constexpr (!rounds<Op, T>) {
    run_reduce<Op>(Auto{}, context, values, result);  // nothing rounds, so any order is exact
  } else {
    require_strict_arithmetic<T>();
    if constexpr (!on_host<Exec>) {
      if (!context.ranks) return reduce_exactly_in_teams<T>(context, values, result, nullptr);
    }
    Accumulator<T> sum;
    together(context.ranks, 1, [&] { sum = unrounded_sum<T>(context, values); });
    if (context.measuring()) return;
    sum.carry();
    if (context.ranks) merge_host<Sum>(*context.ranks, sum.words, Accumulator<T>::word_count);
    fill("tally::reduce::exact::store", context.exec, result, 1, sum.value(context.rounding));
  }
}

}  // namespace tally::detail
