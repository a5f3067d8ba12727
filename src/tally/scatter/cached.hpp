// cached: the tuned path of a GPU. Each thread loads four updates at once, runs of equal bins are combined
// in the thread and across its warp, and what is left goes to a cache of bins in team scratch
// (team_cache.hpp). It runs near the speed of memory where updates collide, and at the speed of `atomic`
// where they do not. No extra memory. A functor is called once for each item.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/core/teams.hpp"
#include "tally/scatter/sources.hpp"
#include "tally/scatter/targets.hpp"
#include "tally/scatter/team_cache.hpp"
#include "tally/scatter/warp_runs.hpp"

namespace tally {

struct Cached {
  static constexpr std::string_view name = "cached";
};

namespace detail {

template <class Source, class Target>
struct CachedKernel {
  using T = typename Source::Value;
  using Op = typename Target::Op;
  using Word = typename Target::Word;
  static constexpr int width = is_array_source<Source> ? 4 : 1;  // items that a thread takes at once

  Source source;
  Target target;
  CacheShape shape;
  Size round;  ///< items between evictions; whole steps of the team

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const TeamCache<Op, Word, Team> cache(team, shape, target.out.data);
    const Interval mine = share(source.size(), team.league_rank(), team.league_size(), Team::warp_size * width);
    for (Size begin = mine.begin; begin < mine.end; begin += round) {
      if (begin > mine.begin && !shape.direct) cache.evict_cold();
      add_round(team, cache, source, Interval{begin, Kokkos::min(begin + round, mine.end)});
    }
    cache.flush();
  }

 private:
  template <class Cache>
  KOKKOS_FORCEINLINE_FUNCTION static void put(const Cache& cache, Size key, Word word) {
    if (!Target::splits || word != 0) cache.add(key, word);
  }

  /// A functor's updates come one at a time, and are combined whenever the whole warp arrives together.
  template <class Team, class Cache, class AnySource>
  KOKKOS_FORCEINLINE_FUNCTION void add_round(const Team& team, const Cache& cache, const AnySource& any_source,
                                             Interval items) const {
    auto sink = [&](Size bin, int c, T value) {
      if (team.converged()) {
        const Size bins[1] = {target.out.has_row(target.row(bin)) ? target.out.offset(target.row(bin), c) : -1};
        const T values[1] = {value};
        add_runs(team, cache, WarpRuns<Team>(team, bins[0], bins[0], true), bins, values, [](Size key) { return key; });
      } else {
        place_update(target, bin, c, value, [&](Size key, Word word) { cache.add(key, word); });
      }
    };
    for (Size first = items.begin; first < items.end; first += team.size()) {
      team.warp_barrier();
      if (first + team.rank() < items.end) any_source.visit(first + team.rank(), sink);
    }
  }

  template <class Team, class Cache, class Index>
  KOKKOS_FORCEINLINE_FUNCTION void add_round(const Team& team, const Cache& cache, const ArraySource<Index, T>& arrays,
                                             Interval items) const {
    constexpr int tile = Team::warp_size * width;
    const Size step = Size{team.size()} * width, tiled = items.end - items.size() % tile;
    const bool wide_bins = arrays.indices.row_stride == 1 && backend::is_wide_aligned(arrays.indices.data);
    const bool wide_values = arrays.values.row_stride == 1 && backend::is_wide_aligned(arrays.values.data);

    // The next tile is on its way from memory while this one is added.
    Index bins[width], next_bins[width] = {};
    T values[width], next_values[width] = {};
    const auto fetch = [&](Size i) {
      load(next_bins, arrays.indices, i, 0, wide_bins);
      load(next_values, arrays.values, i, 0, wide_values);
    };
    Size i = items.begin + team.rank() * width;
    if (i < tiled) fetch(i);
    for (; i < tiled; i += step) {
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) {
        bins[j] = next_bins[j];
        values[j] = next_values[j];
      }
      if (i + step < tiled) fetch(i + step);
      if (!shape.direct && is_sweep(team, bins)) {
        add_sweep(team, arrays, i - team.lane() * width);
        continue;
      }
      bool all_equal = true;
      TALLY_UNROLL
      for (int j = 1; j < width; ++j) all_equal = all_equal && bins[j] == bins[0];
      const WarpRuns<Team> runs(team, bins[0], bins[width - 1], all_equal);
      for (int c = 0; c < arrays.values.columns; ++c) {
        if (c > 0) load(values, arrays.values, i, c, false);
        add_runs(team, cache, runs, bins, values, [&](Index bin) {
          const Size row = target.row(static_cast<Size>(bin));
          return target.out.has_row(row) ? target.out.offset(row, c) : -1;
        });
      }
    }

    auto sink = [&](Size bin, int c, T value) {
      place_update(target, bin, c, value, [&](Size key, Word word) { cache.add(key, word); });
    };
    for (Size last = tiled + team.rank(); last < items.end; last += team.size()) arrays.visit(last, sink);
  }

