// cached: a privatized scatter, the tuned path of a GPU. It runs near the speed of memory at high contention, and at
// the speed of `atomic` at low contention. No extra memory. A functor is called again for the sampled items.
//
// One persistent team runs on each multiprocessor and takes a contiguous share of the items, in rounds. Before a
// round it samples the keys (sample.hpp). If they fall in a narrow range, it privatizes that range in scratch as a
// dense window; otherwise it privatizes whichever keys are hot, in a hash table, for the rest of its share
// (bin_cache.hpp). It then reads the round's updates (read_arrays.hpp, read_functor.hpp), aggregating runs of equal
// keys in each warp (aggregate.hpp), and flushes the scratch. The sample affects only the speed: whatever it missed
// is a global atomic. Teams never communicate, and the host never waits.
#pragma once

#include "tally/core/teams.hpp"
#include "tally/scatter/atomic.hpp"
#include "tally/scatter/gpu/read_arrays.hpp"
#include "tally/scatter/gpu/read_functor.hpp"
#include "tally/scatter/gpu/sample.hpp"

namespace tally {

struct Cached {
  static constexpr std::string_view name = "cached";
};

namespace detail {

template <UpdateSource Source, UpdateTarget Target>
struct CachedKernel {
  using Word = typename Target::Word;

  Source source;
  Target target;
  CacheLayout<Word> layout;
  Key keys;                ///< in a plane
  Size window_items;       ///< the most in a round with a window; a multiple of tile_items
  Size insert_items;       ///< in a round that inserts into the table; a multiple of tile_items
  Size tile_items;         ///< that the team reads at once
  Size unsampled_updates;  ///< if not 0, a team has this many, and skips the sample: each lane replicates every bin

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    // A table stays frozen for this many times as long as it took to fill. It is then rebuilt, as the hot bins may
    // move.
    constexpr Size frozen_ratio = 24;
    BinCache<typename Target::Op, Word, Team> cache(team, layout);
    const Interval mine =
        share(source.size(), team.league_rank(), team.league_size(), Team::warp_size * updates_per_thread);
    bool in_windows = true, has_runs = false;
    Size length = window_items;
    for (Size begin = mine.begin; begin < mine.end;) {
      in_windows = in_windows && try_window(team, cache, {begin, mine.end}, length, has_runs);
      if (!in_windows && cache.table == TableState::closed) {
        cache.open_table();
        length = insert_items;
      }
      const Interval items{begin, Kokkos::min(begin + length, mine.end)};
      read_updates(CacheWriter<Team, Target>{team, target, cache}, source, items, has_runs);
      begin = items.end;
      if (in_windows) {
        cache.close_window();
      } else if (cache.table == TableState::inserting && begin < mine.end) {
        team.barrier();
        cache.table = TableState::frozen;
        length = frozen_ratio * insert_items;
      } else {
        cache.close_table();
      }
    }
  }

 private:
  /// A window pays for its clearing and flushing once it takes four updates for every three keys.
  KOKKOS_FORCEINLINE_FUNCTION static bool window_pays(Size span, Size updates) { return 4 * span <= 3 * updates; }

