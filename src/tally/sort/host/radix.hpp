// One host thread's sort of a range that fits its cache: a partial radix sort, finished by insertion.
//
// Two LSD passes through a buffer order the keys by a *prefix*: the highest bits in which they differ, a few more than
// the range's length has. That leaves insertion sort next to nothing to do. Where many keys share a prefix, they are
// sorted again by the bits below. Highway's vqsort takes the bare keys for which it is faster, and the shortest ranges
// are sorted by counting each key's rank.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include "tally/backend/unroll.hpp"
#include "tally/backend/vector_sort.hpp"
#include "tally/sort/host/groups.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// Contiguous items, in a thread's buffer or in the caller's memory. The latter may hold floats, hence the aliases.
template <class I>
struct AliasedItems {
  Alias<typename I::Key>* keys;
  Alias<typename I::Payload>* payload;

  [[nodiscard]] AliasedItems from(Size first) const { return {keys + first, payload + (I::has_payload ? first : 0)}; }
  [[nodiscard]] typename I::Key key(Size i) const { return keys[i].bits; }
  [[nodiscard]] I get(Size i) const {
    I item{key(i), {}};
    if constexpr (I::has_payload) item.payload = payload[i].bits;
    return item;
  }
  void set(Size i, const I item) const {
    keys[i].bits = item.key;
    if constexpr (I::has_payload) payload[i].bits = item.payload;
  }
  template <class Map>
  void map_keys(Size size, const Map map) const {
    Alias<typename I::Key>* const words = keys;  // a copy, which no store through an alias can change
    for (Size i = 0; i < size; ++i) words[i].bits = map(words[i].bits);
  }
};

template <class I>
class RadixSorter {
  using Items = AliasedItems<I>;
  using Key = typename I::Key;
  using Signed = std::make_signed_t<Key>;        // AVX2 compares no unsigned words
  static constexpr int longest_ranked = 48;      // comparing all pairs has no branch to mispredict
  static constexpr int farthest_insertion = 16;  // a key that must move further shares its prefix with many
  static constexpr int most_digit_bits = 10;     // the counters and the lines being written stay in the cache
  static constexpr int spare_bits = 4;           // one key in 16 shares its prefix
  static constexpr int skew_limit = 16;          // with over 1/16 of the keys in one high digit, vqsort is faster
  static constexpr int longest_vectorised = sizeof(Key) == 4 ? 8192 : 2048;  // with AVX2; AVX-512 always wins
  static constexpr bool vectorised = backend::VectorSort::available && !I::has_payload;

 public:
  /// Whether a range may be longer than the capacity.
  static bool needs_no_buffer(const Records<I>& records) { return vectorised && records.contiguous(); }

  /// The buffer's items for each key of capacity. Strided keys are sorted in a copy.
  static int copies(const Records<I>& records) { return records.contiguous() ? 1 : 2; }

  RadixSorter(Buffer<I> buffer, Size capacity)
      : buffer_{reinterpret_cast<Alias<Key>*>(buffer.keys),
                reinterpret_cast<Alias<typename I::Payload>*>(buffer.payload)},
        capacity_(capacity) {}

  void sort(const Records<I> range) const {
    const Items items = range.contiguous() ? Items{range.keys, range.payload} : buffer_.from(capacity_);
    for (Size i = 0; i < range.size && !range.contiguous(); ++i) items.set(i, range.get(i));
    range.order.with_kind(
        [&](const auto order) { items.map_keys(range.size, [=](Key key) { return order.encode(key); }); });
    sort_codes(items, range.size, true);
    range.order.with_kind(
        [&](const auto order) { items.map_keys(range.size, [=](Key key) { return order.decode(key); }); });
    for (Size i = 0; i < range.size && !range.contiguous(); ++i) range.set(i, items.get(i));
  }

 private:
  void sort_codes(const Items items, Size size, bool first_try) const {
    if (size <= longest_ranked) return sort_by_rank(items, static_cast<int>(size));
    const bool radix_pays =
        first_try && size > longest_vectorised && size <= capacity_ && !backend::VectorSort::is_wide();
    if (vectorised && !radix_pays) return sort_vectorised(items, size);
    sort_by_radix(items, size);
  }

