// Write combining across a thread's consecutive updates. A GPU's atomics cost by the memory sector, and each
// instruction has only one address from each lane. So an access holds one update back until the next comes, and
// neighbouring lanes then swap, which puts both updates of a thread into one instruction.
//
// Invariant: every update is held by exactly one lane until it is applied, and an access applies its own when it ends.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>

#include "tally/backend/global_atomics.hpp"
#include "tally/compat/gpu/aggregate.hpp"

namespace tally::compat::detail {

/// There is none where the address is null.
template <class T>
struct Update {
  T* address = nullptr;
  T value = {};
};

/// Neighbouring lanes swap, if both are active. Afterwards both first updates are those of the even lane, and both
/// second ones those of the odd one.
template <class Lanes, class T>
KOKKOS_FORCEINLINE_FUNCTION void transpose(const Lanes& lanes, Update<T>& first, Update<T>& second) {
  const int lane = lanes.lane(), partner = (lanes.mask() >> (lane ^ 1) & 1) != 0 ? lane ^ 1 : lane;
  const bool odd = lane % 2 == 1;
  const Update<T> received{lanes.shuffle(odd ? first.address : second.address, partner),
                           lanes.shuffle(odd ? first.value : second.value, partner)};
  first = odd ? received : first;
  second = odd ? second : received;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void apply(const Update<T>& update) {
  if (update.address != nullptr) backend::global_add(update.address, update.value);
}

/// What an access remembers between its updates.
template <class T>
struct History {
  Update<T> held;
  int skips = 0;  ///< the updates to go until it probes again whether its lanes meet
};

/// Takes the next update. It is paired with the held one where those are neighbours in most lanes, and is else held in
/// its place. Out of line, so that the user's loops over updates stay small enough to unroll. It only adds:
/// a function that may wait for an atomic lets the lanes of a divergent caller drift apart.
template <class Lanes, class Math, class T>
TALLY_COLD KOKKOS_FUNCTION History<T> hold_or_apply(History<T> history, Update<T> next) {
  using Kokkos::Experimental::popcount_builtin;
  constexpr int most_skips = 31;  // the probes then cost little, and a long loop still sees its indices change
  const Lanes lanes;
  Update<T>& held = history.held;
  if (lanes.ballot(--history.skips < 0) != 0) {
    if (lanes_meet(lanes, next.address)) {
      const Aggregated<T> mine = aggregate(lanes, next.address, next.value, Math{});
      if (mine.leads) backend::global_add(next.address, mine.value);
      return {held, 0};
    }
    history.skips = most_skips;
  }
  const bool follows = held.address != nullptr && held.address + 1 == next.address;
  if (2 * popcount_builtin(lanes.ballot(follows)) > popcount_builtin(lanes.mask())) {
    transpose(lanes, held, next);
    apply(held);
    held = next;
    next = {};
  }
  apply(held);
  return {next, history.skips};
}

}  // namespace tally::compat::detail
