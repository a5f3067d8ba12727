// How the tiled kernel spreads threads and teams over a grid's kept and summed axes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tally/grid/shape.hpp"

namespace tally::detail {

/// A grid-stride loop over one range: a thread starts at lane + lanes * team, and steps by stride().
struct Spread {
  int lanes = 1, teams = 1;
  [[nodiscard]] KOKKOS_FUNCTION Size stride() const { return Size{lanes} * teams; }
};

struct Mapping {
  Spread kept_inner, kept_outer, summed_inner, summed_outer;

  /// The inner extents count loads. `along_rows` says that the last axis is summed; neighbouring threads
  /// always run along the last axis. Teams that share an output each leave a partial result, and
  /// `max_parts` bounds how many.
  [[gnu::noinline]] Mapping(const Nest& kept, const Nest& summed, bool along_rows, bool stored, int team_size,
                            Size wanted_teams, Size max_parts) {
    constexpr Size in_flight = 4;   // loads that a thread should have in flight
    constexpr Size min_loads = 16;  // pay for a thread's index arithmetic and its part in the reduction
    constexpr Size full_line = 32;  // neighbouring threads that read whole cache lines
    // Memory latency hides that overhead. A functor's arithmetic does not, so its threads take as much as they can.
    const Size loads_per_thread =
        stored ? min_loads : std::max(min_loads, kept.size() * summed.size() / (wanted_teams * team_size));
    const auto floor = [](Size n) { return static_cast<Size>(std::bit_floor(std::uint64_t(std::max<Size>(n, 1)))); };
    Size left = team_size;
    const auto give = [&](Spread& spread, Size lanes) {
      spread.lanes = static_cast<int>(std::clamp<Size>(lanes, 1, left));
      left /= spread.lanes;
    };
    const Size length = summed.inner.extent;
    if (along_rows) {  // powers of two, so that shuffles can merge them
      give(summed_inner,
           floor(std::min(left, std::max(std::min(length / in_flight, full_line), length / loads_per_thread))));
    } else {
      give(summed_inner, std::min(left / std::min(kept.inner.extent, full_line), floor(length / loads_per_thread)));
    }
    give(kept_inner, kept.inner.extent);
    give(kept_outer, kept.outer_size);
    give(summed_outer, floor(std::min(left, summed.outer_size)));

    const Size inner_tiles = divide_up(kept.inner.extent, kept_inner.lanes);
    const Size outer_tiles = divide_up(kept.outer_size, kept_outer.lanes);
    const Size inner_loads = divide_up(length, summed_inner.lanes);
    const Size outer_loads = divide_up(summed.outer_size, summed_outer.lanes), loads = inner_loads * outer_loads;
    const Size parts = std::min({wanted_teams / (inner_tiles * outer_tiles), loads / loads_per_thread, max_parts});
    summed_outer.teams = static_cast<int>(std::clamp<Size>(parts, 1, outer_loads));
    summed_inner.teams = static_cast<int>(std::clamp<Size>(parts / summed_outer.teams, 1, inner_loads));

    // Where sums are short and tiles plentiful, a team takes several tiles in turn.
    constexpr Size max_teams = Size{1} << 20;  // many waves on any device, and far below the launch limits
    const Size turns =
        std::clamp<Size>(inner_tiles * outer_tiles / wanted_teams, 1, divide_up(loads_per_thread, loads));
    const Size teams = std::min(divide_up(inner_tiles * outer_tiles, turns), max_teams);
    kept_inner.teams = static_cast<int>(std::min(inner_tiles, teams));
    kept_outer.teams = static_cast<int>(std::min(outer_tiles, divide_up(teams, kept_inner.teams)));
  }

  [[nodiscard]] int parts() const { return summed_inner.teams * summed_outer.teams; }
  [[nodiscard]] int teams() const { return kept_inner.teams * kept_outer.teams * parts(); }
};

}  // namespace tally::detail
