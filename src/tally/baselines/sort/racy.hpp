// The odd-even sort as it is often first written, and WRONG: one kernel, a thread to each pair of keys, and
// no barrier between the rounds. Neighbours drift into different rounds and exchange the same key at once,
// so that one key is written twice and another is lost. odd_even.hpp is the cure.
//
// Wins: never. It runs only when named, to show the fault.
// Extra memory: none.
#pragma once

#include "tally/sort/ranges.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail {
namespace sorting {

template <class I>
struct RacyRounds {
  /// A thread leaves after this many rounds with nothing to exchange; a host would otherwise take minutes.
  static constexpr int patience = 1024;
  Records<I> records;

  KOKKOS_FUNCTION void operator()(Size pair) const {
    int idle = 0;
    for (Size round = 0; round < records.size && idle < patience; ++round, ++idle) {
      const Size i = 2 * pair + round % 2;
      if (i + 1 >= records.size) continue;
      // Each access is atomic, so that the compiler keeps it. That does not make the exchange atomic.
      auto* const left = &records.keys[i * records.key_stride].bits;
      auto* const right = &records.keys[(i + 1) * records.key_stride].bits;
      const auto a = Kokkos::atomic_load(left), b = Kokkos::atomic_load(right);
      if (records.order.encode(b) < records.order.encode(a)) {
        Kokkos::atomic_store(left, b);
        Kokkos::atomic_store(right, a);
        idle = 0;
      }
      // Every thread of every team would have to wait for all the others here.
    }
  }
};

}  // namespace sorting

template <class Exec, class I>
void run_sort(Racy, [[maybe_unused]] Context<Exec> context, [[maybe_unused]] const sorting::Records<I>& records) {
  if constexpr (I::has_payload) {
    fail<Unsupported>("racy shows its fault on keys alone, without a payload");
  } else if (!context.measuring()) {
    Kokkos::parallel_for("tally::sort::racy", Range<Exec>(context.exec, 0, records.size / 2),
                         sorting::RacyRounds<I>{records});
  }
}

template <class Exec, class I>
void run_sort(Racy, Context<Exec>, const sorting::Records<I>&, const sorting::Ranges&) {
  fail<Unsupported>("racy shows its fault on one whole array, without segments");
}

}  // namespace tally::detail
