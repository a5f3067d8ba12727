// cached: the tuned path of a GPU. Each team samples its share of the updates. Where their bins lie close
// together it keeps that range in scratch, and otherwise whichever bins are hot (team_cache.hpp); where equal
// bins follow one another, it combines them in each thread and warp first (team_feed.hpp). It runs near the
// speed of memory where updates collide, and at the speed of `atomic` where they do not. An output that spans
// 2^32 elements or more gets plain atomics. No extra memory. A functor is called again for the sample.
#pragma once

#include "tally/core/teams.hpp"
#include "tally/primitives/team.hpp"
#include "tally/scatter/atomic.hpp"
#include "tally/scatter/team_feed.hpp"

namespace tally {

struct Cached {
  static constexpr std::string_view name = "cached";
};

namespace detail {

/// What a team's sample shows.
struct Glance {
  static constexpr int items = 1024;
  Key lowest = no_key, highest = 0;
  std::uint32_t updates = 0;
  std::uint32_t repeats = 0;  ///< items whose neighbour goes to the same place
};

template <class Source, class Target>
struct CachedKernel {
  using Word = typename Target::Word;

  Source source;
  Target target;
  CacheRoom<Word> room;
  Key keys;      ///< in a plane
  Size longest;  ///< items in a window's round; whole steps of the team
  Size lesson;   ///< items from which a table learns, likewise
  Size step;
  Size private_updates;  ///< where set, a team has this many and no need to sample: each lane gets a copy of every bin

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr Size lessons_frozen = 24;  // then the table learns afresh, in case other bins have become hot
    using Cache = TeamCache<typename Target::Op, Word, Team>;
    Cache cache(team, room);
    const Interval mine = share(source.size(), team.league_rank(), team.league_size(), Team::warp_size * feed_width);
    bool in_windows = true, has_runs = false;
    Size length = longest;
    for (Size begin = mine.begin; begin < mine.end;) {
      in_windows = in_windows && try_window(team, cache, {begin, mine.end}, length, has_runs);
      if (!in_windows && cache.table == Cache::Table::closed) {
        cache.open_table();
        length = lesson;
      }
      const Interval items{begin, Kokkos::min(begin + length, mine.end)};
      TeamFeed<Team, Target>{team, target, cache}.add(source, items, has_runs);
      begin = items.end;
      if (in_windows) {
        cache.close_window();
      } else if (cache.table == Cache::Table::learning && begin < mine.end) {
        team.barrier();
        cache.table = Cache::Table::frozen;
        length = lessons_frozen * lesson;
      } else {
        cache.close_table();
      }
    }
  }

 private:
  /// Opens a window for the next `length` items, shortening that where it helps, unless none would pay.
  template <class Team, class Cache>
  KOKKOS_FORCEINLINE_FUNCTION bool try_window(const Team& team, Cache& cache, Interval rest, Size& length,
                                              bool& has_runs) const {
    Key first = 0;
    Size span = keys, updates = private_updates;
    for (int attempt = 0; private_updates == 0; ++attempt) {
      const Size count = Kokkos::min(length, rest.size());
      const Glance seen = glance(team, {rest.begin, rest.begin + count});
      has_runs = seen.repeats > Glance::items / 4;
      updates = count * seen.updates / Glance::items;
      const Size margin =
          Size{seen.highest - seen.lowest} / 64 + 8 * target.out.row_stride;  // for what the sample missed
      first = static_cast<Key>(Kokkos::max<Size>(seen.lowest - margin, 0));
      span = Kokkos::min<Size>(seen.highest + margin + 1, keys) - first;
      // Scattered repeats mean hot bins. Floats need copies of those, which a window this wide has no room for.
      const bool hot =
          rounds<typename Target::Op, Word> && Team::warp_size > 1 && !has_runs && seen.repeats > Glance::items / 200;
      if (hot && 2 * span > keys && 4 * span > room.capacity()) return false;
      if (seen.updates > 0 && span <= room.capacity() && 4 * span <= 3 * updates) break;
      if (keys <= static_cast<Key>(room.capacity())) {
        first = 0;
        span = keys;
        break;
      }
      // If the bins move along with the items, a shorter stretch covers fewer.
      if (seen.updates == 0 || 4 * span > 3 * updates || attempt > 0) return false;
      length = round_up(count / (span * 9 / 8 / room.capacity() + 1) + 1, step);
    }
    cache.open_window(first, static_cast<Key>(span), updates);
    return true;
  }

