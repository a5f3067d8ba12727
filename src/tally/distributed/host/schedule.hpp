// Splits one host thread's updates into boundary and interior stretches, so that the ghosts are complete, and can be
// sent, before the interior is touched. Each update is still read once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tally/distributed/lists.hpp"

namespace tally::detail {

/// Adds updates that name no ghost, and then those up to `end`, which may.
inline void add_stretches(Schedule& schedule, Interval interior, Size end) {
  constexpr Size shortest = 16384;  // to skip fewer updates and come back would break the streams of memory
  constexpr Size longest = 65536;   // between two calls that let MPI advance
  if (interior.size() < shortest) interior.end = interior.begin;
  for (Size first = interior.begin; first < interior.end; first += longest) {
    schedule.interior.push_back({first, std::min(first + longest, interior.end)});
  }
  if (!schedule.boundary.empty() && schedule.boundary.back().end == interior.end) {
    schedule.boundary.back().end = end;
  } else if (interior.end < end) {
    schedule.boundary.push_back({interior.end, end});
  }
}

/// Sets lists.schedule, and returns the most updates that any slot takes.
inline Size make_schedule(ExchangeLists& lists) {
  constexpr Size block = 512;                                   // the grain of the stretches
  constexpr std::uint32_t cached_lines = 4096, line_slots = 8;  // a model of a private cache, direct-mapped
  const auto* const slots = static_cast<const std::uint32_t*>(lists.slots.data);
  const Size updates = lists.slots.count;
  // Counting in all slots would cost a rank with few updates more than the bound is worth.
  const Size slot_count = lists.first_ghost_slot() + lists.ghosts();
  const bool counts = updates >= slot_count / 8 && updates <= Size{UINT32_MAX};
  std::vector<std::uint32_t> taken(counts ? slot_count : 0), cache(cached_lines);
  Size misses = 0, since_ghost = 0;
  for (Size first = 0; first < updates; first += block) {
    const Size end = std::min(first + block, updates);
    std::uint32_t highest = 0;
    for (Size i = first; i < end; ++i) {
      const std::uint32_t line = slots[i] / line_slots;
      misses += cache[line % cached_lines] != line ? 1 : 0;
      cache[line % cached_lines] = line;
      highest = std::max(highest, slots[i]);
      if (counts) ++taken[slots[i]];
    }
    if (highest < lists.owned.size()) continue;
    add_stretches(lists.schedule, {since_ghost, first}, end);
    since_ghost = end;
  }
  add_stretches(lists.schedule, {since_ghost, updates}, updates);
  lists.schedule.scattered = misses > updates / 4;
  if (!counts) return updates;
  taken[lists.owned.size()] = 0;  // these are dropped
  return *std::max_element(taken.begin(), taken.end());
}

}  // namespace tally::detail
