// The bins that a sample finds often. One of them would overload its bucket, so the teams that split the updates
// combine its terms in scratch instead.
#pragma once

#include "tally/scatter/gpu/partition/buckets.hpp"
#include "tally/scatter/gpu/sample.hpp"

namespace tally::detail {

/// A hash table of bins, with two neighbouring slots for each and no eviction.
struct HotBins {
  static constexpr int sampled = 8;  ///< the most consecutive items for each thread: a sector of indices

  /// A team with a small share can afford only a small sample, and loses little by a bin that it misses.
  KOKKOS_FUNCTION static int sampled_for(Size share, int team_size) {
    constexpr Size updates_per_sample = 32;
    return 1 << floor_log2(Kokkos::min<Size>(share / team_size / updates_per_sample, sampled));
  }

  KOKKOS_FUNCTION static int work_words(int team_size) { return (4 * sampled + 1) * team_size; }

  Position* bins;  ///< no_position in a free slot
  int slots;       ///< a power of two, and at least 2

  /// The bin's slot, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int find(Position bin) const {
    const int first = first_slot(bin);
    Position held[2];
    backend::load_vector(held, bins + first);
    return held[0] == bin ? first : held[1] == bin ? first + 1 : -1;
  }

  /// The whole team calls this, and its size is a power of two. Both the table and `work` are in scratch. The
  /// latter counts the sample's bins, at a load factor of one half. Returns whether any bin is hot enough to pay for
  /// looking up every update.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION bool build(const Team& team, const AnyIndices& indices, Interval items, int taken,
                                         Position* work) const {
    const Position least_hot = Kokkos::max(taken + 1, 4);  // more than one thread can find in a run
    constexpr Position least_kept = 3, ratio = 4, most_kept = least_kept * ratio * ratio * ratio;
    const int places = 2 * taken * team.size();
    Position *const seen = work, *const counts = work + places;
    Position positions[sampled], found[sampled];
    const Size first = sampled_item(items, team.rank(), team.size());
    const Size end = Kokkos::min(items.end, first + Kokkos::clamp<Size>(items.size() / team.size(), 1, taken));
    TALLY_UNROLL
    for (int k = 0; k < sampled; ++k) positions[k] = first + k < end ? static_cast<Position>(first + k) : no_position;
    indices.load(found, positions);
    for (int i = team.rank(); i < places; i += team.size()) seen[i] = no_position, counts[i] = 0;
    for (int i = team.rank(); i < slots; i += team.size()) bins[i] = no_position;
    team.barrier();

    bool hot = false;
    TALLY_UNROLL
    for (const Position bin : found) {
      if (bin >= indices.bins) continue;
      Position place = (bin * golden_ratio >> 16) & (places - 1);
      while (!claim(team, seen + place, bin)) place = (place + 1) & (places - 1);
      hot |= team.fetch_add(counts + place, 1) + 1 == least_hot;
    }
    if (team_sum(team, hot ? 1 : 0, counts + places) == 0) return false;

    for (Position least = most_kept; least >= least_kept; least /= ratio) {  // the hottest choose first
      for (int i = team.rank(); i < places; i += team.size()) {
        if (counts[i] < least) continue;
        counts[i] = 0;
        Position* const slot = bins + first_slot(seen[i]);
        if (!claim(team, slot, seen[i])) claim(team, slot + 1, seen[i]);
      }
      team.barrier();
    }
    return true;
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_slot(Position bin) const {
    return static_cast<int>(bin * golden_ratio >> 20) & (slots - 2);
  }
};

}  // namespace tally::detail
