// Carries the total of a run of equal bins from lane to lane, where each lane holds N consecutive updates.
#pragma once

#include "tally/primitives/indices.hpp"
#include "tally/primitives/warp.hpp"

namespace tally::detail {

/// The total of the updates that come before this lane's first, in the same run, by a segmented scan. The last of the
/// bins is that of the next lane's first update. `carry` is the total that reaches the warp's first.
template <TeamHandle Team, class Total, class Terms, int N>
KOKKOS_FORCEINLINE_FUNCTION Total carried_in(const Team& team, const Position (&bins)[N + 1], const Terms (&terms)[N],
                                             const Total& carry) {
  const int lane = team.lane();
  if constexpr (Team::warp_size > 1) {
    if (team.any(bins[N - 1] == bins[N])) {
      Total passed = lane == 0 ? carry : Total::identity();
      bool passes_through = lane > 0;
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        passed.add(terms[j]);
        if (bins[j] != bins[j + 1]) passed = Total::identity(), passes_through = false;
      }
      const int reach = lanes_since_head(team, team.ballot(!passes_through));
      if (team.any(reach > 0)) warp_inclusive_scan(team, passed, [](Total& a, const Total& b) { a.merge(b); }, reach);
      passed = team.shuffle(passed, lane - 1);
      return lane == 0 ? carry : passed;
    }
  }
  return lane == 0 ? carry : Total::identity();
}

}  // namespace tally::detail