  static void sort_by_rank(const Items items, int size) {
    I copies[longest_ranked];
    Signed keys[longest_ranked];
    for (int i = 0; i < size; ++i) {
      copies[i] = items.get(i);
      keys[i] = copies[i].key ^ KeyOrder<Key>::sign;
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

  void sort_vectorised(const Items items, Size size) const {
    const auto flip_sign = [](Key key) -> Key { return key ^ KeyOrder<Key>::sign; };
    items.map_keys(size, flip_sign);
    vector_sort_(reinterpret_cast<Signed*>(items.keys), size);  // a call into a compiled library, so opaque to aliasing
    items.map_keys(size, flip_sign);
  }

  struct Prefix {
    Key low;
    int shift;
    std::uint32_t operator()(Key key) const { return static_cast<std::uint32_t>((key - low) >> shift); }
  };

  void sort_by_radix(const Items items, Size size) const {
    Key low = ~Key{0}, high = 0;
    for (Size i = 0; i < size; ++i) {
      const Key key = items.key(i);
      low = std::min(low, key);
      high = std::max(high, key);
    }
    if (low == high) return;
    const int span_bits = 8 * sizeof(Key) - leading_zeros(static_cast<Key>(high - low));
    const int digit_bits = std::min(most_digit_bits, (std::min(bits_for(size) + spare_bits, span_bits) + 1) / 2);
    const Prefix prefix_of{low, std::max(0, span_bits - 2 * digit_bits)};
    if (!sort_by_prefix(items, size, prefix_of, digit_bits)) return sort_vectorised(items, size);
    if (prefix_of.shift > 0) sort_by_insertion(items, size, prefix_of);
  }

  /// Gives up where the keys are so uneven that vqsort will be faster, such as floats of both signs.
  [[nodiscard]] bool sort_by_prefix(const Items items, Size size, const Prefix prefix_of, int digit_bits) const {
    const std::uint32_t digits = 1U << digit_bits;
    std::array<std::uint32_t, 1 << most_digit_bits> by_low, by_high;
    std::fill_n(by_low.begin(), digits, 0);
    std::fill_n(by_high.begin(), digits, 0);
    in_groups(size, [&]<int N>(Size first) {
      std::uint32_t prefixes[N];
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) prefixes[i] = prefix_of(items.key(first + i));
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) ++by_low[prefixes[i] & (digits - 1)], ++by_high[prefixes[i] >> digit_bits];
    });
    if (vectorised && *std::max_element(by_high.begin(), by_high.begin() + digits) > size / skew_limit) return false;
    for (std::uint32_t d = 0, lows = 0, highs = 0; d < digits; ++d) {
      lows += std::exchange(by_low[d], lows);
      highs += std::exchange(by_high[d], highs);
    }
    distribute(items, buffer_, size, by_low.data(), [=](Key key) { return prefix_of(key) & (digits - 1); });
    distribute(buffer_, items, size, by_high.data(), [=](Key key) { return prefix_of(key) >> digit_bits; });
    return true;
  }

  template <class DigitOf>
  static void distribute(const Items from, const Items to, Size size, std::uint32_t* next, const DigitOf digit_of) {
    in_groups(size, [&]<int N>(Size first) {
      std::uint32_t digits[N], places[N];
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) digits[i] = digit_of(from.key(first + i));
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) places[i] = next[digits[i]]++;
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) to.set(places[i], from.get(first + i));
    });
  }

  void sort_by_insertion(const Items items, Size size, const Prefix prefix_of) const {
    for (Size i = 1; i < size; ++i) {
      if (items.key(i - 1) <= items.key(i)) continue;
      const I item = items.get(i);
      Size j = i;
      for (; j > 0 && i - j < farthest_insertion && item.key < items.key(j - 1); --j) items.set(j, items.get(j - 1));
      items.set(j, item);
      if (i - j < farthest_insertion) continue;
      while (j > 0 && prefix_of(items.key(j - 1)) == prefix_of(item.key)) --j;
      while (i + 1 < size && prefix_of(items.key(i + 1)) == prefix_of(item.key)) ++i;
      sort_codes(items.from(j), i + 1 - j, false);
    }
  }

  backend::VectorSort vector_sort_;
  Items buffer_;
  Size capacity_;
};

}  // namespace tally::detail::sorting
