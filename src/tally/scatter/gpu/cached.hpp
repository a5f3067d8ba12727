// cached: a privatized scatter, the tuned path of a GPU. It runs near the speed of memory at high contention, and at
// the speed of `atomic` at low contention. No extra memory. A functor is called again for the sampled items.
// This is the host's side, which sizes the cache for cached_kernel.hpp.
#pragma once

#include "tally/core/teams.hpp"
#include "tally/scatter/atomic.hpp"
#include "tally/scatter/gpu/cached_kernel.hpp"

namespace tally {

struct Cached {
  static constexpr std::string_view name = "cached";
};

namespace detail {

/// The rest of a multiprocessor's memory is L1, for loads in flight.
inline constexpr Size max_cache_bytes = 194 << 10;
/// So that one tile of a full team has far fewer updates than a round can count.
inline constexpr Size max_cached_components = 1 << 10;

/// How many of a team's updates insert into its table. A functor's are not counted, so it stops at a load factor of one
/// half. From arrays, a longer stretch finds more of the warm keys.
template <UpdateSource Source>
Size inserted_updates(Size slots, Size updates) {
  constexpr Size most_per_slot = 6, share = 4;
  return is_array_source<Source> ? std::clamp(updates / share, slots / 2, most_per_slot * slots) : slots / 2;
}

/// Returns the name of the strategy that ran: an output too large for 32-bit keys, or too wide, gets plain atomics.
template <class Exec, UpdateSource Source, UpdateTarget Target>
std::string_view scatter_cached(const Context<Exec>& context, const Source& source, const Target& target,
                                const Router& router = {}) {
  using Word = typename Target::Word;
  constexpr Size max_replicated_bytes = 128 << 10;   // more replicas of few bins would gain less than that L1 is worth
  constexpr Size updates_per_emit = 8;               // a guess, which only sizes the cache: the corners of a cell
  constexpr Size max_round_updates = Size{1} << 30;  // a round counts its updates in 32 bits
  constexpr Size min_sampled_updates = 1 << 15;      // a team with fewer cannot win back the time of a sample
  constexpr Size min_scaled_updates = 1 << 12;       // nor of choosing a fixed point, and flushing words twice as wide
  bool fits_keys = target.span() <= max_cached_words;
  if constexpr (Target::splits) fits_keys = fits_keys || target.chosen;
  if (!fits_keys || target.out.columns > max_cached_components) {
    scatter_atomically(context, source, target);
    return Atomic::name;
  }
  if (context.measuring()) return Cached::name;

  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, backend::largest_team);
  const Size tile_items = Size{team_size} * updates_per_thread;
  const Size teams = std::min<Size>(resident_teams<Exec>(limits, team_size, 1),
                                    divide_up(source.size(), router.probes ? team_size : tile_items));
  const Size per_item = target.out.columns * (is_array_source<Source> ? 1 : updates_per_emit);
  const Size updates = divide_up(source.size(), teams) * per_item;

  const Size limit = std::min<Size>(max_cache_bytes, limits.scratch - cache_header_bytes), keys = target.out.span();
  CacheLayout<Word> layout{static_cast<Key>(target.out.size()), target.planes(),
                           static_cast<int>(std::min(limit, max_replicated_bytes))};
  const bool replica_per_lane =
      keys <= layout.capacity() && 1 << layout.log2_replicas(keys, updates) >= std::min(layout.banks, team_size);
  if (!replica_per_lane) layout.bytes = static_cast<int>(limit);
  layout.fit_table(updates);
  const bool may_scale = !replica_per_lane && target.out.columns == 1 && updates >= min_scaled_updates;
  CacheLayout<FloatScale::Stored> fixed_layout{layout.plane_size, 1, may_scale ? layout.bytes : 0};
  fixed_layout.fit_table(updates);

  // With a replica for each lane, a sample could only tell whether to aggregate. That costs less than finding out, if
  // the loads are wide and the words are narrow.
  bool unsampled = updates < min_sampled_updates, aggregates = false;
  if constexpr (Target::splits) {
    unsampled = unsampled && (!target.chosen || target.out.rows == target.bins);
  } else if constexpr (is_array_source<Source>) {
    aggregates = !unsampled && sizeof(Word) == 4 && takes_wide_loads(source);
  }
  const Size inserted = inserted_updates<Source>(Size{1} << layout.log2_slots, updates);
  backend::launch(
      "tally::scatter::cached", context.exec,
      {static_cast<int>(teams), team_size, static_cast<std::size_t>(cache_header_bytes + layout.bytes), Target::splits},
      CachedKernel<Source, Target>{.source = source,
                                   .target = target,
                                   .layout = layout,
                                   .fixed_layout = fixed_layout,
                                   .keys = static_cast<Key>(keys),
                                   .window_items = round_up(max_round_updates / per_item, tile_items),
                                   .insert_items = round_up(std::max<Size>(inserted / per_item, 1), tile_items),
                                   .tile_items = tile_items,
                                   .unsampled_updates = replica_per_lane && (unsampled || aggregates) ? updates : 0,
                                   .aggregates_unsampled = aggregates,
                                   .router = router});
  return Cached::name;
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Cached, Context<Exec> context, const Source& source, Array<T> out) {
  context.report->strategy = scatter_cached(context, source, PlainTarget<Op, T>{out});
}

}  // namespace detail
}  // namespace tally