  template <class U>
  KOKKOS_FORCEINLINE_FUNCTION static void load(U (&to)[width], const Array<const U>& from, Size row, int column,
                                               bool wide) {
    if (wide) {
      backend::load_wide(to, from.data + row);
    } else {
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) to[j] = from(row + j, column);
    }
  }

  /// Adds each run of equal bins once. key_of(bin) is negative for a bin that is out of range.
  template <class Team, class Cache, class Bin, int N, class KeyOf>
  KOKKOS_FORCEINLINE_FUNCTION void add_runs(const Team& team, const Cache& cache, const WarpRuns<Team>& runs,
                                            const Bin (&bins)[N], const T (&values)[N], const KeyOf& key_of) const {
    const auto any = [&](bool vote) { return team.any(vote); };
    target.split(values, any, [&](Size plane, const Word(&words)[N]) {
      Word total = words[0];
      if (runs.worthwhile) {
        Word last = words[0];
        TALLY_UNROLL
        for (int j = 1; j < N; ++j) last = bins[j] == bins[j - 1] ? Op::combine(last, words[j]) : words[j];
        last = runs.template scan<Op>(team, last);
        const Word before = team.shuffle(last, team.lane() - 1);
        if (runs.continues) update<Op>(total, before);
      }
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        const int next = j + 1 < N ? j + 1 : j;
        const bool ends = j + 1 < N ? bins[next] != bins[j] : !runs.goes_on;
        const Size key = key_of(bins[j]);
        if (ends && key >= 0) put(cache, plane + key, total);
        total = ends ? words[next] : Op::combine(total, words[next]);
      }
    });
  }

  /// Whether a warp's bins climb in small steps. Such a tile has nothing to combine, and a cache would only
  /// be in its way: memory merges the atomics of neighbouring lanes on neighbouring bins.
  template <class Team, class Index>
  KOKKOS_FORCEINLINE_FUNCTION static bool is_sweep(const Team& team, const Index (&bins)[width]) {
    if constexpr (Team::warp_size == 1) return false;
    using Step = Bits<Index>;
    const Index before = team.shuffle(bins[width - 1], team.lane() - 1);
    bool climbs = team.lane() == 0 || Step(bins[0]) - Step(before) - 1 < width;
    TALLY_UNROLL
    for (int j = 1; j < width; ++j) climbs = climbs && Step(bins[j]) - Step(bins[j - 1]) - 1 < width;
    return team.all(climbs);
  }

  /// Reads the tile again, from the cache, so that neighbouring lanes hold neighbouring updates.
  template <class Team, class Index>
  KOKKOS_FORCEINLINE_FUNCTION void add_sweep(const Team& team, const ArraySource<Index, T>& arrays, Size first) const {
    Index bins[width];
    TALLY_UNROLL
    for (int j = 0; j < width; ++j) bins[j] = arrays.indices(first + j * Team::warp_size + team.lane());
    for (int c = 0; c < arrays.values.columns; ++c) {
      T values[width];
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) values[j] = arrays.values(first + j * Team::warp_size + team.lane(), c);
      target.split(values, Alone{}, [&](Size plane, const Word(&words)[width]) {
        TALLY_UNROLL
        for (int j = 0; j < width; ++j) {
          const Size row = target.row(static_cast<Size>(bins[j]));
          if (target.out.has_row(row) && (!Target::splits || words[j] != 0)) {
            update_atomically<Op>(target.out.data + plane + target.out.offset(row, c), words[j]);
          }
        }
      });
    }
  }
};

template <class Exec, class Source, class Target>
void scatter_cached(const Context<Exec>& context, const Source& source, const Target& target) {
  using Kernel = CachedKernel<Source, Target>;
  constexpr Size word_bytes = sizeof(typename Target::Word);
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, backend::largest_team);
  const Size step = Size{team_size} * Kernel::width;
  const Size teams = std::min<Size>(resident_teams<Exec>(limits, team_size, 1), divide_up(source.size(), step));

  constexpr Size updates_per_emit = 8;  // a guess, which only sizes the cache: the corners of a cell
  const Size updates_per_item = target.out.columns * (is_array_source<Source> ? 1 : updates_per_emit);
  const Size items = divide_up(source.size(), teams);
  const CacheShape shape = CacheShape::choose(target.span(), word_bytes, items * updates_per_item, limits.scratch);
  // Two updates for each slot: long enough for a hot bin to return, short enough to follow a moving window.
  const Size round = round_up(shape.direct ? items + step : 2 * shape.slots / updates_per_item + 1, step);
  backend::launch("tally::scatter::cached", context.exec, {static_cast<int>(teams), team_size, shape.bytes(word_bytes)},
                  Kernel{source, target, shape, round});
}

template <class Op, class Exec, class Source, class T>
void run_scatter(Cached, Context<Exec> context, const Source& source, Array<T> out) {
  scatter_cached(context, source, PlainTarget<Op, T>{out});
}

}  // namespace detail
}  // namespace tally
