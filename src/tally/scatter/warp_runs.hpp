// Combining a run of equal bins across the lanes of a warp.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>

#include "tally/backend/config.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

/// The whole warp builds this, each lane from its first and last bin and whether all its bins are equal.
template <class Team>
struct WarpRuns {
  using Mask = typename Team::Mask;
  bool worthwhile = false;  ///< the same in every lane; if false, the rest is too
  bool continues = false;   ///< this lane's first run began in the lane before
  bool goes_on = false;     ///< its last run goes on in the lane after
  int reach = 0;            ///< the lanes before this one that its last run covers

  template <class Bin>
  KOKKOS_FORCEINLINE_FUNCTION WarpRuns(const Team& team, Bin first, Bin last, bool all_equal) {
    if constexpr (Team::warp_size > 1) {
      const int lane = team.lane();
      const bool joined = (team.shuffle(last, lane - 1) == first) && lane > 0;
      const Mask joins = team.ballot(joined);
      // A scan costs about as much as the atomics of a third of the lanes; chance neighbours do not pay for it.
      worthwhile = Kokkos::Experimental::popcount_builtin(joins) > Team::warp_size / 3;
      if (!worthwhile) return;
      continues = joined;
      goes_on = ((joins >> lane) & 2) != 0;
      const Mask starts = team.ballot(!(joined && all_equal));
      reach = Kokkos::Experimental::countl_zero_builtin(static_cast<Mask>(starts << (Team::warp_size - 1 - lane)));
    }
  }

  /// Given each lane's total for its last run, that run's total up to and including this lane.
  template <class Op, class Word>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word scan(const Team& team, Word total) const {
    TALLY_UNROLL
    for (int step = 1; step < Team::warp_size; step *= 2) {
      const Word before = team.shuffle(total, team.lane() - step);
      if (step <= reach) update<Op>(total, before);
    }
    return total;
  }
};

}  // namespace tally::detail
