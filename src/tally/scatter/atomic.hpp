// atomic: one Kokkos atomic for each update. It is hard to beat on a GPU at low contention, and hundreds of times
// slower at high contention. No extra memory. A functor is called once for each item.
#pragma once

#include "tally/scatter/sources.hpp"
#include "tally/scatter/targets.hpp"

namespace tally::detail {

template <UpdateTarget Target>
struct AtomicUpdates {
  Target target;

  template <class Visit>
  KOKKOS_FUNCTION void operator()(const Visit& visit) const {
    auto sink = [&](Size bin, int c, auto value) {
      place_update(target, bin, c, value, [&](Size offset, typename Target::Word word) {
        update_atomically<typename Target::Op>(target.out.data + offset, word);
      });
    };
    visit(sink);
  }
};

template <class Exec, UpdateSource Source, UpdateTarget Target>
void scatter_atomically(const Context<Exec>& context, const Source& source, const Target& target) {
  for_updates("tally::scatter::atomic", context, source, AtomicUpdates<Target>{target});
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Atomic, Context<Exec> context, const Source& source, Array<T> out) {
  scatter_atomically(context, source, PlainTarget<Op, T>{out});
}

}  // namespace tally::detail
