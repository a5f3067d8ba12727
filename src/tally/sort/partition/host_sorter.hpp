// One host thread's sort of a range that fits its cache.
//
// Two counting passes through a buffer order the keys by the highest bits in which they differ, a few more than
// the range's length has, and leave insertion next to nothing to do. Keys that crowd into one such *cell* are
// sorted again by the bits below. Highway's vqsort takes the bare keys for which it is faster.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include "tally/backend/unroll.hpp"
#include "tally/backend/vector_sort.hpp"
#include "tally/sort/partition/host_groups.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

template <class I>
class HostSorter {
  using Key = typename I::Key;
  using Signed = std::make_signed_t<Key>;        // AVX2 compares no unsigned words
  static constexpr int longest_ranked = 48;      // comparing all pairs has no branch to mispredict
  static constexpr int farthest_insertion = 16;  // a key that must move further is in a crowded cell
  static constexpr int most_digit_bits = 10;     // the counters and the lines being written stay in the cache
  static constexpr int spare_bits = 4;           // one key in 16 shares its cell
  static constexpr int longest_vectorised = sizeof(Key) == 4 ? 8192 : 2048;  // with AVX2; AVX-512 always wins
  static constexpr bool vectorised = backend::VectorSort::available && !I::has_payload;

 public:
  /// Whether a range may be longer than the capacity.
  static bool needs_no_buffer(const Records<I>& records) { return vectorised && records.contiguous(); }

  /// The buffer's items for each key of capacity. Strided keys are sorted in a copy.
  static int copies(const Records<I>& records) { return records.contiguous() ? 1 : 2; }

  HostSorter(Store<I> buffer, Size capacity) : buffer_(buffer), capacity_(capacity) {}

  void sort(const Records<I> range) const {
    const Store<I> items = range.contiguous() ? range.as_store() : buffer_.from(capacity_);
    for (Size i = 0; i < range.size && !range.contiguous(); ++i) items.set(i, range.get(i));
    range.order.with_kind([items, size = range.size](const auto order) {
      for (Size i = 0; i < size; ++i) items.keys[i] = order.encode(items.keys[i]);
    });
    sort_codes(items, range.size, true);
    range.order.with_kind([items, size = range.size](const auto order) {
      for (Size i = 0; i < size; ++i) items.keys[i] = order.decode(items.keys[i]);
    });
    for (Size i = 0; i < range.size && !range.contiguous(); ++i) range.set(i, items.get(i));
  }

 private:
  void sort_codes(const Store<I> items, Size size, bool first_try) const {
    if (size <= longest_ranked) return sort_by_rank(items, static_cast<int>(size));
    const bool radix_pays =
        first_try && size > longest_vectorised && size <= capacity_ && !backend::VectorSort::is_wide();
    if (vectorised && !radix_pays) return sort_vectorised(items.keys, size);
    sort_by_radix(items, size);
  }

  static void sort_by_rank(const Store<I> items, int size) {
    I copies[longest_ranked];
    Signed keys[longest_ranked];
    for (int i = 0; i < size; ++i) {
      copies[i] = items.get(i);
      keys[i] = copies[i].key ^ Order<Key>::sign;
    }
    const int padded = static_cast<int>(round_up(size, 8));
    std::fill(keys + size, keys + padded, std::numeric_limits<Signed>::max());
    std::uint8_t repeats[longest_ranked] = {};
    for (int i = 0; i < size; ++i) {
      Signed rank = 0;
      for (int j = 0; j < padded; ++j) rank += keys[j] < keys[i];
      items.set(rank + repeats[rank]++, copies[i]);
    }
  }

  void sort_vectorised(Key* keys, Size size) const {
    for (Size i = 0; i < size; ++i) keys[i] ^= Order<Key>::sign;
    vector_sort_(reinterpret_cast<Signed*>(keys), size);
    for (Size i = 0; i < size; ++i) keys[i] ^= Order<Key>::sign;
  }

  struct Cells {
    Key low;
    int shift;
    std::uint32_t operator()(Key key) const { return static_cast<std::uint32_t>((key - low) >> shift); }
  };

  void sort_by_radix(const Store<I> items, Size size) const {
    Key low = ~Key{0}, high = 0;
    for (Size i = 0; i < size; ++i) {
      const Key key = items.keys[i];
      low = std::min(low, key);
      high = std::max(high, key);
    }
    if (low == high) return;
    const int span_bits = 8 * sizeof(Key) - leading_zeros(static_cast<Key>(high - low));
    const int digit_bits = std::min(most_digit_bits, (std::min(bits_for(size) + spare_bits, span_bits) + 1) / 2);
    const Cells cell_of{low, std::max(0, span_bits - 2 * digit_bits)};
    if (!order_by_cell(items, size, cell_of, digit_bits)) return sort_vectorised(items.keys, size);
    if (cell_of.shift > 0) order_within_cells(items, size, cell_of);
  }

  /// Gives up where the keys are so uneven that vqsort will be faster, such as floats of both signs.
  [[nodiscard]] bool order_by_cell(const Store<I> items, Size size, const Cells cell_of, int digit_bits) const {
    const std::uint32_t digits = 1U << digit_bits;
    std::array<std::uint32_t, 1 << most_digit_bits> by_low, by_high;
    std::fill_n(by_low.begin(), digits, 0);
    std::fill_n(by_high.begin(), digits, 0);
    in_groups(size, [&]<int N>(Size first) {
      std::uint32_t cells[N];
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) cells[i] = cell_of(items.keys[first + i]);
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) ++by_low[cells[i] & (digits - 1)], ++by_high[cells[i] >> digit_bits];
    });
    if (vectorised && *std::max_element(by_high.begin(), by_high.begin() + digits) > size / 16) return false;
    for (std::uint32_t d = 0, lows = 0, highs = 0; d < digits; ++d) {
      lows += std::exchange(by_low[d], lows);
      highs += std::exchange(by_high[d], highs);
    }
    distribute(items, buffer_, size, by_low.data(), [=](Key key) { return cell_of(key) & (digits - 1); });
    distribute(buffer_, items, size, by_high.data(), [=](Key key) { return cell_of(key) >> digit_bits; });
    return true;
  }

  template <class DigitOf>
  static void distribute(const Store<I> from, const Store<I> to, Size size, std::uint32_t* next,
                         const DigitOf digit_of) {
    in_groups(size, [&]<int N>(Size first) {
      std::uint32_t digits[N], places[N];
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) digits[i] = digit_of(from.keys[first + i]);
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) places[i] = next[digits[i]]++;
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) to.set(places[i], from.get(first + i));
    });
  }

  void order_within_cells(const Store<I> items, Size size, const Cells cell_of) const {
    for (Size i = 1; i < size; ++i) {
      if (items.keys[i - 1] <= items.keys[i]) continue;
      const I item = items.get(i);
      Size j = i;
      for (; j > 0 && i - j < farthest_insertion && item.key < items.keys[j - 1]; --j) items.set(j, items.get(j - 1));
      items.set(j, item);
      if (i - j < farthest_insertion) continue;
      while (j > 0 && cell_of(items.keys[j - 1]) == cell_of(item.key)) --j;
      while (i + 1 < size && cell_of(items.keys[i + 1]) == cell_of(item.key)) ++i;
      sort_codes(items.from(j), i + 1 - j, false);
    }
  }

  backend::VectorSort vector_sort_;
  Store<I> buffer_;
  Size capacity_;
};

}  // namespace tally::detail::sorting
