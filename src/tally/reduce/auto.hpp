// auto: the tuned path: wide loads on a GPU and SIMD on a host. Both add short runs in the values' type and the rest
// in double, in a fixed order. Extra memory: 8 bytes for each team.
#pragma once

#include "tally/reduce/gpu/two_pass.hpp"
#include "tally/reduce/host/simd.hpp"

namespace tally::detail {

/// `values` is an Array or an AnyArray.
template <ReductionOp Op, class Exec, class Values, class T>
void run_reduce(Auto, Context<Exec> context, const Values& values, T* result) {
  if constexpr (on_host<Exec>) {
    reduce_on_host<Op>(context, values, result);
  } else {
    visit_stored(values, [&](const auto& stored) { reduce_in_teams<Op>(context, stored, result); });
  }
}

}  // namespace tally::detail
