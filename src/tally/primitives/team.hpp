// Reduce and scan across a team: within each warp by shuffles, then between warps through scratch. Every thread of
// the team must make a call together, and a barrier must pass before the scratch is used again.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/backend/unroll.hpp"
#include "tally/primitives/warp.hpp"

namespace tally::detail {

/// Leaves the reduction by merge(V&, V) in thread 0. It uses one V of scratch for each warp, from `byte_offset` on.
template <TeamHandle Team, class V, class Merge>
KOKKOS_FORCEINLINE_FUNCTION void team_reduce(const Team& team, V& value, const Merge& merge, int byte_offset = 0) {
  warp_reduce<ResultIn::first_lane>(team, value, merge);
  const int warps = team.size() / Team::warp_size;
  V* of_warp = team.template scratch<V>(byte_offset);
  if (team.lane() == 0) of_warp[team.rank() / Team::warp_size] = value;
  team.barrier();
  if (team.rank() >= Team::warp_size) return;
  if (team.lane() < warps) value = of_warp[team.lane()];
  TALLY_NO_UNROLL
  for (int warp = team.lane() + Team::warp_size; warp < warps; warp += Team::warp_size) merge(value, of_warp[warp]);
  warp_reduce<ResultIn::first_lane>(team, value, merge, warps);
}

/// The sum of the integers of all lower ranks. `warp_totals` is scratch, with one T for each warp. Where `total` is
/// set, every thread gets the team's sum there.
template <TeamHandle Team, class T>
KOKKOS_FORCEINLINE_FUNCTION T team_exclusive_sum(const Team& team, T value, T* warp_totals, T* total = nullptr) {
  T sum = value;
  warp_inclusive_scan(team, sum, [](T& a, T b) { a += b; });
  const int warp = team.rank() / Team::warp_size;
  if (team.lane() == Team::warp_size - 1) warp_totals[warp] = sum;
  team.barrier();
  for (int lower = 0; lower < warp; ++lower) sum += warp_totals[lower];
  if (total) {
    *total = 0;
    for (int other = 0; other < team.size() / Team::warp_size; ++other) *total += warp_totals[other];
  }
  return sum - value;
}

/// Every thread gets the reduction by merge(T&, T), for which 0 must be neutral. `of_warp` is scratch, with one T for
/// each warp, and is free again on return.
template <TeamHandle Team, class T, class Merge>
KOKKOS_FORCEINLINE_FUNCTION T team_all_reduce(const Team& team, T value, T* of_warp, const Merge& merge) {
  warp_reduce(team, value, merge);
  if (team.lane() == 0) of_warp[team.rank() / Team::warp_size] = value;
  team.barrier();
  value = 0;
  TALLY_NO_UNROLL
  for (int warp = team.lane(); warp < team.size() / Team::warp_size; warp += Team::warp_size)
    merge(value, of_warp[warp]);
  team.barrier();
  warp_reduce(team, value, merge);
  return value;
}

template <TeamHandle Team, class T>
KOKKOS_FORCEINLINE_FUNCTION T team_sum(const Team& team, std::type_identity_t<T> value, T* of_warp) {
  return team_all_reduce(team, value, of_warp, [](T& a, T b) { a += b; });
}

}  // namespace tally::detail
