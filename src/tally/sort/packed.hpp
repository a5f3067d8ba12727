// A stable order from an unstable sort. Bits of each key are packed above its position, and `partition` sorts those
// words, of which no two are equal. For segments that is a least-significant-digit radix sort with digits of 32 bits.
//
// Extra memory: 8 bytes for each key and digit, and what `partition` takes for them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/sort/partition.hpp"

namespace tally::detail::sorting {

/// Runs `partition` within an arena. `segments` is one Ranges, or nothing.
template <class Exec>
class WordSorter {
 public:
  WordSorter(const Context<Exec>& context, Size size) : context_(context), size_(size) {}

  /// For this many arrays of words, and as much more as helps and as the context allows. It throws where that is too
  /// little.
  template <class... Segments>
  [[nodiscard, gnu::noinline]] Size bytes(int arrays, const Segments&... segments) const {
    const Size words = arrays * Arena::bytes_for<std::uint64_t>(size_);
    Workspace counter{DryRun{}};
    Context<Exec> dry = lent(counter, context_.cap);
    dry.charge(context_.used + words);
    run(dry, nullptr, segments...);
    return words + std::clamp<Size>(allowance(context_) - words, 0, counter.bytes());
  }

  template <class... Segments>
  [[gnu::noinline]] void sort(std::uint64_t* words, Arena arena, const Segments&... segments) const {
    Workspace rest(context_.exec, arena.take<std::byte>(0), arena.available());
    run(lent(rest, arena.available()), words, segments...);
  }

 private:
  [[nodiscard]] Context<Exec> lent(Workspace& workspace, std::size_t cap) const {
    return {context_.exec, &workspace, context_.report, cap, context_.team_size};
  }

  template <class... Segments>
  void run(const Context<Exec>& context, std::uint64_t* words, const Segments&... segments) const {
    if ((... || (segments.count == 0))) return;
    const BareKeys<std::uint64_t> records{reinterpret_cast<Alias<std::uint64_t>*>(words), nullptr, size_, 1, 1, {}};
    run_sort(Partition{}, context, records, segments...);
  }

  Context<Exec> context_;
  Size size_;
};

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

/// Any exception comes before the first write to the keys or to `order`, which may be null.
template <class Exec, class Key>
void order_segments(const Context<Exec>& context, const BareKeys<Key>& keys, const Ranges& segments, Place* order,
                    bool sort_keys, Arena arena) {
  PackedWords<Key> packed{keys, {}};
  for (std::uint64_t*& words : packed.words) words = arena.take<std::uint64_t>(keys.size);
  const Range<Exec> all(context.exec, 0, keys.size);
  for (int digit = 0; digit < PackedWords<Key>::digits; ++digit) {
    Kokkos::parallel_for("tally::sort::packed::pack", all, PackDigit<Key>{packed, digit});
    WordSorter<Exec>(context, keys.size).sort(packed.words[digit], arena, segments);
  }
  Kokkos::parallel_for("tally::sort::packed::unpack", all, UnpackWords<Key>{packed, order, sort_keys});
}

}  // namespace tally::detail::sorting
