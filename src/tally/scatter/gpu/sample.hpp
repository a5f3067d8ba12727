// A team's stratified sample of its updates, from which it chooses how to use its cache.
#pragma once

#include "tally/primitives/team.hpp"
#include "tally/scatter/gpu/bin_cache.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

struct KeySample {
  static constexpr int pairs = 8;
  static constexpr int items = 1024;  // one for each thread of a full team

  Key lowest = no_key, highest = 0;
  std::uint32_t updates = 0;     ///< of the sampled items, and in range
  std::uint16_t repeats = 0;     ///< sampled items whose last update has the same key as the next item's
  std::uint16_t collisions = 0;  ///< of a thread's last key with those of the next `pairs` lanes

  /// With fewer repeats than a quarter, aggregation costs more than it saves.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_runs() const { return repeats > items / 4; }
  /// One pair in 200 is more than evenly used bins would give.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_collisions(int team_size) const {
    return 200 * collisions > pairs * team_size;
  }
};

/// A place in one of many equal strata of the items. It is pseudo-random, so that it follows no period in the data.
KOKKOS_FORCEINLINE_FUNCTION Size sampled_item(Interval items, int stratum, int strata) {
  // The stratum and the place in it, as a number with 16 fractional bits.
  return items.begin + ((Size{stratum} << 16 | (stratum * golden_ratio >> 16)) * items.size() >> 16) / strata;
}

/// Thread 0 gets the result. It overwrites the cache's scratch, so no window or table may be open.
template <TeamHandle Team, UpdateSource Source, UpdateTarget Target>
KOKKOS_FORCEINLINE_FUNCTION KeySample sample_keys(const Team& team, const Source& source, const Target& target,
                                                  Interval items) {
  KeySample sample;
  Key last = no_key;
  TALLY_NO_UNROLL
  for (int s = team.rank(); s < KeySample::items; s += team.size()) {
    const Size i = sampled_item(items, s, KeySample::items);
    Key neighbour = last = no_key;
    auto note = [&](Size bin, int c, auto) {
      last = key_of(target, bin, c);
      if (last == no_key) return;
      sample.lowest = Kokkos::min(sample.lowest, last);
      sample.highest = Kokkos::max(sample.highest, last);
      ++sample.updates;
    };
    auto note_neighbour = [&](Size bin, int c, auto) { neighbour = key_of(target, bin, c); };
    source.visit(i, note);
    source.visit(Kokkos::min(i + 1, items.end - 1), note_neighbour);
    sample.repeats += last == neighbour && last != no_key ? 1 : 0;
  }
  for (int k = 1; k <= KeySample::pairs; ++k)
    sample.collisions += team.shuffle(last, team.lane() + k) == last && last != no_key ? 1 : 0;
  const auto merge = [](KeySample& a, const KeySample& b) {
    a = {Kokkos::min(a.lowest, b.lowest), Kokkos::max(a.highest, b.highest), a.updates + b.updates,
         static_cast<std::uint16_t>(a.repeats + b.repeats), static_cast<std::uint16_t>(a.collisions + b.collisions)};
  };
  team_reduce(team, sample, merge, cache_header_bytes);
  return sample;
}

}  // namespace tally::detail
