// A team's stratified sample of its updates, from which it chooses how to use its cache.
#pragma once

#include "tally/primitives/team.hpp"
#include "tally/scatter/gpu/bin_cache.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

struct KeySample {
  static constexpr int items = 1024;  // one for each thread of a full team

  Key lowest = no_key, highest = 0;
  std::uint32_t updates = 0;  ///< of the sampled items, and in range
  std::uint32_t repeats = 0;  ///< sampled items whose last update has the same key as the next item's

  /// With fewer repeats than a quarter, aggregation costs more than it saves.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_runs() const { return repeats > items / 4; }
  /// Without runs, repeats are chance collisions. One item in 200 is more than evenly used bins would give.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_collisions() const { return repeats > items / 200; }
};

/// Takes one item from each of many equal strata, at a pseudo-random place so that it follows no period in the data.
/// Every thread gets the result. It overwrites the cache's scratch, so no window or table may be open.
template <TeamHandle Team, UpdateSource Source, UpdateTarget Target>
KOKKOS_FORCEINLINE_FUNCTION KeySample sample_keys(const Team& team, const Source& source, const Target& target,
                                                  Interval items) {
  constexpr int header_bytes = CacheLayout<typename Target::Word>::header_bytes;
  KeySample sample;
  for (int s = team.rank(); s < KeySample::items; s += team.size()) {
    // The stratum and the place in it, as a number with 16 fractional bits.
    const Size i = items.begin + ((Size{s} << 16 | (s * golden_ratio >> 16)) * items.size() >> 16) / KeySample::items;
    Key last = no_key, neighbour = no_key;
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
  const auto merge = [](KeySample& a, const KeySample& b) {
    a = {Kokkos::min(a.lowest, b.lowest), Kokkos::max(a.highest, b.highest), a.updates + b.updates,
         a.repeats + b.repeats};
  };
  static_assert(sizeof(KeySample) <= header_bytes);
  team_reduce(team, sample, merge, header_bytes);
  if (team.rank() == 0) *team.template scratch<KeySample>() = sample;
  team.barrier();
  sample = *team.template scratch<KeySample>();
  team.barrier();
  return sample;
}

}  // namespace tally::detail
