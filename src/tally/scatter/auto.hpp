// auto: chooses among the tuned paths, within the memory cap. A functor may be called twice for an item.
#pragma once

#include "tally/scatter/gpu/auto.hpp"
#include "tally/scatter/host/auto.hpp"

namespace tally::detail {

/// Returns the name of the strategy that ran.
template <class Exec, UpdateSource Source, UpdateTarget Target>
[[gnu::noinline]] std::string_view scatter_best(const Context<Exec>& context, const Source& source,
                                                const Target& target) {
  if constexpr (on_host<Exec>) {
    return scatter_best_on_host(context, source, target);
  } else {
    return scatter_best_on_gpu(context, source, target);
  }
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Auto, Context<Exec> context, const Source& source, Array<T> out) {
  context.report->strategy = scatter_best(context, source, PlainTarget<Op, T>{out});
}

}  // namespace tally::detail
