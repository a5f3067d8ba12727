// Many ranges of one array, a caller's segments or a partition's buckets, and their census by length.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/core/copy.hpp"
#include "tally/core/teams.hpp"
#include "tally/sort/arena.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// Range i runs from bound first + i * stride to the bound `gap` further on.
struct Ranges {
  enum class Bound { i32, u32, i64 };
  const void* bounds;
  Bound type;
  Size count, stride, gap, first = 0;

  static Ranges of(const Interval* intervals, Size count) { return {intervals, Bound::i64, count, 2, 1}; }

  [[nodiscard]] KOKKOS_FUNCTION Size bound(Size i) const {
    if (type == Bound::i64) return static_cast<const Alias<std::int64_t>*>(bounds)[i].bits;
    const std::uint32_t word = static_cast<const Alias<std::uint32_t>*>(bounds)[i].bits;
    return type == Bound::u32 ? Size{word} : Size{static_cast<std::int32_t>(word)};
  }
  KOKKOS_FUNCTION Interval operator[](Size i) const {
    return {bound(first + i * stride), bound(first + i * stride + gap)};
  }
  [[nodiscard]] Ranges part(Size from, Size most) const {
    return {bounds, type, std::min(most, count - from), stride, gap, first + from * stride};
  }
};

/// A short range in one word.
struct ShortRange {
  static constexpr int size_bits = 16;
  std::uint64_t word;

  KOKKOS_FUNCTION static ShortRange of(Interval range) {
    return {static_cast<std::uint64_t>(range.begin << size_bits | range.size())};
  }
  [[nodiscard]] KOKKOS_FUNCTION Size begin() const { return static_cast<Size>(word >> size_bits); }
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return static_cast<int>(word & ((1 << size_bits) - 1)); }
};

/// Class c holds the short ranges of up to 2^c keys; class 0 holds the long ones.
struct Census {
  static constexpr int classes = ShortRange::size_bits, long_class = 0;
  static constexpr int smallest_class = 3;  // below it, a tile's list of ranges would rival its keys in size

  Size count[classes], listed[classes];
  Size long_keys, longest;
  Size from_first_bad;  ///< the ranges from the first one that is reversed or out of bounds on; 0 if none is
};

/// Counts the ranges; or, given the lists, writes the ranges into them, with the short ones by rising class.
struct CensusKernel {
  Ranges ranges;
  Size keys, longest_short;
  Census* census;
  ShortRange* short_list = nullptr;
  Interval* long_list = nullptr;

  static constexpr int none = -1;
  static constexpr std::size_t scratch = Census::classes * (sizeof(Size) + sizeof(std::uint32_t));

  [[nodiscard]] KOKKOS_FUNCTION int class_of(Interval range) const {
    if (range.size() > longest_short) return Census::long_class;
    return range.size() < 2 ? none
                            : Kokkos::clamp(bits_for(range.size()), +Census::smallest_class, Census::classes - 1);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const starts = team.template scratch<Size>();
    auto* const counts = team.template scratch<std::uint32_t>(Census::classes * sizeof(Size));
    const Interval mine = share(ranges.count, team.league_rank(), team.league_size());
    const bool listing = short_list != nullptr;
    for (int c = team.rank(); c < Census::classes; c += team.size()) counts[c] = 0;
    team.barrier();
    for (Size i = mine.begin + team.rank(); i < mine.end; i += team.size()) {
      const Interval range = ranges[i];
      if (range.begin < 0 || range.end < range.begin || range.end > keys) {
        Kokkos::atomic_max(&census->from_first_bad, ranges.count - i);
        continue;
      }
      const int c = class_of(range);
      if (c != none) team.add(&counts[c], std::uint32_t{1});
      if (c == Census::long_class && !listing) {
        Kokkos::atomic_add(&census->long_keys, range.size());
        Kokkos::atomic_max(&census->longest, range.size());
      }
    }
    team.barrier();
    for (int c = team.rank(); c < Census::classes; c += team.size()) {
      if (counts[c] == 0) continue;
      starts[c] = Kokkos::atomic_fetch_add(listing ? &census->listed[c] : &census->count[c], Size{counts[c]});
      for (int below = Census::smallest_class; listing && below < c; ++below) starts[c] += census->count[below];
      counts[c] = 0;
    }
    if (!listing) return;
    team.barrier();
    for (Size i = mine.begin + team.rank(); i < mine.end; i += team.size()) {
      const Interval range = ranges[i];
      const int c = class_of(range);
      if (c == none) continue;
      const Size place = starts[c] + team.fetch_add(&counts[c], 1);
      if (c == Census::long_class) {
        long_list[place] = range;
      } else {
        short_list[place] = ShortRange::of(range);
      }
    }
  }
};

template <class Exec>
void launch_census(const char* label, const Context<Exec>& context, const CensusKernel& kernel) {
  constexpr int threads = 512, teams_per_multiprocessor = 4;  // fills a GPU; few teams meet at the counters
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, threads, threads);
  const Size teams = std::min<Size>(divide_up(kernel.ranges.count, threads),
                                    resident_teams<Exec>(limits, team_size, teams_per_multiprocessor));
  backend::launch<threads>(label, context.exec, {static_cast<int>(teams), team_size, CensusKernel::scratch}, kernel);
}

struct ClearCensus {
  Census* census;
  KOKKOS_FUNCTION void operator()(Size) const { *census = {}; }
};

/// Leaves the census in `place` and returns a copy. Throws where a range is not within the keys.
template <class Exec>
Census take_census(const Context<Exec>& context, const Ranges& ranges, Size keys, Size longest_short, Census* place) {
  Kokkos::parallel_for("tally::sort::census::clear", Range<Exec>(context.exec, 0, 1), ClearCensus{place});
  launch_census("tally::sort::census::count", context, {ranges, keys, longest_short, place});
  Census census;
  copy_to_host(context.exec, &census, place, 1);
  if (census.from_first_bad > 0) {
    const Size segment = ranges.count - census.from_first_bad;
    fail("tally::sort_segments: offsets ", segment, " and ", segment + 1, " must ascend and lie within the ", keys,
         " keys");
  }
  return census;
}

}  // namespace tally::detail::sorting
