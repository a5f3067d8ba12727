// A stable multisplit on a host: each thread counts the digits of its share, and then places it.
#pragma once

#include <algorithm>
#include <utility>

#include "tally/core/host.hpp"
#include "tally/primitives/pairs.hpp"

namespace tally::detail {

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
  Position place = 0;
  for (int digit = 0; digit < pass.digits(); ++digit) {
    for (int part = 0; part < pass.parts; ++part) place += std::exchange(pass.counts_of(part)[digit], place);
  }
  run_tasks("tally::multisplit::place", exec, pass.parts, [&](int part) {
    const Multisplit split = pass;
    const Interval own = share(split.indices.count, part, split.parts);
    Position* const next = split.counts_of(part);
    for (Size i = own.begin; i < own.end; ++i) {
      const BinAndPosition pair = split.pair(i);
      split.to[next[split.digit(pair.bin)]++] = pair;
    }
  });
}

}  // namespace tally::detail
