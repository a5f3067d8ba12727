// Warp-aggregated atomics among whichever lanes are active: those that update one address combine their values in
// registers, and one of them goes to memory.
//
// That pays only where many lanes meet, so a cheap probe comes first. After it, the lanes are matched into groups, each
// of which is reduced as a binary tree by pointer jumping. Invariant: a value is combined into exactly one lower lane
// of its group, or its lane is the group's lowest.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/active_lanes.hpp"

namespace tally::compat::detail {

/// Whether more than half of the active lanes have the address of the last lane or of the middle one. Up to about eight
/// atomics on one address cost a warp no more than one.
template <class Lanes>
KOKKOS_FORCEINLINE_FUNCTION bool lanes_meet(const Lanes& lanes, const void* address) {
  using Kokkos::Experimental::countl_zero_builtin, Kokkos::Experimental::popcount_builtin;
  using Mask = typename Lanes::Mask;
  const auto key = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(address));
  const auto as_last_of = [&](Mask some) {
    return lanes.shuffle(key, 8 * static_cast<int>(sizeof(Mask)) - 1 - countl_zero_builtin(some)) == key;
  };
  const Mask active = lanes.mask(), lower = active & ((Mask{1} << lanes.size() / 2) - 1);
  const bool as_last = as_last_of(active), as_middle = as_last_of(lower != 0 ? lower : active);
  constexpr int least = 4;  // so few lanes are not worth a call
  return popcount_builtin(lanes.ballot(as_last || as_middle)) > Kokkos::max(popcount_builtin(active) / 2, +least);
}

template <class T>
struct Aggregated {
  T value;
  bool leads;  ///< whether this lane must apply the value, which then includes those of the lanes that need not
};

template <class Lanes, class T, class Combine>
KOKKOS_FORCEINLINE_FUNCTION Aggregated<T> aggregate(const Lanes& lanes, const void* address, T value,
                                                    const Combine& combine) {
  using Kokkos::Experimental::countr_zero_builtin, Kokkos::Experimental::popcount_builtin;
  using Mask = typename Lanes::Mask;
  const int lane = lanes.lane();
  const Mask self = Mask{1} << lane, group = lanes.match(reinterpret_cast<std::uintptr_t>(address));
  const Mask after = group & ~(self | (self - 1));
  const int rank = popcount_builtin(static_cast<Mask>(group & (self - 1))), size = popcount_builtin(group);
  int next = after != 0 ? countr_zero_builtin(after) : lane;
  for (int step = 1; lanes.ballot(step < size) != 0; step *= 2) {
    const T other = lanes.shuffle(value, next);
    next = lanes.shuffle(next, next);
    if ((rank & (2 * step - 1)) == 0 && rank + step < size) combine(value, other);
  }
  return {value, rank == 0};
}

/// Keeps the user's loops over updates small enough to unroll.
template <class Lanes, class T, class Combine>
TALLY_COLD KOKKOS_FUNCTION Aggregated<T> aggregate_out_of_line(const void* address, T value, Combine combine) {
  return aggregate(Lanes(), address, value, combine);
}

}  // namespace tally::compat::detail
