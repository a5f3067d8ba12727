// A team's distribution sort of one short range (histogram sort with interpolation), at a quarter of the network's
// work.
//
// The span from the least key to the largest is cut into about as many bins as there are keys. Each thread holds 16
// keys in registers. The team builds a histogram, scans it, and scatters the keys by bin into scratch. Each key then
// finds its rank by comparing itself with the few others in its bin. Where the histogram is skewed, a second level cuts
// each bin into as many parts as it has keys, which equalizes it.
//
// Invariant: a key's bin never falls as the key rises, and nothing is written to the range until success is certain. So
// where many distinct keys share a bin even at the second level, the caller can fall back on the network.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/unroll.hpp"
#include "tally/primitives/team.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

template <class I>
class CountingSort {
  using Key = typename I::Key;
  static constexpr std::uint32_t few_keys = 8;    // uniform keys put more than this in one bin in a million
  static constexpr std::uint32_t most_keys = 64;  // comparing all pairs of so many is as slow as the network

  struct Span {
    Key low, high;
  };
  /// Each flag is 0 where there is no such bin. A mixed bin has keys that differ.
  struct alignas(16) Summary {
    std::uint32_t over_few[2];  ///< by level
    std::uint32_t mixed_over_few, mixed_over_most;
    Span span;
  };

 public:
  static constexpr int per_thread = 16;  // as many keys as stay in registers

  /// The scratch for up to 2^bits keys.
  static int bytes(int bits, int warps) { return per_warp_offset(bits) + warps * static_cast<int>(sizeof(Span)); }

  KOKKOS_FUNCTION CountingSort(std::byte* scratch, int bits)
      : summary_(*reinterpret_cast<Summary*>(scratch)),
        counters_(reinterpret_cast<std::uint32_t*>(scratch + sizeof(Summary))),
        buffer_(Buffer<I>::at(scratch + sizeof(Summary) + (4 << bits), 1 << bits)),
        bits_(bits) {}

  /// Whether it sorted the range. The team needs a thread for every `per_thread` of 2^bits.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION bool sort(const Team& team, const Records<I>& range) {
    // Each warp holds neighbouring keys, so that a warp beyond the range has nothing to do.
    const int first = (team.rank() - team.lane()) * per_thread + team.lane();
    ThreadItems mine;
    mine.left = static_cast<int>(range.size) - first;
    Span span{~Key{0}, 0};
    clear<0>(team);
    if (mine.left > 0) {
      range.template get_all<Team::warp_size>(mine.items, first, mine.left);
      range.encode_all(mine.items, mine.codes);
      TALLY_UNROLL
      for (const Key code : mine.codes) span = {Kokkos::min(span.low, code), Kokkos::max(span.high, code)};
    }
    span = team_span(team, span);
    if (span.low == span.high) return true;
    const bool one_key_each = scale_to(span);
    if (count<0>(team, mine) || one_key_each) {
      scatter<0>(team, mine);
      rank_and_write<0>(team, range, one_key_each ? 0 : few_keys);
      return true;
    }

