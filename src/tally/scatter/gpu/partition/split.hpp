// The first half of a partitioned scatter. Each persistent team takes a contiguous share of the
// updates, combines those of hot bins in scratch, and splits the others into buckets, a tile at a time.
#pragma once

#include <bit>

#include "tally/scatter/gpu/partition/hot_bins.hpp"

namespace tally::detail {

/// Of scratch, for each thread of a team: a slot for a hot bin has twice this many bytes for its replicas.
inline constexpr int hot_bytes_per_thread = 32;

KOKKOS_INLINE_FUNCTION int hot_slots(int team_size) { return Kokkos::max(team_size / 2, 2); }

/// The totals of hot bins, in a team's scratch.
struct HotScratch {
  static constexpr int slot_bytes = 2 * hot_bytes_per_thread;
  HotBins table;
  int* exponents;     ///< one for each slot, if the totals are in fixed point
  std::byte* totals;  ///< slot_bytes for each slot

  KOKKOS_FUNCTION static int bytes(int team_size) { return hot_slots(team_size) * (slot_bytes + 8); }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION HotScratch(const Team& team, int byte_offset)
      : table{team.template scratch<Position>(byte_offset + hot_slots(team.size()) * slot_bytes),
              hot_slots(team.size())},
        exponents(reinterpret_cast<int*>(table.bins + table.slots)),
        totals(team.template scratch<std::byte>(byte_offset)) {}
};

/// A Combiner has skips(team), for where the updates have taken another route; open(team, hot, indices, items), which
/// fills the table and returns whether it is of use; add(team, hot, slot, term); and close(team, hot).
/// Where no bin is hot, bypass(updates) may take some out of a thread's tile.
template <class T, class Combiner>
struct SplitKernel {
  static constexpr int items = SplitUpdates<T>::split_items;
  static constexpr int share_multiple = 32;  ///< so that loads are whole cache lines

  AnyIndices indices;
  Array<const T> values;
  SplitUpdates<T> partition;
  Combiner combiner;

  [[nodiscard]] KOKKOS_FUNCTION int hot_offset(int team_size, int warp_size) const {
    return Kokkos::max(partition.tiles.scratch_bytes(team_size / warp_size),
                       static_cast<int>(round_up(HotBins::work_words(team_size) * sizeof(Position), 16)));
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int tile = partition.tiles.tile;
    const Interval own = share(indices.count, team.league_rank(), team.league_size(), share_multiple);
    if (combiner.skips(team) || own.size() == 0) return;
    auto* const work = team.template scratch<Position>();
    if (team.rank() == 0)
      *work = Kokkos::atomic_fetch_add(&partition.counters->tiles, static_cast<Position>(divide_up(own.size(), tile)));
    team.barrier();
    Position number = *work;
    team.barrier();
    const HotScratch hot(team, hot_offset(team.size(), Team::warp_size));
    const bool some_hot = combiner.open(team, hot, indices, own);

    const auto bins = static_cast<Position>(indices.bins);
    for (Size begin = own.begin; begin < own.end; begin += tile) {
      Update<T> mine[items];
      load(team, mine, {begin, Kokkos::min(begin + tile, own.end)});
      if (some_hot) {
        TALLY_UNROLL
        for (Update<T>& update : mine) {
          if (const int slot = hot.table.find(update.bin); slot >= 0 && update.bin < bins) {
            combiner.add(team, hot, slot, update.term());
            update.bin = no_position;
          }
        }
      } else {
        combiner.bypass(mine);
      }
      partition.tiles.split(team, number++, mine, [&](const Update<T>& update) {
        return update.bin < bins ? partition.map.bucket(update.bin) : -1;
      });
    }
    backend::finish_copy(team);
    team.barrier();
    if (some_hot) combiner.close(team, hot);
  }

 private:
  /// A thread takes packs of four consecutive updates. Those past the end, and those out of range, get no valid bin.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Team& team, Update<T> (&mine)[items], Interval tile) const {
    constexpr int pack = 4;
    const int left = static_cast<int>(tile.size()) - team.rank() * pack, step = team.size() * pack;
    const Size first = tile.begin + team.rank() * pack;
    const auto load_packs = [&](const auto* list, auto absent, const auto& keep) {
      TALLY_UNROLL
      for (int p = 0; p < items / pack; ++p) {
        decltype(absent) loaded[pack] = {absent, absent, absent, absent};
        if (p * step < left) backend::load_wide(loaded, list + first + p * step);
        TALLY_UNROLL
        for (int j = 0; j < pack; ++j) keep(mine[p * pack + j], loaded[j]);
      }
    };
    const auto keep_term = [](Update<T>& update, T term) { update.set_term(term); };
    if (indices.stride != 1 || values.row_stride != 1 || !backend::is_wide_aligned(indices.data) ||
        !backend::is_wide_aligned(values.data) || tile.size() % pack != 0) {
      TALLY_UNROLL
      for (int p = 0; p < items / pack; ++p) {
        Position positions[pack], bins[pack];
        TALLY_UNROLL
        for (int j = 0; j < pack; ++j) {
          const Size i = tile.begin + (p * pack + j) * team.size() + team.rank();
          positions[j] = i < tile.end ? static_cast<Position>(i) : no_position;
          mine[p * pack + j].set_term(i < tile.end ? values(i) : T{});
        }
        indices.load(bins, positions);
        TALLY_UNROLL
        for (int j = 0; j < pack; ++j) mine[p * pack + j].bin = bins[j];
      }
    } else if (indices.wide) {
      load_packs(static_cast<const std::uint64_t*>(indices.data), ~std::uint64_t{0},
                 [](Update<T>& update, std::uint64_t bin) { update.bin = bin >> 32 == 0 ? bin : no_position; });
      load_packs(values.data, T{}, keep_term);
    } else {
      load_packs(static_cast<const Position*>(indices.data), no_position,
                 [](Update<T>& update, Position bin) { update.bin = bin; });
      load_packs(values.data, T{}, keep_term);
    }
  }
};

/// The largest team, a power of two, for which the split has room.
template <class T>
int partition_team_size(const backend::Limits& limits) {
  constexpr std::size_t per_thread = SplitUpdates<T>::split_items * sizeof(Update<T>) +
                                     (SplitUpdates<T>::buckets_per_thread + 1) * sizeof(Position) +
                                     hot_bytes_per_thread + 4;
  constexpr std::size_t padding = 256;
  return static_cast<int>(
      std::bit_floor(std::min<std::size_t>(limits.team_size, (limits.scratch - padding) / per_thread)));
}

template <class Exec, class T, class Combiner>
void split_updates(const Exec& exec, const SplitKernel<T, Combiner>& kernel) {
  const int teams = kernel.partition.teams_for(kernel.indices.count),
            team_size = kernel.partition.tiles.tile / kernel.items;
  const std::size_t scratch =
      kernel.hot_offset(team_size, backend::limits(exec).warp_size) + HotScratch::bytes(team_size);
  backend::launch("tally::scatter::partition::split", exec, {teams, team_size, scratch, true}, kernel);
}

}  // namespace tally::detail
