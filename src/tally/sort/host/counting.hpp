// A stable counting sort on a host, for keys that lie close together, such as cell numbers. Each thread counts the keys
// of its share, and after a scan writes their positions to its own places. The sorted keys are written from the counts.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "tally/backend/unroll.hpp"
#include "tally/core/host.hpp"
#include "tally/sort/host/groups.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// The least and the largest code.
struct CodeBounds {
  std::uint64_t low, high;
};

template <class Exec, class Key>
class HostCounting {
 public:
  HostCounting(const Exec& exec, const BareKeys<Key>& keys)
      : exec_(exec), keys_(keys), threads_(threads_for(exec, keys.size)) {}

  /// Whether it takes any keys of this width.
  [[nodiscard]] bool takes_all() const { return sizeof(Key) == 2 && most_values() == Size{1} << 16; }
  [[nodiscard]] Size bytes() const { return Arena::bytes_for<Place>(most_values() * threads_); }

  [[nodiscard]] CodeBounds find_bounds() const {
    std::vector<Key> bounds(2 * threads_);
    run_tasks("tally::sort::counting::bounds", exec_, threads_, [&](int thread) {
      const BareKeys<Key> mine = keys_.slice(share(keys_.size, thread, threads_));
      Key low = ~Key{0}, high = 0;
      with_stride(mine.key_stride, [&](auto stride) {
        for (Size i = 0; i < mine.size; ++i) {
          const Key code = mine.order.encode(mine.keys[i * stride].bits);
          low = std::min(low, code);
          high = std::max(high, code);
        }
      });
      bounds[2 * thread] = low;
      bounds[2 * thread + 1] = high;
    });
    return {std::ranges::min(bounds), std::ranges::max(bounds)};
  }

  [[nodiscard]] bool takes(CodeBounds bounds) const {
    return bounds.high - bounds.low < static_cast<std::uint64_t>(most_values());
  }

  /// `order` may be null.
  void run(CodeBounds bounds, Place* order, bool sort_keys, Arena arena) const {
    const auto low = static_cast<Key>(bounds.low);
    const Size values = static_cast<Size>(bounds.high - bounds.low) + 1;
    auto* const counts = arena.take<Place>(values * threads_);
    run_tasks("tally::sort::counting::count", exec_, threads_, [&](int thread) {
      std::fill_n(counts + thread * values, values, 0);
      advance(thread, low, counts + thread * values, [](Place, Size) {});
    });
    Place total = 0;
    for (Size value = 0; value < values; ++value) {
      for (int thread = 0; thread < threads_; ++thread) total += std::exchange(counts[thread * values + value], total);
    }
    const Place* ends = counts + 1;  // where the first thread starts each next value
    if (order) {
      run_tasks("tally::sort::counting::place", exec_, threads_, [&](int thread) {
        advance(thread, low, counts + thread * values, [order](Place place, Size i) { order[place] = i; });
      });
      ends = counts + (threads_ - 1) * values;  // or where the last thread has stopped
    }
    if (sort_keys) write_keys(low, values, ends);
  }

 private:
  /// More counters than keys would take longer than the keys, and more than 2^20 miss the cache.
  [[nodiscard]] Size most_values() const {
    return std::min(keys_.size / threads_, Size{1} << (sizeof(Key) == 2 ? 16 : 20));
  }

  /// Adds one to the counter of each key of a thread's share, and calls use(what it held, the key's position).
  template <class Use>
  void advance(int thread, Key low, Place* counters, const Use use) const {
    const Interval own = share(keys_.size, thread, threads_);
    const BareKeys<Key> mine = keys_.slice(own);
    in_groups(mine.size, [&]<int N>(Size first) {
      Place places[N];
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) places[i] = mine.order.encode(mine.get(first + i).key) - low;
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) places[i] = counters[places[i]]++;
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) use(places[i], own.begin + first + i);
    });
  }

  /// ends[v] is the place after value v, for all but the last value.
  void write_keys(Key low, Size values, const Place* ends) const {
    run_tasks("tally::sort::counting::keys", exec_, threads_, [&](int thread) {
      const BareKeys<Key> keys = keys_;
      const Interval own = share(keys.size, thread, threads_);
      for (Size value = 0, place = own.begin; place < own.end; ++value) {
        const Key bits = keys.order.decode(static_cast<Key>(low + value));
        const Size end = value + 1 < values ? std::min<Size>(ends[value], own.end) : own.end;
        for (; place < end; ++place) keys.set(place, {bits, {}});
      }
    });
  }

  const Exec& exec_;
  BareKeys<Key> keys_;
  int threads_;
};

}  // namespace tally::detail::sorting