    clear<1>(team);
    team.barrier();
    const bool all_few = count<1>(team, mine);
    scatter<1>(team, mine);
    if (!all_few) find_mixed_bins(team, static_cast<int>(range.size));
    if (summary_.mixed_over_most != 0) return false;
    rank_and_write<1>(team, range, summary_.mixed_over_few != 0 ? most_keys : few_keys);
    return true;
  }

 private:
  struct ThreadItems {
    I items[per_thread];
    Key codes[per_thread];
    int left;  ///< the keys from this thread's first to the end of the range
  };

  template <TeamHandle Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_key(const ThreadItems& mine, const Body& body) {
    if (Team::warp_size > 1 && mine.left > (per_thread - 1) * Team::warp_size) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) body(i);
    } else if (mine.left > 0) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (i * Team::warp_size < mine.left) body(i);
      }
    }
  }

  KOKKOS_FUNCTION static int per_warp_offset(int bits) {
    return static_cast<int>(sizeof(Summary) + (4 << bits) + Buffer<I>::bytes(1 << bits));
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION Span team_span(const Team& team, Span span) const {
    const auto merge = [](Span& a, const Span& b) { a = {Kokkos::min(a.low, b.low), Kokkos::max(a.high, b.high)}; };
    team_reduce(team, span, merge, per_warp_offset(bits_));
    if (team.rank() == 0) summary_ = {{0, 0}, 0, 0, span};
    team.barrier();
    return summary_.span;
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

  /// Adds one to the counter of the key's bin, and returns what it held.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t advance(const Team& team, Key key) const {
    const std::uint32_t bin = bin_of<Level>(key), shift = bin % 2 * 16;
    return team.fetch_add(&words<Level>()[bin / 2], 1U << shift) >> shift & 0xffff;
  }

  /// One thread's share of the counters.
  struct __attribute__((aligned(16), may_alias)) Chunk {
    std::uint32_t pairs[per_thread / 2];
  };

  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_counters(const Team& team) const {
    return team.rank() * per_thread < 1 << bits_;
  }

  /// Leaves each bin's first place in its counter, and returns whether every bin has few keys.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION bool count(const Team& team, const ThreadItems& mine) const {
    for_each_key<Team>(mine, [&](int i) { advance<Level>(team, mine.codes[i]); });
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
    if (fullest > few_keys) team.add(&summary_.over_few[Level], 1U);
    const std::uint32_t before =
        team_exclusive_sum(team, total, team.template scratch<std::uint32_t>(per_warp_offset(bits_)));
    TALLY_UNROLL
    for (std::uint32_t& pair : chunk.pairs) pair += before * 0x10001;
    if (has_counters(team)) chunks[team.rank()] = chunk;
    team.barrier();
    return summary_.over_few[Level] == 0;
  }

  /// Each counter advances to the end of its bin.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void scatter(const Team& team, const ThreadItems& mine) const {
    for_each_key<Team>(
        mine, [&](int i) { buffer_.set(advance<Level>(team, mine.codes[i]), {mine.codes[i], mine.items[i].payload}); });
    team.barrier();
  }

  struct Places {
    std::uint32_t begin, end;
  };

  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Places bin_around(Key key) const {
    const std::uint32_t bin = bin_of<Level>(key);
    return {bin == 0 ? 0U : counters<Level>()[bin - 1].bits, counters<Level>()[bin].bits};
  }

  /// Repeats of one key may fill a bin, and need no comparing.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_mixed_bins(const Team& team, int size) const {
    std::uint32_t fullest = 0;
    for (int place = team.rank(); place < size; place += team.size()) {
      const Places bin = bin_around<1>(buffer_.keys[place]);
      if (buffer_.keys[bin.begin] != buffer_.keys[place]) fullest = Kokkos::max(fullest, bin.end - bin.begin);
    }
    if (fullest > few_keys) team.add(&summary_.mixed_over_few, 1U);
    if (fullest > most_keys) team.add(&summary_.mixed_over_most, 1U);
    team.barrier();
  }

  /// A bin of more than `most_compared` keys is known to hold equal ones.
  template <int Level, TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void rank_and_write(const Team& team, const Records<I>& range,
                                                  std::uint32_t most_compared) const {
    for (std::uint32_t place = team.rank(); place < static_cast<std::uint32_t>(range.size); place += team.size()) {
      const I item = buffer_.get(place);
      const Places bin = bin_around<Level>(item.key);
      std::uint32_t result = place;
      if (bin.end - bin.begin <= most_compared) {
        TALLY_NO_UNROLL
        for (std::uint32_t i = bin.begin; i < place; ++i) result -= item.key < buffer_.keys[i] ? 1 : 0;
        TALLY_NO_UNROLL
        for (std::uint32_t i = place + 1; i < bin.end; ++i) result += buffer_.keys[i] < item.key ? 1 : 0;
      }
      range.set(result, range.decoded(item));
    }
  }

  Summary& summary_;
  std::uint32_t* counters_;
  Buffer<I> buffer_;
  int bits_;
  Key low_ = 0;
  int shift_ = 0;
  std::uint32_t scale_ = 0;
};

}  // namespace tally::detail::sorting