  /// Opens a window for the next `length` items, shortening that where it helps, unless none would pay.
  template <TeamHandle Team, class Cache>
  KOKKOS_FORCEINLINE_FUNCTION bool try_window(const Team& team, Cache& cache, Interval rest, Size& length,
                                              bool& has_runs) const {
    constexpr Size margin_divisor = 64, margin_rows = 8;  // widen the sampled range, for the keys that it missed
    constexpr Size hot_replicas = 4;  // with fewer, a hot bin's compare-and-swap loops are slower than in the table
    constexpr bool adds_retry = rounds<typename Target::Op, Word> && Team::warp_size > 1;
    Key first = 0;
    Size span = keys, updates = unsampled_updates;
    for (int attempt = 0; unsampled_updates == 0; ++attempt) {
      const Size count = Kokkos::min(length, rest.size());
      const KeySample sample = sample_keys(team, source, target, {rest.begin, rest.begin + count});
      has_runs = sample.has_runs();
      updates = count * sample.updates / KeySample::items;
      const Size margin = Size{sample.highest - sample.lowest} / margin_divisor + margin_rows * target.out.row_stride;
      first = static_cast<Key>(Kokkos::max<Size>(sample.lowest - margin, 0));
      span = Kokkos::min<Size>(sample.highest + margin + 1, keys) - first;
      const bool hot = adds_retry && !has_runs && sample.has_collisions();
      if (hot && 2 * span > keys && hot_replicas * span > layout.capacity()) return false;  // hot bins among most keys
      if (sample.updates > 0 && span <= layout.capacity() && window_pays(span, updates)) break;
      if (keys <= static_cast<Key>(layout.capacity())) {
        first = 0;
        span = keys;
        break;
      }
      if (sample.updates == 0 || !window_pays(span, updates) || attempt > 0) return false;
      // If the bins move along with the items, a shorter round covers fewer. Try one that fits with an eighth to spare.
      length = round_up(count / (span * 9 / 8 / layout.capacity() + 1) + 1, tile_items);
    }
    cache.open_window(first, static_cast<Key>(span), updates);
    return true;
  }
};

/// Returns the name of the strategy that ran: an output too large for 32-bit keys, or too wide, gets plain atomics.
template <class Exec, UpdateSource Source, UpdateTarget Target>
std::string_view scatter_cached(const Context<Exec>& context, const Source& source, const Target& target) {
  using Word = typename Target::Word;
  constexpr Size max_cache_bytes = 194 << 10;        // the rest of a multiprocessor's memory is L1, for loads in flight
  constexpr Size max_replicated_bytes = 128 << 10;   // more replicas of few bins would gain less than that L1 is worth
  constexpr Size updates_per_emit = 8;               // a guess, which only sizes the cache: the corners of a cell
  constexpr Size max_round_updates = Size{1} << 30;  // a round counts its updates in 32 bits
  constexpr Size max_components = 1 << 10;           // so that one tile of a full team is far below that
  constexpr Size min_sampled_updates = 1 << 15;      // a team with fewer cannot win back the time of a sample
  if (target.span() > max_cached_words || target.out.columns > max_components) {
    scatter_atomically(context, source, target);
    return Atomic::name;
  }
  if (context.measuring()) return Cached::name;

  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, backend::largest_team);
  const Size tile_items = Size{team_size} * updates_per_thread;
  const Size teams = std::min<Size>(resident_teams<Exec>(limits, team_size, 1), divide_up(source.size(), tile_items));
  const Size per_item = target.out.columns * (is_array_source<Source> ? 1 : updates_per_emit);
  const Size updates = divide_up(source.size(), teams) * per_item, slot_bytes = sizeof(Word) + sizeof(Key);

  constexpr int header_bytes = CacheLayout<Word>::header_bytes, banks = CacheLayout<Word>::banks;
  const Size limit = std::min<Size>(max_cache_bytes, limits.scratch - header_bytes), keys = target.out.span();
  CacheLayout<Word> layout{target.out.data, static_cast<Key>(target.out.size()), target.planes(),
                           static_cast<int>(std::min(limit, max_replicated_bytes)), 0};
  const bool replica_per_lane =
      keys <= layout.capacity() && 1 << layout.log2_replicas(keys, updates) >= std::min(banks, team_size);
  if (!replica_per_lane) layout.bytes = static_cast<int>(limit);
  layout.log2_slots = std::max(floor_log2(std::min(layout.bytes / slot_bytes, updates)), 1);
  const Size half_table = (Size{1} << layout.log2_slots) / 2;  // inserts stop at a load factor of one half
  const Size insert_items = round_up(std::max<Size>(half_table / per_item, 1), tile_items);
  backend::launch(
      "tally::scatter::cached", context.exec,
      {static_cast<int>(teams), team_size, static_cast<std::size_t>(header_bytes + layout.bytes)},
      CachedKernel<Source, Target>{source, target, layout, static_cast<Key>(keys),
                                   round_up(max_round_updates / per_item, tile_items), insert_items, tile_items,
                                   replica_per_lane && updates < min_sampled_updates ? updates : 0});
  return Cached::name;
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Cached, Context<Exec> context, const Source& source, Array<T> out) {
  context.report->strategy = scatter_cached(context, source, PlainTarget<Op, T>{out});
}

}  // namespace detail
}  // namespace tally
