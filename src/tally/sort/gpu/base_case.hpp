// The base case on a GPU: a segmented sort of the ranges that fit in team scratch. It hands back the longer ones.
//
// The ranges are listed by size class (ranges.hpp). A team's tile is divided into equal runs of 2^class places, one
// range to a run, and the bitonic network stops at that stage, so one team sorts hundreds of ranges of three keys at
// once. A range of hundreds of keys or more has a team to itself, which tries counting.hpp first. Each range belongs to
// one team, so teams never communicate.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/sort/gpu/counting.hpp"
#include "tally/sort/gpu/tiles.hpp"
#include "tally/sort/ranges.hpp"

namespace tally::detail::sorting {

template <class I>
struct ShortRangeKernel {
  Records<I> records;
  const ShortRange* list;
  int tile_bits;
  int first_counted;  ///< where a tile is one range, and counting is tried, the first in the list; else -1
  /// Where each class begins in the list and in the league. A launch leaves out a class by giving it no teams.
  int first_range[SizeClasses::classes + 1], first_team[SizeClasses::classes + 1];

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int number = team.league_size() - 1 - team.league_rank();  // the slowest classes start first
    if (first_counted >= 0) {
      const ShortRange range = list[first_counted + number];
      CountingSort<I> sorter(team.template scratch<std::byte>(), tile_bits);
      if (sorter.sort(team, records.slice({range.begin(), range.begin() + range.size()}))) return;
      team.barrier();
    }
    int bits = 0, first = 0, end = 0;
    TALLY_UNROLL
    for (int c = SizeClasses::smallest_class; c < SizeClasses::classes; ++c) {
      if (number < first_team[c] || number >= first_team[c + 1]) continue;
      bits = c;
      first = first_range[c] + ((number - first_team[c]) << (tile_bits - c));
      end = first_range[c + 1];
    }
    const Tile<I> tile(team.template scratch<std::byte>(), tile_bits);
    auto* const ranges = team.template scratch<ShortRange>(Tile<I>::bytes(tile_bits));
    for (int run = team.rank(); run < tile.places >> bits; run += team.size()) {
      ranges[run] = first + run < end ? list[first + run] : ShortRange{0};
    }
    team.barrier();

    const int mask = (1 << bits) - 1;
    const auto holds_key = [&](int place) { return (place & mask) < ranges[place >> bits].size(); };
    const auto position_of = [&](int place) {
      return ranges[place >> bits].begin() + (holds_key(place) ? place & mask : 0);
    };
    tile.fill(team, records, position_of, holds_key);
    tile.sort(team, {1, bits}, holds_key);
    tile.drain(team, records, position_of, holds_key);
  }
};

/// HostBaseCase has the same members.
template <class Exec, class I>
class TeamBaseCase {
 public:
  /// Buckets should be this many times shorter than longest(). More of them would not fit one batch under the cap.
  static constexpr Size headroom = 4;

  TeamBaseCase(const Context<Exec>& context, const Records<I>& records)
      : context_(context), records_(records), limits_(backend::limits(context.exec)) {
    constexpr int usual = usual_tile_bits<I>;
    largest_bits_ = tile_bits_within<I>(limits_, largest_class, sizeof(ShortRange));
    shared_bits_ = std::min(usual, largest_bits_);
    while (scratch(shared_bits_, SizeClasses::smallest_class) > limits_.scratch) --shared_bits_;
  }

  [[nodiscard]] Size longest() const { return Size{1} << largest_bits_; }

  /// The extra memory that sorts this many ranges in one go.
  [[nodiscard]] Size bytes(Size ranges) const {
    const Size long_ranges = std::min(ranges, records_.size / longest());
    return ranges * Size{sizeof(ShortRange)} + long_ranges * Size{sizeof(Interval)} + Size{sizeof(SizeClasses)} +
           3 * Arena::alignment;
  }

  /// Sorts the ranges of up to longest() keys, and appends the others to `rest`. `known` is their histogram, if
  /// one was made, and `place` is where it lies.
  void sort(const Ranges& ranges, Arena arena, std::vector<Interval>& rest, const SizeClasses* known = nullptr,
            SizeClasses* place = nullptr) const {
    Size at_once = std::min(ranges.count, most_at_once);
    while (at_once > 1 && bytes(at_once) > arena.available()) at_once = divide_up(at_once, 2);
    if (known && at_once == ranges.count) return sort_counted(ranges, *known, place, arena, rest);
    place = arena.take<SizeClasses>(1);
    for (Size done = 0; done < ranges.count; done += at_once) {
      const Ranges part = ranges.part(done, at_once);
      sort_counted(part, count_size_classes(context_, part, records_.size, longest(), place), place, arena, rest);
    }
  }

