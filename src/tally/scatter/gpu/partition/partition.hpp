// The GPU's `partition`, for more bins than scratch holds and indices with no locality. It replaces a global atomic for
// each update by two streaming passes. Extra memory: a bin and a term for each update, or less in more batches.
// The first pass splits the updates into buckets of bins (split.hpp), and the second combines each (combine.hpp).
#pragma once

#include "tally/core/fill.hpp"
#include "tally/core/teams.hpp"
#include "tally/scatter/gpu/partition/combine.hpp"
#include "tally/scatter/gpu/partition/split.hpp"

namespace tally::detail {

template <ReductionOp Op, class T>
struct PlainCombiner {
  static constexpr int replicas = HotScratch::slot_bytes / sizeof(T);
  Array<T> out;
  const PartitionCounters* counters;
  int bypassed;  ///< of a thread's updates in each tile

  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool skips(const Team&) const {
    return counters->route != Route::partition;
  }

  /// The L2 cache's atomic units would otherwise be idle.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void bypass(Update<T> (&mine)[N]) const {
    TALLY_UNROLL
    for (int k = 0; k < N * 2 / 3; ++k) {
      if (k >= bypassed || !out.has_row(mine[k].bin)) continue;
      update_atomically<Op>(&out(mine[k].bin), mine[k].term());
      mine[k].bin = no_position;
    }
  }

  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool open(const Team& team, const HotScratch& hot,
                                                      const AnyIndices& indices, Interval own) const {
    for (int i = team.rank(); i < hot.table.slots * replicas; i += team.size())
      totals(hot)[i] = Op::template identity<T>();
    return hot.table.build(team, indices, own, HotBins::sampled_for(own.size(), team.size()),
                           team.template scratch<Position>());
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Team& team, const HotScratch& hot, int slot, T term) const {
    update_atomically<Op>(totals(hot) + slot * replicas + team.rank() % replicas, term, team);
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void close(const Team& team, const HotScratch& hot) const {
    for (int slot = team.rank(); slot < hot.table.slots; slot += team.size()) {
      T total = Op::template identity<T>();
      for (int r = 0; r < replicas; ++r) update<Op>(total, totals(hot)[slot * replicas + (r + slot) % replicas]);
      if (!is_identity<Op>(total)) update_atomically<Op>(&out(hot.table.bins[slot]), total);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static T* totals(const HotScratch& hot) { return reinterpret_cast<T*>(hot.totals); }
};

/// The most of a multiprocessor's memory that a bucket takes. The rest is L1, for loads in flight.
inline constexpr int most_bucket_bytes = 196608;
/// Of its updates in each tile, a thread sends this many straight to an output that is well inside the L2 cache.
inline constexpr int bypassed_items = 3;
inline constexpr int bypassed_output_bytes = 8388608;
/// Beyond this, lanes hardly lose fewer races.
inline constexpr int most_replicas = 16;

/// Sized by the shape alone, and then run on any data.
template <ReductionOp Op, class Exec, class T>
class GpuPartition {
 public:
  GpuPartition(const Context<Exec>& context, Size updates, const Array<T>& out)
      : limits_(backend::limits(context.exec)),
        team_size_(partition_team_size<T>(limits_)),
        teams_(resident_teams<Exec>(limits_, team_size_, 1)),
        capacity_((std::min<Size>(most_bucket_bytes, limits_.scratch - CombineKernel<Op, T>::header_bytes)) /
                  sizeof(T)),
        partition_(BucketMap(out.rows, log2_buckets(out.rows)), limits_, team_size_),
        out_(out) {
    constexpr Size aligned = 32;  // so that every batch takes wide loads
    const Size available = static_cast<Size>(context.available()), longest = most_partitioned / 2;
    const Size affordable = (available - 2 * Arena::alignment) / partition_.tile_bytes() - partition_.teams;
    const bool all_fit = measure(partition_.tiles_for(round_up(updates, aligned))) <= available;
    const Size most = std::min(all_fit ? updates : affordable * partition_.tiles.tile, longest);
    batch_ = most > 0 ? round_up(divide_up(updates, divide_up(updates, most)), aligned) : 0;
  }

  /// The most updates of one run(); 0 where too little memory is available.
  [[nodiscard]] Size batch() const { return batch_; }
  [[nodiscard]] Size windows() const { return divide_up(partition_.map.slots, capacity_); }
  [[nodiscard]] Size bytes() const { return measure(partition_.tiles_for(batch_)); }

  /// Takes the memory. A launch before each run must set the counters.
  void reserve(Context<Exec>& context, PartitionCounters* counters) {
    Arena arena = context.take_arena(bytes());
    partition_.reserve(arena, partition_.tiles_for(batch_));
    partition_.counters = counters;
  }

  [[gnu::noinline]] void run(const Exec& exec, const AnyIndices& indices, const Array<const T>& values) const {
    const int bypassed = out_.bytes() <= std::size_t(bypassed_output_bytes) ? bypassed_items : 0;
    split_updates(
        exec, SplitKernel<T, PlainCombiner<Op, T>>{indices, values, partition_, {out_, partition_.counters, bypassed}});
    const Size window = divide_up(partition_.map.slots, windows());
    const Size per_slot = indices.count / out_.rows / 4;  // four updates pay for a replica
    const int log2_replicas = floor_log2(std::min({capacity_ / window, per_slot, Size{most_replicas}}));
    backend::launch("tally::scatter::partition::combine", exec,
                    {std::min(teams_, partition_.map.buckets()), team_size_,
                     CombineKernel<Op, T>::header_bytes + (window << log2_replicas) * sizeof(T), true},
                    CombineKernel<Op, T>{partition_, out_, static_cast<Position>(window), log2_replicas,
                                         log2_replicas > 0 ? values : Array<const T>{}});
  }

 private:
  backend::Limits limits_;
  int team_size_, teams_;
  Size capacity_;  // slots that scratch holds
  SplitUpdates<T> partition_;
  Array<T> out_;
  Size batch_ = 0;

  [[nodiscard]] int log2_buckets(Size bins) const {
    return BucketMap::log2_fitting(bins, capacity_, floor_log2(teams_),
                                   floor_log2(SplitUpdates<T>::buckets_per_thread * team_size_));
  }
  [[nodiscard]] Size measure(Size tile_count) const {
    Arena arena;
    SplitUpdates<T>(partition_).reserve(arena, tile_count);
    return arena.used;
  }
};

}  // namespace tally::detail
