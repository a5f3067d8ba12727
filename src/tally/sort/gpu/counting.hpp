// A team's distribution sort of one short range (histogram sort with interpolation), at a fifth of the network's work.
//
// The span from the least key to the largest is cut into about as many bins as there are keys. Each thread holds 16
// keys in registers. The team builds a histogram, scans it, and scatters the keys by bin into scratch. Odd-even
// transposition in registers then sorts all bins at once, in as many rounds as the fullest has keys. Where the
// histogram is skewed, a second level cuts each bin into as many parts as it has keys, which equalizes it.
//
// Invariant: a key's bin never falls as the key rises, and nothing is written to the range until success is certain. So
// where many distinct keys share a bin even at the second level, the caller can fall back on the network.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/unroll.hpp"
#include "tally/primitives/team.hpp"
#include "tally/sort/gpu/transposition.hpp"

namespace tally::detail::sorting {

template <class I>
class CountingSort {
  using Key = typename I::Key;
  static constexpr std::uint32_t few_keys = 16;   // more rounds than this cost as much as a second level
  static constexpr std::uint32_t most_keys = 64;  // so many rounds are as slow as the network

  struct Span {
    Key low, high;
  };

 public:
  static constexpr int per_thread = Transposition<I>::per_thread;

  /// The scratch for up to 2^bits keys.
  static int bytes(int bits, int warps) { return per_warp_offset(bits) + warps * static_cast<int>(sizeof(Span) + 8); }

  KOKKOS_FUNCTION CountingSort(std::byte* scratch, int bits)
      : counters_(reinterpret_cast<std::uint32_t*>(scratch)), bins_(scratch + (4 << bits), 1 << bits), bits_(bits) {}

