// Reduce and scan across the lanes of a warp, by shuffles. Every lane of the warp must make a call together.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>

#include "tally/backend/config.hpp"
#include "tally/core/context.hpp"

namespace tally::detail {

/// A warp and a team of one thread, for running their code without any communication.
struct SingleLane {
  static constexpr int warp_size = 1;
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lane() const { return 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rank() const { return 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool any(bool vote) const { return vote; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) const { return vote; }
  template <class V>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V shuffle(V value, int) const {
    return value;
  }
};

/// An aligned group of lanes, CUB's logical warp. All groups make their calls together, and votes span them all.
template <TeamHandle Team, int Lanes>
struct SubWarp {
  static constexpr int warp_size = Lanes;
  Team team;
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lane() const { return team.lane() % Lanes; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool any(bool vote) const { return team.any(vote); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) const { return team.all(vote); }
  template <class V>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V shuffle(V value, int source) const {
    return team.shuffle(value, team.lane() - lane() + (source & (Lanes - 1)));
  }
};

/// Who needs the result of a reduction.
enum class ResultIn { every_lane, first_lane };

/// A tree reduction by merge(V&, V). For every lane it is a butterfly, over each aligned group of `lanes`, which is a
/// power of two. For the first lane it shuffles down, over the first `lanes`, which may be any number.
template <ResultIn Where = ResultIn::every_lane, WarpHandle Warp, class V, class Merge>
KOKKOS_FORCEINLINE_FUNCTION void warp_reduce(const Warp& warp, V& value, const Merge& merge,
                                             int lanes = Warp::warp_size) {
  constexpr bool butterfly = Where == ResultIn::every_lane;
  TALLY_UNROLL
  for (int step = Warp::warp_size / 2; step > 0; step /= 2) {
    if (butterfly && step >= lanes) continue;
    const V other = warp.shuffle(value, butterfly ? warp.lane() ^ step : warp.lane() + step);
    if (butterfly || (warp.lane() < step && warp.lane() + step < lanes)) merge(value, other);
  }
}

/// How many lanes before this one are in its segment, where `heads` has a bit for each segment's first lane.
template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION int lanes_since_head(const Team& team, typename Team::Mask heads) {
  return Kokkos::Experimental::countl_zero_builtin(
      static_cast<typename Team::Mask>(heads << (8 * sizeof heads - 1 - team.lane())));
}

/// A Kogge-Stone segmented scan by a commutative merge(V&, V): each lane takes in the `reach` lanes before it, which
/// are those of its own segment.
template <WarpHandle Warp, class V, class Merge>
KOKKOS_FORCEINLINE_FUNCTION void warp_inclusive_scan(const Warp& warp, V& value, const Merge& merge, int reach) {
  TALLY_UNROLL
  for (int step = 1; step < Warp::warp_size; step *= 2) {
    const V before = warp.shuffle(value, warp.lane() - step);
    if (step <= reach) merge(value, before);
  }
}

/// The same with the whole warp as one segment.
template <WarpHandle Warp, class V, class Merge>
KOKKOS_FORCEINLINE_FUNCTION void warp_inclusive_scan(const Warp& warp, V& value, const Merge& merge) {
  warp_inclusive_scan(warp, value, merge, warp.lane());
}

}  // namespace tally::detail
