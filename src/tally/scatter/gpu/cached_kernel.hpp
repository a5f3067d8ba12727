// The kernel of `cached`.
//
// One persistent team runs on each multiprocessor and takes a contiguous share of the items, in rounds. Before a
// round it samples the keys (sample.hpp). If they fall in a narrow range, it privatizes that range in scratch as a
// dense window; otherwise it privatizes whichever keys are hot, in a hash table, for the rest of its share
// (round.hpp, bin_cache.hpp). It then reads the round's updates (read_arrays.hpp, read_functor.hpp), aggregating runs
// of equal keys in each warp (aggregate.hpp), and flushes the scratch. The sample affects only the speed: whatever it
// missed is a global atomic. Teams never communicate, and the host never waits.
#pragma once

#include "tally/scatter/gpu/read_arrays.hpp"
#include "tally/scatter/gpu/read_functor.hpp"
#include "tally/scatter/gpu/round.hpp"
#include "tally/scatter/gpu/route.hpp"

namespace tally::detail {

template <UpdateSource Source, UpdateTarget Target>
struct CachedKernel {
  using Word = typename Target::Word;

  Source source;
  Target target;
  CacheLayout<Word> layout;
  CacheLayout<FloatScale::Stored> fixed_layout;  ///< of no bytes, where fixed point is not to be tried
  Key keys;                                      ///< in a plane
  Size window_items;                             ///< the most in a round with a window; a multiple of tile_items
  Size insert_items;                             ///< that insert into a table; a multiple of tile_items
  Size tile_items;                               ///< that the team reads at once
  Size unsampled_updates;  ///< if not 0, a team has this many, and skips the sample: each lane replicates every bin
  bool aggregates_unsampled;
  Router router;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if constexpr (Target::splits) {
      static_assert(sizeof(CacheRound) + sizeof(Planes) <= cache_header_bytes);
      Planes& planes = *team.template scratch<Planes>(sizeof(CacheRound));
      if (team.rank() == 0) planes = chosen_planes();
      team.barrier();
      if (planes.keys > 0) run(team, planes.target, planes.layout, planes.keys);
    } else {
      if constexpr (is_array_source<Source>) {
        if (router.probes && !is_routed_here(team)) return;
      }
      run(team, target, layout, keys);
    }
  }

 private:
  static constexpr int log2_scaled_items = 20;  // the most in a round in fixed point
  template <class Team>
  static constexpr bool adds_retry = rounds<typename Target::Op, Word> && Team::warp_size > 1;
  template <class Team>
  static constexpr bool may_scale = is_array_source<Source> && GainsByFixedPoint<typename Target::Op, Word, Team>;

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

