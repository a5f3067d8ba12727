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
  if constexpr (on_host<Exec>) {
    // Threads take turns at short stretches, as a GPU's warps do. With a long share each they would seldom meet.
    constexpr Size stretch = 64;
    const int threads = context.exec.concurrency();
    run_tasks("tally::scatter::racy", context.exec, threads, [&](int thread) {
      RacyUpdates<Op, T>{out}([&](auto& sink) {
        for (Size first = thread * stretch; first < source.size(); first += threads * stretch) {
          source.visit(Interval{first, std::min(first + stretch, source.size())}, sink);
        }
      });
    });
  } else {
    for_updates("tally::scatter::racy", context.exec, source, RacyUpdates<Op, T>{out});
  }
}

}  // namespace tally::detail
