// The base case on a host: one thread sorts each range that fits its cache, with ranges handed out by a shared counter.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/core/host.hpp"
#include "tally/sort/host/radix.hpp"
#include "tally/sort/ranges.hpp"

namespace tally::detail::sorting {

/// The same members as TeamBaseCase.
template <class Exec, class I>
class HostBaseCase {
 public:
  /// Buckets should be this many times shorter than longest(), because short ones are cheaper to sort.
  static constexpr Size headroom = 12;

  HostBaseCase(const Context<Exec>& context, const Records<I>& records)
      : exec_(context.exec),
        records_(records),
        threads_(context.exec.concurrency()),
        copies_(RadixSorter<I>::copies(records)) {
    constexpr Size shortest = Size{1} << 12;  // sorted sooner than threads can share it
    constexpr Size cached = Size{1} << 18;    // a longer range falls out of a core's cache
    const auto bounded = [&](Size keys) { return std::min(std::clamp(keys, shortest, cached), records.size); };
    longest_ = buffered_ = bounded(records.size / (threads_ == 1 ? 1 : 2 * threads_));
    if (longest_ == records.size && buffer_bytes() <= allowance(context)) return;  // nothing is partitioned
    const Size room = allowance(context) / 8 * 7;                                  // the rest is for the list of ranges
    buffered_ = std::min(longest_, bounded(room / (threads_ * copies_ * I::bytes)));
    if (!RadixSorter<I>::needs_no_buffer(records)) longest_ = buffered_;
  }

  [[nodiscard]] Size longest() const { return longest_; }

  [[nodiscard]] Size bytes(Size ranges) const { return std::min(ranges, threads_) * buffer_bytes(); }

  void sort(const Ranges& ranges, Arena arena, std::vector<Interval>& rest, const SizeClasses* = nullptr,
            SizeClasses* = nullptr) const {
    const Size threads = std::min(ranges.count, threads_);
    std::byte* const buffers = arena.take<std::byte>(bytes(ranges.count));
    constexpr Size chunks_per_thread = 256;  // balances the load, with little contention at the counter
    const Size at_once = divide_up(ranges.count, threads * chunks_per_thread);
    Size taken = 0;
    run_tasks("tally::sort::short_ranges", exec_, static_cast<int>(threads), [&](int thread) {
      const RadixSorter<I> sorter(Buffer<I>::at(buffers + thread * buffer_bytes(), copies_ * buffered_), buffered_);
      for (Size first = 0; (first = Kokkos::atomic_fetch_add(&taken, at_once)) < ranges.count;) {
        for (Size i = first; i < std::min(first + at_once, ranges.count); ++i) {
          const Interval range = ranges[i];
          if (range.size() > 1 && range.size() <= longest_) sorter.sort(records_.slice(range));
        }
      }
    });
    for (Size i = 0; i < ranges.count; ++i) {
      if (ranges[i].size() > longest_) rest.push_back(ranges[i]);
    }
  }

 private:
  [[nodiscard]] Size buffer_bytes() const { return round_up(Buffer<I>::bytes(copies_ * buffered_), Arena::alignment); }

  Exec exec_;
  Records<I> records_;
  Size threads_, copies_;
  Size longest_;
  Size buffered_;  ///< the keys that a thread's buffer holds
};

}  // namespace tally::detail::sorting
