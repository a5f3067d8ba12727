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

/// Places one part. Item i has the digit digit_of(i), store(i, record) writes it, and prefetch(i) asks for what they
/// read.
///
/// A block's places are all taken before any record is stored. In one loop, each load of a counter would follow stores
/// whose addresses wait for other counters, and the processor would often guess wrongly whether they meet.
template <class Record, class Digit, class Store, class Prefetch>
void place_by_digit(Record* to, Position* next, Interval items, const Digit digit_of, const Store store,
                    const Prefetch prefetch) {
  constexpr int block = 256, group = 8;  // a group of the widest inputs is a cache line
  Position places[block];
  for (Size first = items.begin; first < items.end; first += block) {
    const int count = static_cast<int>(std::min<Size>(block, items.end - first));
    for (int j = 0; j < count; ++j) places[j] = digit_of(first + j);
    const auto take_place = [&](int j) { places[j] = next[places[j]]++; };
    int j = 0;
    for (; j + group <= count; j += group) {
      prefetch(std::min(first + j + 2 * block, items.end - 1));
      unrolled<group>([&](int k) { take_place(j + k); });
    }
    for (; j < count; ++j) take_place(j);
    for (j = 0; j < count; ++j) {
      store(first + j, to[places[j]]);
      // There are too many streams of writes for the hardware to prefetch.
      backend::prefetch(reinterpret_cast<std::uintptr_t>(to + places[j]) + backend::cache_line_bytes);
    }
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
    place_by_digit(
        pass.to, pass.counts_of(part), share(pass.indices.count, part, pass.parts),
        [split = pass](Size i) { return split.digit(split.pair(i).bin); },
        [split = pass](Size i, BinAndPosition& record) { record = split.pair(i); },
        [split = pass](Size i) { backend::prefetch(split.from ? split.from + i : split.indices.address(i)); });
  });
}

}  // namespace tally::detail
