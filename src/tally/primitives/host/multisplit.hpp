// A stable multisplit on a host: each thread counts the digits of its share, and then places it.
#pragma once

#include <algorithm>
#include <utility>

#include "tally/backend/vector_ops.hpp"
#include "tally/core/host.hpp"
#include "tally/primitives/pairs.hpp"

namespace tally::detail {

/// Turns each part's count of each digit into the place of the first such record.
inline void counts_to_places(Position* counts, int parts, Size digits) {
  Position place = 0;
  for (Size digit = 0; digit < digits; ++digit) {
    for (int part = 0; part < parts; ++part) place += std::exchange(counts[part * digits + digit], place);
  }
}

/// Places one part, of which make(i) gives a digit and a record. There are too many streams of writes for the hardware
/// to prefetch.
template <class Record, class Make>
void place_by_digit(Record* to, Position* next, Interval items, const Make make) {
  for (Size i = items.begin; i < items.end; ++i) {
    const auto [digit, record] = make(i);
    Record* const place = to + next[digit]++;
    *place = record;
    backend::prefetch(reinterpret_cast<std::uintptr_t>(place) + backend::cache_line_bytes);
  }
}

template <class Exec>
void multisplit_on_host(const Exec& exec, const Multisplit& pass) {
  if (!pass.from) {
    run_tasks("tally::multisplit::order", exec, pass.parts, [&](int part) {
      const AnyIndices indices = pass.indices;
      const Interval own = share(indices.count, part, pass.parts);
      Size i = std::max<Size>(own.begin, 1);
      while (i < own.end && indices(i - 1) <= indices(i)) ++i;
      pass.descents()[part] = i < own.end ? 1 : 0;
    });
    const bool descends = std::count(pass.descents(), pass.descents() + pass.parts, 1) > 0;
    *pass.order = descends ? IndexOrder::shuffled : IndexOrder::ascending;
  }
  if (*pass.order != IndexOrder::shuffled) return;

  run_tasks("tally::multisplit::count", exec, pass.parts, [&](int part) {
    const Multisplit split = pass;  // stores to the counts cannot alias a local copy
    const Interval own = share(split.indices.count, part, split.parts);
    Position* const counts = split.counts_of(part);
    std::fill_n(counts, split.digits(), 0);
    for (Size i = own.begin; i < own.end; ++i) ++counts[split.digit(split.pair(i).bin)];
  });
  counts_to_places(pass.counts, pass.parts, pass.digits());
  run_tasks("tally::multisplit::place", exec, pass.parts, [&](int part) {
    place_by_digit(pass.to, pass.counts_of(part), share(pass.indices.count, part, pass.parts), [split = pass](Size i) {
      const BinAndPosition pair = split.pair(i);
      return std::pair(split.digit(pair.bin), pair);
    });
  });
}

}  // namespace tally::detail
