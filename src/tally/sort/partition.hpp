// An in-place parallel sample sort. A round takes splitters from a sample and divides a range into up to 256 buckets: a
// host moves blocks of keys, after IPS4o (blocks/), and a GPU runs a parallel American flag sort (flag/). Short buckets
// go to a base case, in team scratch or on one host thread, and the others into the next round. partition/ holds what
// the two have in common.
//
// Wins: on a host always, and on a GPU from about a million keys. The host reads the buckets' sizes after each round,
// so the call waits for its instance. Extra memory: up to the cap; at least 0.8% of the keys and payload on a GPU.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "tally/sort/blocks/partitioner.hpp"
#include "tally/sort/flag/partitioner.hpp"
#include "tally/sort/gpu/base_case.hpp"
#include "tally/sort/host/base_case.hpp"
#include "tally/sort/partition/rounds.hpp"

namespace tally::detail {
namespace sorting {

/// Calls body(rounds). A host runs the team kernels only where the caller asked for a team size.
template <class Exec, class I, class Body>
void with_rounds(const Context<Exec>& context, const Records<I>& records, const Body& body) {
  if constexpr (on_host<Exec>) {
    if (context.team_size == 0) {
      body(Rounds<Exec, I, BlockPartitioner<Exec, I>, HostBaseCase<Exec, I>>(context, records));
      context.report->team_size = 0;
      return;
    }
  }
  body(Rounds<Exec, I, FlagPartitioner<Exec, I>, TeamBaseCase<Exec, I>>(context, records));
}

/// The memory to take for sorting `keys` keys in long ranges: all that helps, or else all that is allowed.
template <class Exec, class AnyRounds>
Size bytes_for_rounds(const Context<Exec>& context, const AnyRounds& rounds, Size longest, Size keys) {
  return keys == 0 ? 0 : std::clamp(allowance(context), rounds.least_bytes(longest), rounds.ample_bytes(keys));
}

}  // namespace sorting

template <class Exec, class I>
void run_sort(Partition, Context<Exec> context, const sorting::Records<I>& records) {
  using namespace sorting;
  auto* const place = context.template take<Interval>(1);
  with_rounds(context, records, [&](const auto& rounds) {
    const Interval whole{0, records.size};
    const bool is_long = records.size > rounds.base_case().longest();
    const Arena arena = context.take_arena(is_long ? bytes_for_rounds(context, rounds, records.size, records.size)
                                                   : rounds.base_case().bytes(1));
    if (context.measuring()) return;
    if (is_long) return rounds.sort({whole}, arena);
    std::vector<Interval> none;
    copy_to_device(context.exec, place, &whole, 1);
    rounds.base_case().sort(Ranges::of(place, 1), arena, none);
  });
}

template <class Exec, class I>
void run_sort(Partition, Context<Exec> context, const sorting::Records<I>& records, const sorting::Ranges& segments) {
  using namespace sorting;
  auto* const place = context.template take<SizeClasses>(1);
  with_rounds(context, records, [&](const auto& rounds) {
    const Size longest_short = rounds.base_case().longest();
    SizeClasses sizes{};
    if (!context.measuring()) {
      sizes = count_size_classes(context, segments, records.size, longest_short, place);
    } else if (records.size > longest_short) {
      sizes.longest = sizes.long_keys = records.size;  // a query reads no offsets, so it allows for one long segment
    }
    const Arena arena = context.take_arena(std::max(bytes_for_segments(context, rounds.base_case(), segments.count),
                                                    bytes_for_rounds(context, rounds, sizes.longest, sizes.long_keys)));
    if (context.measuring()) return;
    std::vector<Interval> rest;
    rounds.base_case().sort(segments, arena, rest, &sizes, place);
    rounds.sort(std::move(rest), arena);
  });
}

}  // namespace tally::detail
