// racy: a plain `+=` from every thread. It is wrong: two threads read the same old value, and the later
// write wipes out the earlier. It exists to show that. No extra memory.
#pragma once

#include "tally/core/operations.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <class Op, class T>
struct RacyUpdates {
  Array<T> out;

  template <class Visit>
  KOKKOS_FUNCTION void operator()(const Visit& visit) const {
    auto sink = [&](Size bin, int c, T value) {
      if (!out.has_row(bin)) return;
      volatile T& place = out(bin, c);  // so that the compiler keeps each read and write
      place = Op::template combine<T>(place, value);
    };
    visit(sink);
  }
};

template <class Op, class Exec, class Source, class T>
void run_scatter(Racy, Context<Exec> context, const Source& source, Array<T> out) {
  for_updates("tally::scatter::racy", context.exec, source, RacyUpdates<Op, T>{out});
}

}  // namespace tally::detail
