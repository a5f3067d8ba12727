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
#include "tally/scatter/gpu/route.hpp"
#include "tally/scatter/gpu/sample.hpp"

namespace tally {

struct Cached {
  static constexpr std::string_view name = "cached";
};

namespace detail {

/// The rest of a multiprocessor's memory is L1, for loads in flight.
inline constexpr Size max_cache_bytes = 194 << 10;
/// So that one tile of a full team has far fewer updates than a round can count.
inline constexpr Size max_cached_components = 1 << 10;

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
  Router router;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if constexpr (Target::splits) {
      Target chosen = target;
      CacheLayout<Word> planes = layout;
      if (!target.chosen || take_chosen_planes(chosen, planes))
        run(team, chosen, planes, target.chosen ? planes.plane_size : keys);
    } else {
      if constexpr (is_array_source<Source>) {
        if (router.probes && !is_routed_here(team)) return;
      }
      run(team, target, layout, keys);
    }
  }

 private:
  /// Otherwise it sees to the other route.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION bool is_routed_here(const Team& team) const {
    const Size own = Size{team.league_rank()} * team.size() + team.rank(), first = Kokkos::min(own, source.size() - 1);
    backend::prefetch_global(&source.indices(first));
    backend::prefetch_global(&source.values(first));
    const Route route = router.choose(team, source.indices);
    if (router.counters && team.league_rank() == 0 && team.rank() == 0) *router.counters = {.route = route};
    constexpr int batch = 8;
    const Size threads = Size{team.league_size()} * team.size();
    for (Size i = own; route == Route::atomic && i < source.size(); i += batch * threads)
      add_atomically<batch>(source, target, i, threads);
    return route == Route::cached;
  }

  /// Returns whether the pass has any bins.
  KOKKOS_FORCEINLINE_FUNCTION static bool take_chosen_planes(Target& digits, CacheLayout<Word>& cache) {
    constexpr int least_planes = sizeof(typename Source::Value) / 4;  // hold most of a term
    constexpr int most_planes = 16;
    const auto& chosen = *digits.chosen;
    digits.digits = chosen.digits;
    digits.out.rows = chosen.rows;
    digits.first_bin = digits.pass * chosen.rows;
    cache.plane_size = static_cast<Key>(digits.out.size());
    cache.planes = 1;
    const int room = static_cast<int>(cache.capacity() / round_up(cache.plane_size, cache.banks));
    // With room for a few replicas, a window also takes the plane above, for a heavy tail.
    const int above = chosen.first_usual > 0 && room >= 4 * (chosen.usual + 1) ? 1 : 0;
    cache.first_plane = chosen.first_usual - above;
    cache.planes = Kokkos::min(chosen.usual + above, room >= least_planes ? room : most_planes);
    using Usual = decltype(digits.usual);
    if (is_array_source<Source> && above + Usual::planes <= cache.planes && chosen.usual <= Usual::planes + 1)
      digits.usual = chosen.digits.usual_from(chosen.first_usual);
    return digits.first_bin < digits.bins;
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, const Target& to, const CacheLayout<Word>& sizes,
                                       Key span) const {
    // A table stays frozen for this many times as long as it took to fill. It is then rebuilt, as the hot bins may
    // move.
    constexpr Size frozen_ratio = 24;
    BinCache<typename Target::Op, Word, Team> cache(team, sizes);
    const Interval mine =
        share(source.size(), team.league_rank(), team.league_size(), Team::warp_size * updates_per_thread);
    bool in_windows = true, has_runs = false;
    Size length = window_items;
    for (Size begin = mine.begin; begin < mine.end;) {
      in_windows = in_windows && try_window(team, to, sizes, span, cache, {begin, mine.end}, length, has_runs);
      if (!in_windows && cache.table == TableState::closed) {
        cache.open_table();
        length = insert_items;
      }
      const Interval items{begin, Kokkos::min(begin + length, mine.end)};
      // A scan of 64-bit words costs more than their atomics, where those do not conflict.
      const bool aggregates =
          has_runs && !(sizeof(Word) == 8 && is_array_source<Source> && cache.has_replica_per_lane());
      read_updates(CacheWriter<Team, Target>{team, to, cache}, source, items, aggregates);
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

  /// A window pays for its clearing and flushing once it takes four updates for every three keys.
  KOKKOS_FORCEINLINE_FUNCTION static bool window_pays(Size span, Size updates) { return 4 * span <= 3 * updates; }

  /// Opens a window for the next `length` items, shortening that where it helps, unless none would pay.
  template <TeamHandle Team, class Cache>
  KOKKOS_FORCEINLINE_FUNCTION bool try_window(const Team& team, const Target& to, const CacheLayout<Word>& sizes,
                                              Key all, Cache& cache, Interval rest, Size& length,
                                              bool& has_runs) const {
    constexpr Size margin_divisor = 64, margin_rows = 8;  // widen the sampled range, for the keys that it missed
    constexpr int enough_log2_replicas = 4;  // with fewer, a hot bin's compare-and-swap loops take turns for too long
    constexpr bool adds_retry = rounds<typename Target::Op, Word> && Team::warp_size > 1;
    bool hot = false;
    Key first = 0;
    Size span = all, updates = unsampled_updates;
    for (int attempt = 0; unsampled_updates == 0; ++attempt) {
      const Size count = Kokkos::min(length, rest.size());
      const KeySample sample = sample_keys(team, source, to, {rest.begin, rest.begin + count});
      has_runs = sample.has_runs();
      updates = count * sample.updates / KeySample::items;
      const Size margin = Size{sample.highest - sample.lowest} / margin_divisor + margin_rows * to.out.row_stride;
      first = static_cast<Key>(Kokkos::max<Size>(sample.lowest - margin, 0));
      span = Kokkos::min<Size>(sample.highest + margin + 1, all) - first;
      hot = adds_retry && !has_runs && sample.has_collisions(team.size());
      if (hot && 2 * span > all && span + sizes.hot_words > sizes.capacity()) return false;  // hot bins among most keys
      if (sample.updates > 0 && span <= sizes.capacity() && window_pays(span, updates)) break;
      if (all <= static_cast<Key>(sizes.capacity())) {
        first = 0;
        span = all;
        break;
      }
      if (sample.updates == 0 || !window_pays(span, updates) || attempt > 0) return false;
      // If the bins move along with the items, a shorter round covers fewer. Try one that fits with an eighth to spare.
      length = round_up(count / (span * 9 / 8 / sizes.capacity() + 1) + 1, tile_items);
    }
    if constexpr (adds_retry) {
      if (hot && span + sizes.hot_words <= sizes.capacity() &&
          sizes.log2_replicas(span, updates) < enough_log2_replicas) {
        cache.find_hot_keys(first, static_cast<Key>(span), [&](const auto& note) {
          auto sink = [&](Size bin, int c, auto) { note(key_of(to, bin, c)); };
          for (int s = team.rank(); s < KeySample::items; s += team.size())
            source.visit(sampled_item({rest.begin, Kokkos::min(rest.begin + length, rest.end)}, s, KeySample::items),
                         sink);
        });
      }
    }
    cache.open_window(first, static_cast<Key>(span), updates);
    return true;
  }
};

/// Returns the name of the strategy that ran: an output too large for 32-bit keys, or too wide, gets plain atomics.
template <class Exec, UpdateSource Source, UpdateTarget Target>
std::string_view scatter_cached(const Context<Exec>& context, const Source& source, const Target& target,
                                const Router& router = {}) {
  using Word = typename Target::Word;
  constexpr Size max_replicated_bytes = 128 << 10;   // more replicas of few bins would gain less than that L1 is worth
  constexpr Size updates_per_emit = 8;               // a guess, which only sizes the cache: the corners of a cell
  constexpr Size max_round_updates = Size{1} << 30;  // a round counts its updates in 32 bits
  constexpr Size min_sampled_updates = 1 << 15;      // a team with fewer cannot win back the time of a sample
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
  const Size updates = divide_up(source.size(), teams) * per_item, slot_bytes = sizeof(Word) + sizeof(Key);

  constexpr int header_bytes = CacheLayout<Word>::header_bytes, banks = CacheLayout<Word>::banks;
  const Size limit = std::min<Size>(max_cache_bytes, limits.scratch - header_bytes), keys = target.out.span();
  CacheLayout<Word> layout{target.out.data, static_cast<Key>(target.out.size()), target.planes(),
                           static_cast<int>(std::min(limit, max_replicated_bytes)), 0};
  bool unsampled = updates < min_sampled_updates;
  if constexpr (Target::splits) unsampled = unsampled && (!target.chosen || target.out.rows == target.bins);
  const bool replica_per_lane =
      keys <= layout.capacity() && 1 << layout.log2_replicas(keys, updates) >= std::min(banks, team_size);
  if (!replica_per_lane) layout.bytes = static_cast<int>(limit);
  layout.log2_slots = std::max(floor_log2(std::min(layout.bytes / slot_bytes, updates)), 1);
  const Size half_table = (Size{1} << layout.log2_slots) / 2;  // inserts stop at a load factor of one half
  const Size insert_items = round_up(std::max<Size>(half_table / per_item, 1), tile_items);
  backend::launch(
      "tally::scatter::cached", context.exec,
      {static_cast<int>(teams), team_size, static_cast<std::size_t>(header_bytes + layout.bytes), Target::splits},
      CachedKernel<Source, Target>{source, target, layout, static_cast<Key>(keys),
                                   round_up(max_round_updates / per_item, tile_items), insert_items, tile_items,
                                   replica_per_lane && unsampled ? updates : 0, router});
  return Cached::name;
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Cached, Context<Exec> context, const Source& source, Array<T> out) {
  context.report->strategy = scatter_cached(context, source, PlainTarget<Op, T>{out});
}

}  // namespace detail
}  // namespace tally
