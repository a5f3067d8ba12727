// Updates, partitioned by their bins.
#pragma once

#include "tally/primitives/gpu/tile_multisplit.hpp"
#include "tally/scatter/gpu/bin_cache.hpp"
#include "tally/scatter/update.hpp"

namespace tally::detail {

/// Deals the bins to the buckets, a *granule* of neighbours at a time, so that a busy range of bins is spread over
/// many buckets. Each round of the deal starts at a hashed bucket, so that no stride falls in only a few.
struct BucketMap {
  int log2_buckets, log2_granule;
  Position slots;  ///< a bucket numbers its own bins from 0 to below this

  /// The fewest buckets, within these bounds, that have at most `room` slots each.
  static int log2_fitting(Size bins, Size room, int least, int most) {
    while (least < most && BucketMap(bins, least).slots > room) ++least;
    return std::min(least, most);
  }

  BucketMap(Size bins, int log2_count) : log2_buckets(log2_count) {
    constexpr int least_granule = 3, most_granule = 7;  // from a sector to a few cache lines
    constexpr int log2_rounds = 5;                      // enough to even out the last round
    log2_granule = std::clamp(floor_log2(bins) - log2_buckets - log2_rounds, least_granule, most_granule);
    slots = static_cast<Position>(divide_up(bins, Size{1} << (log2_buckets + log2_granule)) << log2_granule);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int buckets() const { return 1 << log2_buckets; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int bucket(Position bin) const {
    const Position granule = bin >> log2_granule;
    return static_cast<int>((granule + first_bucket(granule >> log2_buckets)) & (buckets() - 1));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position slot(Position bin) const {
    return (bin >> log2_buckets & ~in_granule()) | (bin & in_granule());
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position bin(int bucket, Position slot) const {
    const Position granule = (bucket - first_bucket(slot >> log2_granule)) & (buckets() - 1);
    return (slot & ~in_granule()) << log2_buckets | granule << log2_granule | (slot & in_granule());
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position in_granule() const { return (Position{1} << log2_granule) - 1; }
  KOKKOS_FORCEINLINE_FUNCTION static Position first_bucket(Position round) { return round * golden_ratio >> 16; }
};

/// Returns whether the slot holds `key` now.
template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION bool claim(const Team& team, Key* slot, Key key) {
  const Key held = claim_slot(team, slot, key);
  return held == key || held == no_key;
}

/// Which of `auto`'s launches takes the updates (../route.hpp).
enum class Route : Position { partition, cached, atomic, in_order };

/// Counters in global memory. A launch before the first that uses them sets them.
struct PartitionCounters {
  Position tiles = 0;    ///< that teams have taken
  Position buckets = 0;  ///< that teams have taken, after one each
  Route route = Route::partition;
};

template <class T>
struct SplitUpdates {
  /// Updates that a thread splits at a time, or reads at a time: as many as fit its registers.
  static constexpr int split_items = sizeof(T) == 4 ? 16 : 12, read_items = sizeof(T) == 4 ? 10 : 4;
  /// With more, the pieces of a bucket would average under two updates.
  static constexpr int buckets_per_thread = 8;

  BucketMap map;
  SplitTiles<Update<T>> tiles = {};
  PartitionCounters* counters = nullptr;
  int teams = 0;  ///< the most that split

  /// Two smaller teams that split share a multiprocessor if the buckets are few, so that one loads while the other
  /// sorts.
  SplitUpdates(const BucketMap& bucket_map, const backend::Limits& limits, int team_size)
      : map(bucket_map), tiles{nullptr, nullptr, team_size * split_items, map.buckets()} {
    const bool halved = team_size > limits.warp_size && team_size >= 2 * map.buckets();
    teams = limits.processors * (halved ? 2 : 1);
    tiles.tile /= halved ? 2 : 1;
  }

  /// Each team may end on a part of a tile.
  [[nodiscard]] Size tiles_for(Size updates) const { return updates / tiles.tile + teams_for(updates); }
  [[nodiscard]] int teams_for(Size updates) const {
    return static_cast<int>(std::min<Size>(teams, divide_up(2 * updates, tiles.tile)));
  }

  [[nodiscard]] Size tile_bytes() const {
    return tiles.tile * sizeof(Update<T>) + tiles.offsets_per_tile() * sizeof(*tiles.offsets);
  }

  void reserve(Arena& arena, Size tile_count) {
    tiles.records = arena.take<Update<T>>(tile_count * tiles.tile);
    tiles.offsets = arena.take<std::uint16_t>(tile_count * tiles.offsets_per_tile());
  }

  /// Calls body(bucket) for buckets as long as there are any, so that teams with light ones take more. The body must
  /// hold a barrier. `next` is a word of scratch.
  template <TeamHandle Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_buckets(const Team& team, Position* next, const Body& body) const {
    for (int bucket = team.league_rank(); bucket < map.buckets();) {
      const bool asks = team.rank() == 0 && map.buckets() > team.league_size();
      const Position taken = asks ? Kokkos::atomic_fetch_add(&counters->buckets, 1U) : 0;
      body(bucket);
      if (team.rank() == 0) *next = taken;
      team.barrier();
      bucket = team.league_size() + static_cast<int>(*next);
    }
  }
};

}  // namespace tally::detail