 private:
  static constexpr int smallest_counted_class = 9;               // a shorter range cannot keep a warp busy
  static constexpr int largest_class = I::bytes <= 8 ? 14 : 13;  // the most that a full team holds in registers
  static constexpr Size most_at_once = Size{1} << 28;            // keeps places in the list within an int

  static std::size_t scratch(int tile_bits, int smallest) {
    return Tile<I>::bytes(tile_bits) + (sizeof(ShortRange) << (tile_bits - smallest));
  }

  void sort_counted(const Ranges& ranges, const SizeClasses& sizes, SizeClasses* place, Arena arena,
                    std::vector<Interval>& rest) const {
    const Size long_count = sizes.count[SizeClasses::long_class];
    auto* const short_list = arena.take<ShortRange>(ranges.count);
    auto* const long_list = arena.take<Interval>(long_count);
    launch_size_classes("tally::sort::size_classes::list", context_,
                        {ranges, records_.size, longest(), place, short_list, long_list});
    if (long_count > 0) {
      rest.resize(rest.size() + long_count);
      copy_to_host(context_.exec, &rest[rest.size() - long_count], long_list, long_count);
    }
    int bits = largest_bits_;
    for (; bits > shared_bits_ || can_count(bits); --bits) launch(sizes, short_list, bits, {bits, bits + 1});
    launch(sizes, short_list, shared_bits_, {SizeClasses::smallest_class, bits + 1});
  }

  /// Enough threads for the counting sort too, where the tile is one range.
  [[nodiscard]] int team_size(int tile_bits, bool one_range) const {
    if (!one_range) return tile_team_size<I>(context_, limits_, tile_bits);
    return team_size_for(context_, limits_, (1 << tile_bits) / CountingSort<I>::per_thread, network_threads<I>);
  }

  [[nodiscard]] std::size_t counting_scratch(int bits) const {
    return CountingSort<I>::bytes(bits, team_size(bits, true) / limits_.warp_size);
  }

  [[nodiscard]] bool can_count(int bits) const {
    const int threads = (1 << bits) / CountingSort<I>::per_thread;
    return bits >= smallest_counted_class && threads >= limits_.warp_size && team_size(bits, true) >= threads &&
           counting_scratch(bits) <= limits_.scratch;
  }

  void launch(const SizeClasses& sizes, const ShortRange* list, int tile_bits, Interval classes) const {
    const bool counting = classes.begin == tile_bits && can_count(tile_bits);
    ShortRangeKernel<I> kernel{records_, list, tile_bits, -1, {}, {}};
    for (int c = SizeClasses::smallest_class; c < SizeClasses::classes; ++c) {
      const Size teams = c >= classes.begin && c < classes.end ? divide_up(sizes.count[c], 1 << (tile_bits - c)) : 0;
      kernel.first_range[c + 1] = kernel.first_range[c] + static_cast<int>(sizes.count[c]);
      kernel.first_team[c + 1] = kernel.first_team[c] + static_cast<int>(teams);
    }
    if (kernel.first_team[SizeClasses::classes] == 0) return;
    if (counting) kernel.first_counted = kernel.first_range[tile_bits];
    const backend::Shape shape{kernel.first_team[SizeClasses::classes], team_size(tile_bits, counting),
                               std::max(scratch(tile_bits, classes.begin), counting ? counting_scratch(tile_bits) : 0)};
    backend::launch<network_threads<I>>("tally::sort::short_ranges", context_.exec, shape, kernel);
  }

  Context<Exec> context_;
  Records<I> records_;
  backend::Limits limits_;
  int largest_bits_;  ///< the largest class
  int shared_bits_;   ///< the classes up to this one share a launch, and tiles of this size
};

/// The extra memory to take for `count` segments: all that helps, or else all that is allowed.
template <class Exec, class BaseCase>
Size bytes_for_segments(const Context<Exec>& context, const BaseCase& base_case, Size count) {
  constexpr Size fewest_at_once = 256;  // with fewer, the launches would take all the time
  return std::clamp(allowance(context), base_case.bytes(std::min(count, fewest_at_once)), base_case.bytes(count));
}

/// Checks a caller's segments, sorts the short ones, and returns the long ones.
template <class Exec, class I>
std::vector<Interval> sort_short_segments(Context<Exec> context, const Records<I>& records, const Ranges& segments) {
  const TeamBaseCase<Exec, I> base_case(context, records);
  auto* const place = context.template take<SizeClasses>(1);
  const Arena arena = context.take_arena(bytes_for_segments(context, base_case, segments.count));
  if (context.measuring()) return {};
  const SizeClasses sizes = count_size_classes(context, segments, records.size, base_case.longest(), place);
  std::vector<Interval> rest;
  base_case.sort(segments, arena, rest, &sizes, place);
  return rest;
}

}  // namespace tally::detail::sorting
