// `auto` on a GPU: what the shape alone decides. The rest is left to a Router on the device (route.hpp), so the host
// never waits. The thresholds were fitted on inputs/scatter_sweep.yaml, and count updates for each multiprocessor.
#pragma once

#include "tally/scatter/gpu/cached.hpp"
#include "tally/scatter/gpu/partition/partition.hpp"
#include "tally/scatter/gpu/short_call.hpp"

namespace tally::detail {

/// Atomics to an output of up to this size hit the L2 cache.
inline constexpr int l2_output_bytes = 25165824;
/// With fewer updates, further launches cost more than they can save on a larger output than that.
inline constexpr int least_partitioned_updates = 24576;
/// The same for a smaller output, where a partition of 4-byte terms saves a quarter at best, and of others nothing.
inline constexpr int least_cached_partitioned_updates = 163840;
/// With fewer, `cached` takes skewed indices sooner than a partition does.
inline constexpr int least_hot_partitioned_updates = 196608;
/// With fewer, a probe adds a tenth or more to plain atomics that hit that cache.
inline constexpr int least_probed_updates = 12288;
/// With fewer, a window saves less than its sample and its flush cost.
inline constexpr int least_windowed_updates = 4096;

/// A Router that chooses between `cached` and plain atomics.
template <class T>
Router router_for(Size updates, Size per_team, Size capacity) {
  constexpr float serial_atomics = 8000;    // on one address, take as long as setting up a cache
  constexpr float least_collisions = 2.7F;  // in a probe, to tell a hot bin from chance
  const float hot_share = serial_atomics / static_cast<float>(updates);
  const float repeats =
      std::max(hot_share * hot_share, least_collisions / static_cast<float>(Router::pairs * backend::largest_team));
  const Size window = per_team >= least_windowed_updates ? std::min(capacity * 2 / 3, per_team * 3 / 2) : 0;
  return {.probes = true,
          .least_repeats = repeats,
          .least_runs = sizeof(T) == 4 ? 0.25F : 0.6F,
          .window = static_cast<Position>(window)};
}

/// Runs `cached` with a Router, and after it the other routes that the shape allows. They need memory, which only
/// a caller's workspace gives without a wait.
template <class Exec, class Index, ReductionOp Op, class T>
std::string_view route_on_gpu(Context<Exec> context, const ArraySource<Index, T>& source,
                              const PlainTarget<Op, T>& target) {
  constexpr Size sure_updates = 64, sure_bins = 1024;  // this many for each bin pay for a window, whatever the indices
  constexpr Size most_bins_per_update = 12;            // clearing and flushing more costs a partition its gain
  constexpr std::size_t hot_partitioned_bytes = 128 << 20;  // the warm bins of a smaller output stay in the L2 cache
  constexpr Size most_windows = 2;                          // each reads the buckets again
  const Array<T>& out = target.out;
  const backend::Limits limits = backend::limits(context.exec);
  const Size per_team = source.size() / limits.processors;
  const Size capacity = std::min<Size>(max_cache_bytes, limits.scratch) / sizeof(T);
  if (out.rows <= capacity && source.size() >= sure_updates * std::max(out.rows, sure_bins))
    return scatter_cached(context, source, target);

  Router router = router_for<T>(source.size(), per_team, capacity);
  const bool fits_cache = out.bytes() <= std::size_t(l2_output_bytes);
  const Size least =
      Size{fits_cache ? least_cached_partitioned_updates : least_partitioned_updates} * limits.processors;
  if (!context.has_workspace || source.size() < least || (fits_cache && sizeof(T) > 4) ||
      out.span() > max_cached_words || context.available() < Arena::alignment) {
    return scatter_cached(context, source, target, router);
  }

  router.counters = context.template take<PartitionCounters>(1);
  router.orders = !fits_cache;
  router.dense = out.rows <= 2 * source.size();
  router.least_spread = std::min<Size>(out.rows, l2_output_bytes / sizeof(T));
  router.partitions_hot = out.bytes() >= hot_partitioned_bytes && per_team >= least_hot_partitioned_updates &&
                          out.rows <= 2 * source.size();
  GpuPartition<Op, Exec, T> partition(context, source.size(), out);
  router.partitions = out.rows <= std::min(most_partitioned, most_bins_per_update * partition.batch()) &&
                      partition.batch() >= least && partition.windows() <= most_windows;
  if (router.partitions) partition.reserve(context, router.counters);
  if (context.measuring()) return Cached::name;
  source.for_batches(router.partitions ? partition.batch() : source.size(), [&](const ArraySource<Index, T>& batch) {
    scatter_cached(context, batch, target, router);
    if (router.orders) {
      using Kernel = AtomicsInOrder<Index, Op, T>;
      const int threads = std::min(Kernel::threads, limits.team_size);
      backend::launch<Kernel::threads, Kernel::teams_per_processor>(
          "tally::scatter::atomics_in_order", context.exec,
          {resident_teams<Exec>(limits, threads, Kernel::teams_per_processor), threads, 2 * sizeof(Position), true},
          Kernel{batch, target, router.counters});
    }
    if (router.partitions) partition.run(context.exec, {batch.indices, out.rows}, batch.values);
  });
  return Cached::name;
}

/// Whether a call would not win back the time of a probe.
template <class Exec, class T>
bool is_short(const Context<Exec>& context, Size updates, const Array<T>& out) {
  constexpr Size always_short = 1280;  // however few the bins, the teams' atomics on them take less time
  constexpr Size crowded = 40;         // updates for each bin, with which privatizing them is likely to pay
  const Size per_team = updates / backend::limits(context.exec).processors;
  const Size most = out.bytes() <= std::size_t(l2_output_bytes) ? least_probed_updates : least_partitioned_updates;
  return out.span() <= max_cached_words &&
         (per_team < always_short || (per_team < most && updates < crowded * out.rows));
}

/// Returns the name of the strategy that ran, or of the first that was launched.
template <class Exec, UpdateSource Source, UpdateTarget Target>
std::string_view scatter_best_on_gpu(const Context<Exec>& context, const Source& source, const Target& target) {
  constexpr Size most_uncached = 4096;  // even in one bin, their atomics take no longer than setting up a cache
  const Size updates = source.size() * target.out.columns;
  if constexpr (is_array_source<Source> && !Target::splits) {
    if (target.out.columns == 1 && updates > most_uncached) {
      if (!is_short(context, updates, target.out)) return route_on_gpu(context, source, target);
      scatter_briefly(context, source, target);
      return Atomic::name;
    }
  }
  if (!is_array_source<Source> || updates > most_uncached) return scatter_cached(context, source, target);
  scatter_atomically(context, source, target);
  return Atomic::name;
}

}  // namespace tally::detail
