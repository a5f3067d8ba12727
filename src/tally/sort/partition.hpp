// An in-place sample sort that moves keys in blocks, after IPS4o. A round divides a range into up to 256
// buckets in four steps, each a header in partition/: sample, classify, route, permute. Buckets that fit are
// finished in team scratch, or by one thread of a host; the others go into the next round. Unlike IPS4o, it
// works out every block's target beforehand, so that tens of thousands of walkers share no counter.
//
// Wins: on a host always, and on a GPU from about a million keys. The host reads the buckets' sizes after each
// round, so the call waits for its instance.
// Extra memory: up to the cap; at least 1.6% of the keys and payload on a GPU.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "tally/sort/partition/classify.hpp"
#include "tally/sort/partition/host_classify.hpp"
#include "tally/sort/partition/host_finish.hpp"
#include "tally/sort/partition/rounds.hpp"
#include "tally/sort/segments.hpp"

namespace tally {

struct Partition {
  static constexpr std::string_view name = "partition";
};

namespace detail {
namespace sorting {

/// Calls body(rounds). A host runs the team kernels only where the caller asked for a team size.
template <class Exec, class I, class Body>
void with_rounds(const Context<Exec>& context, const Records<I>& records, const Body& body) {
  if constexpr (on_host<Exec>) {
    if (context.team_size == 0) {
      body(Rounds<Exec, I, HostClassifier<Exec, I>, HostFinisher<Exec, I>>(context, records));
      context.report->team_size = 0;
      return;
    }
  }
  body(Rounds<Exec, I, TeamClassifier<Exec, I>, TeamFinisher<Exec, I>>(context, records));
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
  with_rounds(context, records, [&](const auto& rounds) {
    const Interval whole{0, records.size};
    auto* const place = context.template take<Interval>(1);
    if (records.size > rounds.finisher().longest()) {
      return rounds.sort({whole}, context.take_arena(bytes_for_rounds(context, rounds, records.size, records.size)));
    }
    const Arena arena = context.take_arena(rounds.finisher().bytes(1));
    std::vector<Interval> none;
    copy_to_device(context.exec, place, &whole, 1);
    rounds.finisher().finish(Ranges::of(place, 1), arena, none);
  });
}

template <class Exec, class I>
void run_sort(Partition, Context<Exec> context, const sorting::Records<I>& records, const sorting::Ranges& segments) {
  using namespace sorting;
  with_rounds(context, records, [&](const auto& rounds) {
    auto* const place = context.template take<Census>(1);
    const Census census = take_census(context, segments, records.size, rounds.finisher().longest(), place);
    const Arena arena =
        context.take_arena(std::max(bytes_for_segments(context, rounds.finisher(), segments.count),
                                    bytes_for_rounds(context, rounds, census.longest, census.long_keys)));
    std::vector<Interval> rest;
    rounds.finisher().finish(segments, arena, rest, &census, place);
    rounds.sort(std::move(rest), arena);
  });
}

}  // namespace detail
}  // namespace tally
