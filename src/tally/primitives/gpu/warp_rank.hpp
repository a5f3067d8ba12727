// The warp-level multisplit, which makes a radix sort stable: lanes find the others with their digit by one vote for
// each of its bits, and take consecutive places from the warp's counter for that digit.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>

#include "tally/backend/votes.hpp"
#include "tally/core/context.hpp"

namespace tally::detail {

/// This lane's place. The digit has `bits` bits, at most MostBits. Only this warp may use the counters.
template <int MostBits, TeamHandle Team, class Counter>
KOKKOS_FORCEINLINE_FUNCTION Counter rank_in_warp(const Team& team, unsigned digit, Counter* counters,
                                                 int bits = MostBits) {
  using Kokkos::Experimental::popcount_builtin;
  using Mask = typename Team::Mask;
  Mask peers = ~Mask{0} >> (8 * sizeof(Mask) - Team::warp_size);
  TALLY_UNROLL
  for (int bit = 0; bit < MostBits; bit += 2) {
    if (bit >= bits) break;
    peers = backend::match_two_bits(team, peers, digit, bit);
  }
  const Counter place = counters[digit] + popcount_builtin(peers & ((Mask{1} << team.lane()) - 1));
  team.warp_barrier();
  if ((peers & ~Mask{1} << team.lane()) == 0) counters[digit] = place + 1;  // the last of the peers
  team.warp_barrier();
  return place;
}

}  // namespace tally::detail
