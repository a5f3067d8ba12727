// racy: a plain `+=` from every thread. It is wrong: two threads read the same old value, and the later
// write wipes out the earlier. It exists to show that. No extra memory.
#pragma once

#include "tally/core/operations.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <ReductionOp Op, class T>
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

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Racy, Context<Exec> context, const Source& source, Array<T> out) {
  if (context.measuring()) return;
  if constexpr (on_host<Exec>) {
    // Threads take turns at short chunks, as a GPU's warps do. With a long share each they would seldom collide.
    constexpr Size chunk = 64;
    const int threads = context.exec.concurrency();
    run_tasks("tally::scatter::racy", context.exec, threads, [&](int thread) {
      RacyUpdates<Op, T>{out}([&](auto& sink) {
        for (Size first = thread * chunk; first < source.size(); first += threads * chunk) {
          source.visit(Interval{first, std::min(first + chunk, source.size())}, sink);
        }
      });
    });
  } else {
    for_updates("tally::scatter::racy", context, source, RacyUpdates<Op, T>{out});
  }
}

}  // namespace tally::detail