  /// Whether it sorted the range. The team needs a thread for every `per_thread` of 2^bits.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION bool sort(const Team& team, const Records<I>& range) {
    // Each warp holds neighbouring keys, so that a warp beyond the range has nothing to do. The votes tell the compiler
    // that no warp diverges.
    const int first = (team.rank() - team.lane()) * per_thread + team.lane(), size = static_cast<int>(range.size);
    ThreadItems mine;
    mine.left = size - first;
    Span span{~Key{0}, 0};
    clear<0>(team);
    if (mine.left > 0) {
      range.template get_all<Team::warp_size>(mine.items, first, mine.left);
      range.encode_all(mine.items, mine.codes);
      TALLY_UNROLL
      for (const Key code : mine.codes) span = {Kokkos::min(span.low, code), Kokkos::max(span.high, code)};
    }
    span = all_reduce(team, span, per_warp_offset(bits_) + 8 * (team.size() / Team::warp_size),
                      [](Span& a, Span b) { a = {Kokkos::min(a.low, b.low), Kokkos::max(a.high, b.high)}; });
    if (team.all(span.low == span.high)) return true;
    const bool one_key_each = scale_to(span);
    std::uint32_t fullest = count<0>(team, mine);
    if (one_key_each) fullest = 0;
    if (team.all(fullest <= few_keys)) {
      scatter<0>(team, mine);
    } else {
      clear<1>(team);
      team.barrier();
      fullest = count<1>(team, mine);
      scatter<1>(team, mine);
      if (team.any(fullest > few_keys)) fullest = fullest_mixed_bin(team, size);
      if (team.any(fullest > most_keys)) return false;
    }
    bins_.sort(team, size, fullest);
    range.order.with_kind([&](const KeyOrder<Key> order) {
      const auto write = [&](const Records<I>& to, int i) {
        const I item = bins_.buffer.get(first + i * Team::warp_size);
        to.set(i * Team::warp_size, {order.decode(item.key), item.payload});
      };
      Records<I> to = range.from(first);
      if (Team::warp_size > 1 && mine.left > (per_thread - 1) * Team::warp_size && range.contiguous()) {
        to.key_stride = to.payload_stride = 1;
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) write(to, i);
      } else {
        TALLY_NO_UNROLL
        for (int i = 0; i < per_thread && i * Team::warp_size < mine.left; ++i) write(to, i);
      }
    });
    return true;
  }

 private:
  struct ThreadItems {
    I items[per_thread];
    Key codes[per_thread];
    int left;  ///< the keys from this thread's first to the end of the range

    template <TeamHandle Team>
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(const Team&, int i) const {
      return i * Team::warp_size < left;
    }
  };

  KOKKOS_FUNCTION static int per_warp_offset(int bits) { return (4 << bits) + Transposition<I>::bytes(1 << bits); }

  template <TeamHandle Team, class V, class Merge>
  KOKKOS_FORCEINLINE_FUNCTION static V all_reduce(const Team& team, V value, int offset, const Merge& merge) {
    V* const of_warp = team.template scratch<V>(offset);
    warp_reduce(team, value, merge);
    if (team.lane() == 0) of_warp[team.rank() / Team::warp_size] = value;
    team.barrier();
    TALLY_NO_UNROLL
    for (int warp = 0; warp < team.size() / Team::warp_size; ++warp) merge(value, of_warp[warp]);
    return value;
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t largest(const Team& team, std::uint32_t value) const {
    return all_reduce(team, value, per_warp_offset(bits_) + 4 * (team.size() / Team::warp_size),
                      [](std::uint32_t& a, std::uint32_t b) { a = Kokkos::max(a, b); });
  }

  /// Returns whether no two different keys share a bin.
  KOKKOS_FORCEINLINE_FUNCTION bool scale_to(Span span) {
    low_ = span.low;
    shift_ = leading_zeros(static_cast<Key>(span.high - span.low));
    const std::uint32_t bins = (1U << bits_) - 1;  // the last counter marks the end of the one before
    scale_ = (bins << 16) / ((high_word<Key>((span.high - span.low) << shift_) >> 16) + 1);
    if (span.high - span.low >= bins) return false;
    shift_ = 8 * sizeof(Key) - 16;
    scale_ = 1U << 16;
    return true;
  }

  /// A 16-bit counter for each bin of level 0 or 1, two to a word.
  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t* words() const {
    return counters_ + (Level << (bits_ - 1));
  }
  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Alias<std::uint16_t>* counters() const {
    return reinterpret_cast<const Alias<std::uint16_t>*>(words<Level>());
  }

  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t bin_of(Key key) const {
    const std::uint64_t position = std::uint64_t{high_word<Key>((key - low_) << shift_)} * scale_;
    if constexpr (Level == 0) return high_word(position);
    const auto* const starts = counters<0>() + high_word(position);
    const std::uint32_t start = starts[0].bits, keys = starts[1].bits - start;
    return start + high_word((position & 0xffffffff) * keys);
  }

  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void clear(const Team& team) const {
    if (has_counters(team)) reinterpret_cast<Chunk*>(words<Level>())[team.rank()] = {};
  }

  /// Adds one to the counter of the key's bin if the key exists, and returns what it held. A branch
  /// around each key would make each atomic wait for the one before.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t advance(const Team& team, Key key, bool exists) const {
    const std::uint32_t bin = bin_of<Level>(key), shift = bin % 2 * 16;
    return team.fetch_add(&words<Level>()[bin / 2], (exists ? 1U : 0U) << shift) >> shift & 0xffff;
  }

  /// One thread's share of the counters.
  struct __attribute__((aligned(16), may_alias)) Chunk {
    std::uint32_t pairs[per_thread / 2];
  };

  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_counters(const Team& team) const {
    return team.rank() * per_thread < 1 << bits_;
  }

  /// Leaves each bin's first place in its counter, and returns the number of keys in the fullest.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t count(const Team& team, ThreadItems& mine) {
    if (mine.left > 0) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) advance<Level>(team, mine.codes[i], mine.has(team, i));
    }
    team.barrier();
    auto* const chunks = reinterpret_cast<Chunk*>(words<Level>());
    Chunk chunk = has_counters(team) ? chunks[team.rank()] : Chunk{};
    std::uint32_t total = 0, fullest = 0;
    TALLY_UNROLL
    for (std::uint32_t& pair : chunk.pairs) {
      const std::uint32_t first = pair & 0xffff, second = pair >> 16;
      fullest = Kokkos::max(fullest, Kokkos::max(first, second));
      pair = (total + first) << 16 | total;
      total += first + second;
    }
    const std::uint32_t before =
        team_exclusive_sum(team, total, team.template scratch<std::uint32_t>(per_warp_offset(bits_)));
    TALLY_UNROLL
    for (std::uint32_t& pair : chunk.pairs) pair += before * 0x10001;
    if (has_counters(team)) chunks[team.rank()] = chunk;
    fullest = largest(team, fullest);
    // Both add 0. Otherwise the compiler keeps what it computed for every key in the count, and spills it.
    low_ += fullest >> 31;
    mine.left += static_cast<int>(fullest >> 31);
    return fullest;
  }

  /// Each counter advances to the end of its bin.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void scatter(const Team& team, const ThreadItems& mine) const {
    constexpr int in_flight = 4;
    if (mine.left <= 0) return;
    TALLY_UNROLL
    for (int first = 0; first < per_thread; first += in_flight) {
      std::uint32_t places[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i)
        places[i] = advance<Level>(team, mine.codes[first + i], mine.has(team, first + i));
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (mine.has(team, first + i))
          bins_.buffer.set(places[i], {mine.codes[first + i], mine.items[first + i].payload});
      }
    }
  }

  /// Repeats of one key may fill a bin, and need no sorting.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t fullest_mixed_bin(const Team& team, int size) const {
    const Key* const keys = bins_.buffer.keys;
    team.barrier();
    std::uint32_t fullest = 0;
    TALLY_NO_UNROLL
    for (int place = team.rank(); place < size; place += team.size()) {
      const std::uint32_t bin = bin_of<1>(keys[place]), begin = bin == 0 ? 0U : counters<1>()[bin - 1].bits;
      if (keys[begin] != keys[place]) fullest = Kokkos::max(fullest, counters<1>()[bin].bits - begin);
    }
    return largest(team, fullest);
  }

  std::uint32_t* counters_;
  Transposition<I> bins_;
  int bits_;
  Key low_ = 0;
  int shift_ = 0;
  std::uint32_t scale_ = 0;
};

}  // namespace tally::detail::sorting