  /// One item from each of many equal stretches, at a pseudo-random place so that no period is followed.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Glance glance(const Team& team, Interval items) const {
    Glance seen;
    for (int s = team.rank(); s < Glance::items; s += team.size()) {
      const Size i = items.begin + ((Size{s} << 16 | (s * 0x9e3779b1U >> 16)) * items.size() >> 16) / Glance::items;
      Key last = no_key, neighbour = no_key;
      auto note = [&](Size bin, int c, auto) {
        last = key_of(target, bin, c);
        if (last == no_key) return;
        seen.lowest = Kokkos::min(seen.lowest, last);
        seen.highest = Kokkos::max(seen.highest, last);
        ++seen.updates;
      };
      auto note_neighbour = [&](Size bin, int c, auto) { neighbour = key_of(target, bin, c); };
      source.visit(i, note);
      source.visit(Kokkos::min(i + 1, items.end - 1), note_neighbour);
      seen.repeats += last == neighbour && last != no_key ? 1 : 0;
    }
    const auto merge = [](Glance& a, const Glance& b) {
      a = {Kokkos::min(a.lowest, b.lowest), Kokkos::max(a.highest, b.highest), a.updates + b.updates,
           a.repeats + b.repeats};
    };
    static_assert(sizeof(Glance) <= CacheRoom<Word>::header_bytes);
    team_reduce(team, seen, merge, room.header_bytes);
    if (team.rank() == 0) *team.template scratch<Glance>() = seen;
    team.barrier();
    seen = *team.template scratch<Glance>();
    team.barrier();
    return seen;
  }
};

template <class Exec, class Source, class Target>
void scatter_cached(const Context<Exec>& context, const Source& source, const Target& target) {
  using Word = typename Target::Word;
  using Room = CacheRoom<Word>;
  constexpr Size most_bytes = 194 << 10;    // the rest of a multiprocessor's memory is L1, for loads in flight
  constexpr Size copies_bytes = 128 << 10;  // more copies of few bins would gain less than that L1 is worth
  constexpr Size updates_per_emit = 8;      // a guess, which only sizes the cache: the corners of a cell
  constexpr Size most_components = 1 << 10, most_updates = Size{1} << 30;  // a round counts in 32 bits
  if (target.span() > most_cached_words || target.out.columns > most_components)
    return scatter_atomically(context, source, target);

  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, backend::largest_team);
  const Size step = Size{team_size} * feed_width;
  const Size teams = std::min<Size>(resident_teams<Exec>(limits, team_size, 1), divide_up(source.size(), step));
  const Size per_item = target.out.columns * (is_array_source<Source> ? 1 : updates_per_emit);
  const Size updates = divide_up(source.size(), teams) * per_item, slot_bytes = sizeof(Word) + sizeof(Key);

  const Size limit = std::min<Size>(most_bytes, limits.scratch - Room::header_bytes), keys = target.out.span();
  Room room{target.out.data, static_cast<Key>(target.out.size()), target.planes(),
            static_cast<int>(std::min(limit, copies_bytes)), 0};
  const bool private_copies =
      keys <= room.capacity() && 1 << room.copies_shift(keys, updates) >= std::min(Room::banks, team_size);
  if (!private_copies) room.bytes = static_cast<int>(limit);
  room.table_shift = std::max(floor_log2(std::min(room.bytes / slot_bytes, updates)), 1);
  const Size lesson = round_up(std::max<Size>((Size{1} << room.table_shift) / 2 / per_item, 1), step);  // half fills it
  constexpr Size pays_for_sample = 1 << 15;
  backend::launch("tally::scatter::cached", context.exec,
                  {static_cast<int>(teams), team_size, static_cast<std::size_t>(Room::header_bytes + room.bytes)},
                  CachedKernel<Source, Target>{source, target, room, static_cast<Key>(keys),
                                               round_up(most_updates / per_item, step), lesson, step,
                                               private_copies && updates < pays_for_sample ? updates : 0});
}

template <class Op, class Exec, class Source, class T>
void run_scatter(Cached, Context<Exec> context, const Source& source, Array<T> out) {
  scatter_cached(context, source, PlainTarget<Op, T>{out});
}

}  // namespace detail
}  // namespace tally
