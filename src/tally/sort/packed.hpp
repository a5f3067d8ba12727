// A stable order from an unstable sort: a least-significant-digit radix sort whose digits have 32 bits. Each digit is
// packed above its key's current position, and `partition` sorts those words, of which no two are equal. It serves
// segments, and on a host the keys that are too far apart for counting.
//
// Extra memory: 8 bytes for each key and digit, and what `partition` takes for them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/sort/partition.hpp"

namespace tally::detail::sorting {

template <class Key>
struct PackedWords {
  static constexpr int digits = sizeof(Key) == 8 ? 2 : 1;
  BareKeys<Key> keys;
  std::uint64_t* words[digits];
};

template <class Key>
struct PackDigit {
  PackedWords<Key> packed;
  int digit;

  KOKKOS_FUNCTION void operator()(Size i) const {
    const Size position = digit == 0 ? i : static_cast<Place>(packed.words[0][i]);
    const std::uint64_t code = packed.keys.order.encode(packed.keys.get(position).key);
    packed.words[digit][i] = code >> (32 * digit) << 32 | i;
  }
};

template <class Key>
struct UnpackWords {
  PackedWords<Key> packed;
  Place* order;
  bool sort_keys;

  KOKKOS_FUNCTION void operator()(Size i) const {
    std::uint64_t word = packed.words[PackedWords<Key>::digits - 1][i], code = high_word(word);
    if constexpr (PackedWords<Key>::digits == 2) {
      word = packed.words[0][static_cast<Place>(word)];
      code = code << 32 | high_word(word);
    }
    if (order) order[i] = static_cast<Place>(word);
    if (sort_keys) packed.keys.set(i, {packed.keys.order.decode(static_cast<Key>(code)), {}});
  }
};

/// `segments` is one Ranges, or nothing.
template <class Exec, class Key>
class PackedSort {
  static constexpr int digits = PackedWords<Key>::digits;

 public:
  PackedSort(const Context<Exec>& context, const BareKeys<Key>& keys) : context_(context), keys_(keys) {}

  /// With as much for `partition` as helps and as the context allows, but no less than it needs.
  template <class... Segments>
  [[nodiscard]] Size bytes(const Segments&... segments) const {
    const Size words = digits * Arena::bytes_for<std::uint64_t>(keys_.size);
    Workspace counter{DryRun{}};
    Context<Exec> dry = lent(counter, context_.cap);
    dry.charge(context_.used + words);
    sort_words(dry, nullptr, segments...);
    return words + std::clamp<Size>(allowance(context_) - words, 0, counter.bytes());
  }

  /// Any exception comes before the first write to the keys or to `order`, which may be null.
  template <class... Segments>
  void run(Place* order, bool sort_keys, Arena arena, const Segments&... segments) const {
    PackedWords<Key> packed{keys_, {}};
    for (std::uint64_t*& words : packed.words) words = arena.take<std::uint64_t>(keys_.size);
    Workspace rest(context_.exec, arena.take<std::byte>(0), arena.available());
    const Range<Exec> all(context_.exec, 0, keys_.size);
    for (int digit = 0; digit < digits; ++digit) {
      Kokkos::parallel_for("tally::sort::packed::pack", all, PackDigit<Key>{packed, digit});
      sort_words(lent(rest, arena.available()), packed.words[digit], segments...);
    }
    Kokkos::parallel_for("tally::sort::packed::unpack", all, UnpackWords<Key>{packed, order, sort_keys});
  }

 private:
  [[nodiscard]] Context<Exec> lent(Workspace& workspace, std::size_t cap) const {
    return {context_.exec, &workspace, context_.report, cap, context_.team_size};
  }

  template <class... Segments>
  void sort_words(const Context<Exec>& context, std::uint64_t* words, const Segments&... segments) const {
    if ((... || (segments.count == 0))) return;
    const BareKeys<std::uint64_t> records{
        reinterpret_cast<Alias<std::uint64_t>*>(words), nullptr, keys_.size, 1, 1, {}};
    run_sort(Partition{}, context, records, segments...);
  }

  Context<Exec> context_;
  BareKeys<Key> keys_;
};

}  // namespace tally::detail::sorting
