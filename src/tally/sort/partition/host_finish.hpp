// Finishes ranges on a host, one thread to a range: by vqsort where the build has it and the keys are bare
// and contiguous, and otherwise by a radix sort through a buffer that stays in the cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "tally/backend/vector_sort.hpp"
#include "tally/sort/ranges.hpp"

namespace tally::detail::sorting {

/// Up to this many keys, insertion beats another round of counting.
inline constexpr Size insertion_limit = 24;

/// The keys are codes, here and in radix_sort.
template <class I>
void insertion_sort(const Records<I> records) {
  for (Size i = 1; i < records.size; ++i) {
    const I item = records.get(i);
    Size j = i;
    for (; j > 0 && item.key < records.get(j - 1).key; --j) records.set(j, records.get(j - 1));
    records.set(j, item);
  }
}

/// Divides the keys by the highest bits in which they differ, until insertion has little left to do.
template <class I>
void radix_sort(const Records<I> records, const Store<I> buffer) {
  using Key = typename I::Key;
  constexpr int most_digit_bits = 11;  // the counters stay in the L1 cache
  if (records.size <= insertion_limit) return insertion_sort(records);
  Key low = ~Key{0}, high = 0;
  for (Size i = 0; i < records.size; ++i) {
    const I item = records.get(i);
    buffer.set(i, item);
    low = std::min(low, item.key);
    high = std::max(high, item.key);
  }
  if (low == high) return;
  const int span_bits = Kokkos::bit_width(static_cast<Key>(high - low));
  const int shift = std::max(0, span_bits - std::min(most_digit_bits, bits_for(records.size) + 1));
  const auto digit = [&](Key key) { return static_cast<std::size_t>((key - low) >> shift); };
  const std::size_t digits = digit(high) + 1;

  std::array<std::uint32_t, 1 << most_digit_bits> next;
  std::fill_n(next.begin(), digits, 0);
  for (Size i = 0; i < records.size; ++i) ++next[digit(buffer.keys[i])];
  std::uint32_t total = 0, fullest = 0;
  for (std::size_t d = 0; d < digits; ++d) {
    fullest = std::max(fullest, next[d]);
    total += std::exchange(next[d], total);
  }
  for (Size i = 0; i < records.size; ++i) records.set(next[digit(buffer.keys[i])]++, buffer.get(i));
  if (shift == 0) return;
  if (fullest <= insertion_limit) return insertion_sort(records);
  for (std::size_t d = 0; d < digits; ++d) {
    const Interval bin{d == 0 ? 0 : next[d - 1], next[d]};
    if (bin.size() > 1) radix_sort(records.slice(bin), buffer);
  }
}

/// The same members as TeamFinisher.
template <class Exec, class I>
class HostFinisher {
 public:
  HostFinisher(const Context<Exec>& context, const Records<I>& records)
      : exec_(context.exec),
        records_(records),
        threads_(context.exec.concurrency()),
        vectorised_(backend::VectorSort::available && !I::has_payload && records.key_stride == 1) {
    constexpr Size shortest = Size{1} << 12;  // sorted sooner than threads can share it
    constexpr Size cached = Size{1} << 18;    // a longer range falls out of a core's cache
    Size longest = std::min(cached, records.size / (threads_ == 1 ? 1 : 2 * threads_));
    if (!vectorised_) longest = std::min(longest, allowance(context) / (2 * threads_ * I::bytes));
    longest_ = std::min(std::max(longest, shortest), records.size);
  }

  [[nodiscard]] Size longest() const { return longest_; }

  [[nodiscard]] Size bytes(Size ranges) const { return vectorised_ ? 0 : std::min(ranges, threads_) * buffer_bytes(); }

  void finish(const Ranges& ranges, Arena arena, std::vector<Interval>& rest, const Census* = nullptr,
              Census* = nullptr) const {
    const Size threads = std::min(ranges.count, threads_);
    std::byte* const buffers = arena.take<std::byte>(bytes(ranges.count));
    constexpr Size turns_per_thread = 256;  // evens out the load, while the threads seldom meet at the counter
    const Size at_once = divide_up(ranges.count, threads * turns_per_thread);
    Size taken = 0;
    Kokkos::parallel_for("tally::sort::short_ranges", Range<Exec>(exec_, 0, threads), [&](Size thread) {
      const backend::VectorSort vector_sort;
      const Store<I> buffer = vectorised_ ? Store<I>{} : Store<I>::at(buffers + thread * buffer_bytes(), longest_);
      for (Size first = 0; (first = Kokkos::atomic_fetch_add(&taken, at_once)) < ranges.count;) {
        for (Size i = first; i < std::min(first + at_once, ranges.count); ++i) {
          if (ranges[i].size() > 1 && ranges[i].size() <= longest_)
            sort(records_.slice(ranges[i]), vector_sort, buffer);
        }
      }
    });
    exec_.fence("tally::sort::short_ranges");
    for (Size i = 0; i < ranges.count; ++i) {
      if (ranges[i].size() > longest_) rest.push_back(ranges[i]);
    }
  }

 private:
  [[nodiscard]] Size buffer_bytes() const { return round_up(Store<I>::bytes(longest_), Arena::alignment); }

  void sort(const Records<I> range, const backend::VectorSort& vector_sort, const Store<I>& buffer) const {
    if (vectorised_ && range.size > insertion_limit) {
      // Signed, because AVX2 compares no unsigned words.
      constexpr auto sign = Order<typename I::Key>::sign;
      for (Size i = 0; i < range.size; ++i) range.keys[i].bits = range.order.encode(range.keys[i].bits) ^ sign;
      vector_sort(reinterpret_cast<std::make_signed_t<typename I::Key>*>(range.keys), range.size);
      for (Size i = 0; i < range.size; ++i) range.keys[i].bits = range.order.decode(range.keys[i].bits ^ sign);
      return;
    }
    for (Size i = 0; i < range.size; ++i) range.set(i, range.encoded(range.get(i)));
    radix_sort(range, buffer);
    for (Size i = 0; i < range.size; ++i) range.set(i, range.decoded(range.get(i)));
  }

  Exec exec_;
  Records<I> records_;
  Size threads_;
  bool vectorised_;
  Size longest_;
};

}  // namespace tally::detail::sorting
