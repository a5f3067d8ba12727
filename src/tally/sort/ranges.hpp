// Many ranges of one array, which are a caller's segments or a partition's buckets, and their grouping by length.
//
// The grouping is a counting sort in two launches of one kernel: a histogram of the size classes, which also checks the
// bounds, and then a scatter into lists. Each team takes an equal share of the ranges and counts in scratch, so it
// makes one global atomic for each class.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/core/copy.hpp"
#include "tally/core/teams.hpp"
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

/// What the context still allows, as a size.
template <class Exec>
Size allowance(const Context<Exec>& context) {
  return static_cast<Size>(std::min(context.available(), std::size_t{1} << 62));
}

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

/// A histogram of lengths. Class c holds the ranges of up to 2^c keys, and class 0 those too long for the base case.
struct SizeClasses {
  static constexpr int classes = ShortRange::size_bits, long_class = 0;
  static constexpr int smallest_class = 3;  // below it, a tile's list of ranges would rival its keys in size

  Size count[classes], listed[classes];
  Size long_keys, longest;  ///< the total and the largest length in the long class
  Size from_first_bad;      ///< the ranges from the first one that is reversed or out of bounds on; 0 if none is
};

/// Counts the ranges; or, given the lists, writes the ranges into them, with the short ones by rising class.
struct SizeClassKernel {
  Ranges ranges;
  Size keys, longest_short;
  SizeClasses* sizes;
  ShortRange* short_list = nullptr;
  Interval* long_list = nullptr;

  static constexpr int none = -1;
  static constexpr std::size_t scratch = SizeClasses::classes * (sizeof(Size) + sizeof(std::uint32_t));

  [[nodiscard]] KOKKOS_FUNCTION int class_of(Interval range) const {
    if (range.size() > longest_short) return SizeClasses::long_class;
    return range.size() < 2
               ? none
               : Kokkos::clamp(bits_for(range.size()), +SizeClasses::smallest_class, SizeClasses::classes - 1);
  }

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const starts = team.template scratch<Size>();
    auto* const counts = team.template scratch<std::uint32_t>(SizeClasses::classes * sizeof(Size));
    const Interval mine = share(ranges.count, team.league_rank(), team.league_size());
    const bool listing = short_list != nullptr;
    for (int c = team.rank(); c < SizeClasses::classes; c += team.size()) counts[c] = 0;
    team.barrier();
    for (Size i = mine.begin + team.rank(); i < mine.end; i += team.size()) {
      const Interval range = ranges[i];
      if (range.begin < 0 || range.end < range.begin || range.end > keys) {
        Kokkos::atomic_max(&sizes->from_first_bad, ranges.count - i);
        continue;
      }
      const int c = class_of(range);
      if (c != none) team.add(&counts[c], std::uint32_t{1});
      if (c == SizeClasses::long_class && !listing) {
        Kokkos::atomic_add(&sizes->long_keys, range.size());
        Kokkos::atomic_max(&sizes->longest, range.size());
      }
    }
    team.barrier();
    for (int c = team.rank(); c < SizeClasses::classes; c += team.size()) {
      if (counts[c] == 0) continue;
      starts[c] = Kokkos::atomic_fetch_add(listing ? &sizes->listed[c] : &sizes->count[c], Size{counts[c]});
      for (int below = SizeClasses::smallest_class; listing && below < c; ++below) starts[c] += sizes->count[below];
      counts[c] = 0;
    }
    if (!listing) return;
    team.barrier();
    for (Size i = mine.begin + team.rank(); i < mine.end; i += team.size()) {
      const Interval range = ranges[i];
      const int c = class_of(range);
      if (c == none) continue;
      const Size place = starts[c] + team.fetch_add(&counts[c], 1);
      if (c == SizeClasses::long_class) {
        long_list[place] = range;
      } else {
        short_list[place] = ShortRange::of(range);
      }
    }
  }
};

template <class Exec>
void launch_size_classes(const char* label, const Context<Exec>& context, const SizeClassKernel& kernel) {
  constexpr int threads = 512, teams_per_multiprocessor = 4;  // fills a GPU, with little contention at the counters
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, threads, threads);
  const Size teams = std::min<Size>(divide_up(kernel.ranges.count, threads),
                                    resident_teams<Exec>(limits, team_size, teams_per_multiprocessor));
  backend::launch<threads>(label, context.exec, {static_cast<int>(teams), team_size, SizeClassKernel::scratch}, kernel);
}

struct ClearSizeClasses {
  SizeClasses* sizes;
  KOKKOS_FUNCTION void operator()(Size) const { *sizes = {}; }
};

/// Leaves the histogram in `place` and returns a copy. Throws where a range is not within the keys.
template <class Exec>
SizeClasses count_size_classes(const Context<Exec>& context, const Ranges& ranges, Size keys, Size longest_short,
                               SizeClasses* place) {
  Kokkos::parallel_for("tally::sort::size_classes::clear", Range<Exec>(context.exec, 0, 1), ClearSizeClasses{place});
  launch_size_classes("tally::sort::size_classes::count", context, {ranges, keys, longest_short, place});
  SizeClasses sizes;
  copy_to_host(context.exec, &sizes, place, 1);
  if (sizes.from_first_bad > 0) {
    const Size segment = ranges.count - sizes.from_first_bad;
    fail("tally::sort_segments: offsets ", segment, " and ", segment + 1, " must ascend and lie within the ", keys,
         " keys");
  }
  return sizes;
}

}  // namespace tally::detail::sorting
