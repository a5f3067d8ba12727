// Exact splitters for a global sort, by multi-way bisection (as in histogram sort).
//
// Each rank has sorted its keys. For each boundary between two ranks' outputs, all ranks narrow a range of key codes
// together: they count their keys up to some probes by binary search, and add the counts in one all-reduce. Invariant:
// the boundary's position lies between the count of all keys below the range and the count of those up to its end.
// Keys that still lie in the range are then equal, or all on one side, and are dealt in rank order, which is stable.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <limits>
#include <vector>

#include "tally/distributed/lists.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// The most probes of one round, over all boundaries. More than one each saves rounds, while latency dominates.
inline Size most_probes(int ranks) {
  constexpr int latency_bound = 4096, most_each = 255;
  return Size{ranks} * std::clamp(latency_bound / ranks, 1, most_each);
}

/// Replaces each code by the number of keys up to and including it.
template <class Key>
struct CountUpTo {
  Array<const Alias<Key>> keys;
  KeyOrder<Key> order;
  Size* probes;

  KOKKOS_FUNCTION void operator()(Size p) const {
    const auto code = static_cast<Key>(probes[p]);
    probes[p] = count_leading(keys.rows, [&](Size i) { return order.encode(keys(i).bits) <= code; });
  }
};

struct Splitter {
  struct Count {
    Size mine, all;
  };
  Size position;  ///< in the whole output
  std::uint64_t low, high;
  Count below, up_to;  ///< the keys before `low`, and those up to and including `high`

  [[nodiscard]] bool settled() const { return low == high || below.all == position || up_to.all == position; }

  /// Probe j of `probes`, which cut the range evenly.
  [[nodiscard]] std::uint64_t probe(Size j, Size probes) const {
    return low + std::min(high - low, (j + 1) * ((high - low) / (probes + 1) + 1) - 1);
  }

  void narrow(const Size* mine, const Size* all, Size probes) {
    const Size j = std::lower_bound(all, all + probes, position) - all;
    const Splitter before = *this;
    if (j > 0) low = before.probe(j - 1, probes) + 1, below = {mine[j - 1], all[j - 1]};
    if (j < probes) high = before.probe(j, probes), up_to = {mine[j], all[j]};
  }
};

/// How many of its `keys` this rank sends to each rank, given where each rank's output starts among all `total` keys.
/// count_up_to(probes) is CountUpTo for host memory.
[[gnu::noinline]] inline std::vector<Size> split_keys(const Network& network, std::span<const Size> starts, Size keys,
                                                      Size total, std::uint64_t last_code,
                                                      Callback<void(std::span<Size>)> count_up_to) {
  const int ranks = network.size();
  const Size each = most_probes(ranks) / ranks;
  std::vector<Splitter> splitters;
  for (const Size start : starts) splitters.push_back({start, 0, last_code, {0, 0}, {keys, total}});
  for (std::vector<Size> mine, all;; mine.clear()) {
    for (const Splitter& splitter : splitters) {
      for (Size j = 0; j < each && !splitter.settled(); ++j) mine.push_back(static_cast<Size>(splitter.probe(j, each)));
    }
    if (mine.empty()) break;
    count_up_to(mine);
    all = mine;
    network.merge(all.data(), std::ssize(all), Ranks::Merge::sum_64);
    Size first = 0;
    for (Splitter& splitter : splitters) {
      if (splitter.settled()) continue;
      splitter.narrow(&mine[first], &all[first], each);
      first += each;
    }
  }

  // Each rank deals the ties at the start of its own output.
  std::vector<Size> ties(ranks), dealt(ranks);
  for (int r = 0; r < ranks; ++r) ties[r] = splitters[r].up_to.mine - splitters[r].below.mine;
  network.all_to_all(ties.data(), dealt.data());
  Size wanted = starts[network.rank()] - splitters[network.rank()].below.all;
  for (Size& count : dealt) wanted -= count = std::min(count, wanted);
  network.all_to_all(dealt.data(), ties.data());

  std::vector<Size> counts(ranks);
  for (int r = ranks - 1; r >= 0; keys -= counts[r--]) counts[r] = keys - splitters[r].below.mine - ties[r];
  return counts;
}

}  // namespace tally::detail::sorting
