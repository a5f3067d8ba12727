// atomic: one Kokkos atomic for each update. Hard to beat on a GPU when updates rarely meet, and hundreds
// of times slower when they do. No extra memory. A functor is called once for each item.
#pragma once

#include "tally/scatter/sources.hpp"
#include "tally/scatter/targets.hpp"

namespace tally::detail {

template <class Target>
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

template <class Exec, class Source, class Target>
void scatter_atomically(const Context<Exec>& context, const Source& source, const Target& target) {
  for_updates("tally::scatter::atomic", context.exec, source, AtomicUpdates<Target>{target});
}

template <class Op, class Exec, class Source, class T>
void run_scatter(Atomic, Context<Exec> context, const Source& source, Array<T> out) {
  scatter_atomically(context, source, PlainTarget<Op, T>{out});
}

}  // namespace tally::detail
