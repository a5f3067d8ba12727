// Chooses from the size alone: `bitonic` for a short array on a GPU, `partition` for all else, and `bitonic`
// again where the cap leaves `partition` too little memory.
#pragma once

#include "tally/sort/bitonic.hpp"
#include "tally/sort/partition.hpp"

namespace tally::detail {
namespace sorting {

/// Up to here the network's extra passes cost a GPU less than partition's launches and its waits for the host.
inline constexpr Size bitonic_bytes = Size{8} << 20;

}  // namespace sorting

/// `segments` is one sorting::Ranges, or nothing.
template <class Exec, class I, class... Segments>
void run_sort(Auto, Context<Exec> context, const sorting::Records<I>& records, const Segments&... segments) {
  if (on_host<Exec> || sizeof...(segments) > 0 || records.size * I::bytes > sorting::bitonic_bytes) {
    try {
      context.report->strategy = Partition::name;
      return run_sort(Partition{}, context, records, segments...);
    } catch (const WorkspaceExceeded&) {  // NOLINT(bugprone-empty-catch): thrown before any key moved
    }
  }
  context.report->strategy = Bitonic::name;
  run_sort(Bitonic{}, context, records, segments...);
}

}  // namespace tally::detail