  /// What an exact sum adds into. It is kept in scratch, since it would not fit the registers.
  struct Planes {
    Target target;
    CacheLayout<Word> layout;
    Key keys;  ///< in a plane; 0 if the pass has no bins
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Planes chosen_planes() const {
    Target digits = target;
    CacheLayout<Word> cache = layout;
    if (!target.chosen) return {digits, cache, keys};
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
    return {digits, cache, digits.first_bin < digits.bins ? cache.plane_size : 0};
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, const Target& to, const CacheLayout<Word>& sizes,
                                       Key span) const {
    CacheRound& round = *team.template scratch<CacheRound>();
    if (team.rank() == 0) {
      round = {
          .rest = share(source.size(), team.league_rank(), team.league_size(), Team::warp_size * updates_per_thread),
          .length = window_items,
          .updates = unsampled_updates,
          .span = span,
          .has_runs = aggregates_unsampled};
    }
    for (team.barrier(); round.rest.size() > 0; team.barrier()) {
      if (round.in_window && unsampled_updates == 0) plan(team, to, sizes, span, round);
      if constexpr (may_scale<Team>) {
        if (round.scale.usable()) {
          take(team, FixedPointTarget{to, round.scale}, fixed_layout, round);
          continue;
        }
      }
      take(team, to, sizes, round);
    }
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void plan(const Team& team, const Target& to, const CacheLayout<Word>& sizes, Key all,
                                        CacheRound& round) const {
    [[maybe_unused]] float term = 0;
    if constexpr (may_scale<Team>) {  // loaded beside the keys
      if (fixed_layout.bytes > 0) term = source.values(sampled_item(round.rest, team.rank(), team.size()));
    }
    do {
      const KeySample sample = sample_keys(team, source, to, round.next(round.length));
      if (team.rank() == 0) {
        round.scale = FloatScale();
        round.fit(sample, adds_retry<Team> && sample.has_collisions(team.size()),
                  CacheRound::Room{all, to.out.row_stride, sizes.capacity(), CacheLayout<Word>::hot_words}, tile_items);
      }
      team.barrier();
    } while (round.shortened);

    if constexpr (may_scale<Team>) {
      if (fixed_layout.bytes == 0 || round.has_runs) return;
      const bool fits = round.in_window && round.span <= static_cast<Key>(fixed_layout.capacity());
      if (!fits && !round.hot) return;
      const FloatScale scale(team, term, log2_scaled_items, cache_header_bytes);
      if (team.rank() == 0 && scale.usable()) round.scale = scale, round.in_window = fits;
      team.barrier();
    }
  }

  /// Takes a round's items off the front of the rest.
  template <TeamHandle Team, UpdateTarget To>
  KOKKOS_FORCEINLINE_FUNCTION void take(const Team& team, const To& to, const CacheLayout<typename To::Stored>& sizes,
                                        CacheRound& round) const {
    // A table stays frozen for this many times as long as it took to fill. It is then rebuilt, as the hot bins may
    // move.
    constexpr Size frozen_ratio = 24;
    constexpr bool scaled = std::is_same_v<To, FixedPointTarget>;
    const auto most = [](Size items) { return scaled ? Kokkos::min(items, Size{1} << log2_scaled_items) : items; };
    const auto whole = [&] {
      return round.next(most(round.in_window ? round.length : (1 + frozen_ratio) * insert_items));
    };
    BinCache<To, Team> cache(team, to, sizes);
    if (round.in_window) {
      if constexpr (adds_retry<Team> && !scaled) {
        if (round.hot) find_hot_keys(team, cache, sizes, round);
      }
      cache.open_window(round.first, round.span, round.updates);
    } else {
      cache.open_table();
    }
    // A scan of 64-bit words costs more than their atomics, where those do not conflict.
    const bool aggregates =
        !scaled && round.has_runs && !(sizeof(Word) == 8 && is_array_source<Source> && cache.has_replica_per_lane());
    while (true) {
      Interval items = whole();
      if (cache.table == TableState::inserting) items.end = round.next(insert_items).end;
      if (cache.table == TableState::frozen) items.begin += insert_items;
      read_updates(CacheWriter<Team, To>{team, to, cache}, source, items, aggregates);
      team.barrier();
      if (cache.table != TableState::inserting || round.rest.size() <= insert_items) break;
      cache.table = TableState::frozen;
    }
    cache.flush();
    team.barrier();
    if (team.rank() == 0) round.rest.begin = whole().end;
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_hot_keys(const Team& team, BinCache<Target, Team>& cache,
                                                 const CacheLayout<Word>& sizes, const CacheRound& round) const {
    constexpr int enough_log2_replicas = 4;  // with fewer, a hot bin's compare-and-swap loops take turns for too long
    if (Size{round.span} + sizes.hot_words > sizes.capacity() ||
        sizes.log2_replicas(round.span, round.updates) >= enough_log2_replicas)
      return;
    cache.find_hot_keys(round.first, round.span, [&](const auto& note) {
      auto sink = [&](Size bin, int c, auto) { note(key_of(target, bin, c)); };
      TALLY_NO_UNROLL
      for (int s = team.rank(); s < KeySample::items; s += team.size())
        source.visit(sampled_item(round.next(round.length), s, KeySample::items), sink);
    });
  }
};

}  // namespace tally::detail
