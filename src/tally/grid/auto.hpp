// auto: the tuned path, with no atomics: gpu/tiled.hpp on a GPU and host/blocked.hpp on a host. Extra
// memory: where the outputs are too few to keep the device busy, a copy of them in double for each team or
// thread that shares them, as far as the cap allows. A functor is called once for each point.
#pragma once

#include "tally/grid/gpu/tiled.hpp"
#include "tally/grid/host/blocked.hpp"

namespace tally::detail {

template <ReductionOp Op, class Exec, class Terms, class T>
void run_grid(Auto, const Context<Exec>& context, const Grid& grid, const Terms& terms, const Array<T>& out) {
  if constexpr (on_host<Exec>) {
    accumulate_on_host<Op>(context, grid, terms, out);
  } else {
    accumulate_in_teams<Op>(context, grid, terms, out);
  }
}

}  // namespace tally::detail
