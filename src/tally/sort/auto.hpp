// Chooses from the sizes alone. A GPU takes `bitonic` for a short array, and `radix` for any other that the cap has
// room for. The rest go to `partition`, or to `bitonic` again where the cap leaves `partition` too little memory.
#pragma once

#include "tally/sort/bitonic.hpp"
#include "tally/sort/partition.hpp"
#include "tally/sort/radix.hpp"

namespace tally::detail {
namespace sorting {

/// Up to here the network's extra passes cost a GPU less than partition's launches and its waits for the host.
inline constexpr Size bitonic_bytes = Size{8} << 20;

/// From here on, a launch for each byte of the keys costs a GPU less than the network's launches.
template <class Key>
inline constexpr Size least_swept_keys = Size{1} << (sizeof(Key) == 4 ? 14 : 16);

template <class Exec, class I>
bool should_sweep(const Context<Exec>& context, const Records<I>& records) {
  const bool has_votes = backend::limits(context.exec).warp_size > 1;
  return has_votes && can_sweep(records) && records.size > least_swept_keys<typename I::Key> &&
         Onesweep<Exec, I>(context, records.size).bytes() <= allowance(context);
}

}  // namespace sorting

/// `segments` is one sorting::Ranges, or nothing.
template <class Exec, class I, class... Segments>
void run_sort(Auto, Context<Exec> context, const sorting::Records<I>& records, const Segments&... segments) {
  if constexpr (!on_host<Exec> && sizeof...(segments) == 0) {
    context.report->strategy = Radix::name;
    if (sorting::should_sweep(context, records)) return sorting::sweep(context, records);
  }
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
