// A team's counting sort of one short range: a quarter of the network's work.
//
// The span from the least key to the largest is cut into about as many *cells* as there are keys. The keys are
// counted by cell and laid out by cell in scratch. Each then finds its place by comparing itself with the few
// others in its cell. Where the first count shows a crowd, each cell is cut into as many parts as it has keys,
// and those parts are the cells. Where many different keys share one even then, it gives up with no key moved.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/memory.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"
#include "tally/primitives/team.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

template <class I>
class CountingSort {
  using Key = typename I::Key;
  static constexpr std::uint32_t crowded = 8;       // even keys put more in one cell in a million
  static constexpr std::uint32_t overcrowded = 64;  // comparing all pairs of so many is as slow as the network

  struct Span {
    Key low, high;
  };
  /// Each is 0 where there is no such cell. A mixed one has different keys.
  struct alignas(16) Findings {
    std::uint32_t crowded[2];  ///< at the first count and at the second
    std::uint32_t crowded_and_mixed, overcrowded_and_mixed;
    Span span;
  };

 public:
  static constexpr int per_thread = 16;  // as many keys as stay in registers

  /// The scratch for up to 2^bits keys.
  static int bytes(int bits, int warps) { return per_warp_offset(bits) + warps * static_cast<int>(sizeof(Span)); }

  KOKKOS_FUNCTION CountingSort(std::byte* scratch, int bits)
      : findings_(*reinterpret_cast<Findings*>(scratch)),
        counters_(reinterpret_cast<std::uint32_t*>(scratch + sizeof(Findings))),
        store_(Store<I>::at(scratch + sizeof(Findings) + (4 << bits), 1 << bits)),
        bits_(bits) {}

  /// Whether it sorted the range. The team needs a thread for every `per_thread` of 2^bits.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool sort(const Team& team, const Records<I>& range) {
    // Each warp holds neighbouring keys, so that a warp beyond the range has nothing to do.
    const int first = (team.rank() - team.lane()) * per_thread + team.lane();
    Held held;
    held.left = static_cast<int>(range.size) - first;
    Span span{~Key{0}, 0};
    clear<0>(team);
    if (held.left > 0) {
      range.template get_all<Team::warp_size>(held.items, first, held.left);
      range.order.encode_all(held.items, held.codes);
      TALLY_UNROLL
      for (const Key code : held.codes) span = {Kokkos::min(span.low, code), Kokkos::max(span.high, code)};
    }
    span = team_span(team, span);
    if (span.low == span.high) return true;
    scale_to(span);
    if (count<0>(team, held)) {
      lay_out<0>(team, held);
      write<0>(team, range, crowded);
      return true;
    }

    clear<1>(team);
    team.barrier();
    const bool sparse = count<1>(team, held);
    lay_out<1>(team, held);
    if (!sparse) find_mixed_cells(team, static_cast<int>(range.size));
    if (findings_.overcrowded_and_mixed != 0) return false;
    write<1>(team, range, findings_.crowded_and_mixed != 0 ? overcrowded : crowded);
    return true;
  }

 private:
  struct Held {
    I items[per_thread];
    Key codes[per_thread];
    int left;  ///< the keys from this thread's first to the end of the range
  };

  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_key(const Held& held, const Body& body) {
    if (Team::warp_size > 1 && held.left > (per_thread - 1) * Team::warp_size) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) body(i);
    } else if (held.left > 0) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (i * Team::warp_size < held.left) body(i);
      }
    }
  }

  KOKKOS_FUNCTION static int per_warp_offset(int bits) {
    return static_cast<int>(sizeof(Findings) + (4 << bits) + Store<I>::bytes(1 << bits));
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Span team_span(const Team& team, Span span) const {
    const auto merge = [](Span& a, const Span& b) { a = {Kokkos::min(a.low, b.low), Kokkos::max(a.high, b.high)}; };
    team_reduce(team, span, merge, per_warp_offset(bits_));
    if (team.rank() == 0) findings_ = {{0, 0}, 0, 0, span};
    team.barrier();
    return findings_.span;
  }

  KOKKOS_FORCEINLINE_FUNCTION void scale_to(Span span) {
    low_ = span.low;
    shift_ = leading_zeros(static_cast<Key>(span.high - span.low));
    const std::uint32_t cells = (1U << bits_) - 1;  // the last counter marks the end of the one before
    scale_ = (cells << 16) / ((high_word<Key>((span.high - span.low) << shift_) >> 16) + 1);
  }

  /// A counter for each cell of the first count (level 0) or the second, two to a word.
  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t* words() const {
    return counters_ + (Level << (bits_ - 1));
  }
  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Alias<std::uint16_t>* counters() const {
    return reinterpret_cast<const Alias<std::uint16_t>*>(words<Level>());
  }

  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t cell_of(Key key) const {
    const std::uint64_t position = std::uint64_t{high_word<Key>((key - low_) << shift_)} * scale_;
    if constexpr (Level == 0) return high_word(position);
    const auto* const starts = counters<0>() + high_word(position);
    const std::uint32_t start = starts[0].bits, keys = starts[1].bits - start;
    return start + high_word((position & 0xffffffff) * keys);
  }

  template <int Level, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void clear(const Team& team) const {
    if (has_cells(team)) reinterpret_cast<Stretch*>(words<Level>())[team.rank()] = {};
  }

  /// Adds one to the counter of the key's cell, and returns what it held.
  template <int Level, class Team>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t advance(const Team& team, Key key) const {
    const std::uint32_t cell = cell_of<Level>(key), shift = cell % 2 * 16;
    return team.fetch_add(&words<Level>()[cell / 2], 1U << shift) >> shift & 0xffff;
  }

  /// One thread's share of the counters.
  struct __attribute__((aligned(16), may_alias)) Stretch {
    std::uint32_t pairs[per_thread / 2];
  };

  template <class Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_cells(const Team& team) const {
    return team.rank() * per_thread < 1 << bits_;
  }

  /// Leaves each cell's first place in its counter, and returns whether no cell is crowded.
  template <int Level, class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool count(const Team& team, const Held& held) const {
    for_each_key<Team>(held, [&](int i) { advance<Level>(team, held.codes[i]); });
    team.barrier();
    auto* const stretches = reinterpret_cast<Stretch*>(words<Level>());
    Stretch stretch = has_cells(team) ? stretches[team.rank()] : Stretch{};
    std::uint32_t total = 0, fullest = 0;
    TALLY_UNROLL
    for (std::uint32_t& pair : stretch.pairs) {
      const std::uint32_t first = pair & 0xffff, second = pair >> 16;
      fullest = Kokkos::max(fullest, Kokkos::max(first, second));
      pair = (total + first) << 16 | total;
      total += first + second;
    }
    if (fullest > crowded) team.add(&findings_.crowded[Level], 1U);
    const std::uint32_t before = sum_of_lower_ranks(team, total);
    TALLY_UNROLL
    for (std::uint32_t& pair : stretch.pairs) pair += before * 0x10001;
    if (has_cells(team)) stretches[team.rank()] = stretch;
    team.barrier();
    return findings_.crowded[Level] == 0;
  }

  template <class Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t sum_of_lower_ranks(const Team& team,
                                                                             std::uint32_t value) const {
    std::uint32_t sum = value;
    TALLY_UNROLL
    for (int step = 1; step < Team::warp_size; step *= 2) {
      const std::uint32_t lower = team.shuffle(sum, team.lane() - step);
      if (team.lane() >= step) sum += lower;
    }
    auto* const of_warp = team.template scratch<std::uint32_t>(per_warp_offset(bits_));
    const int warp = team.rank() / Team::warp_size;
    if (team.lane() == Team::warp_size - 1) of_warp[warp] = sum;
    team.barrier();
    for (int lower = 0; lower < warp; ++lower) sum += of_warp[lower];
    return sum - value;
  }

  /// Each counter advances to the end of its cell.
  template <int Level, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void lay_out(const Team& team, const Held& held) const {
    for_each_key<Team>(
        held, [&](int i) { store_.set(advance<Level>(team, held.codes[i]), {held.codes[i], held.items[i].payload}); });
    team.barrier();
  }

  struct Places {
    std::uint32_t begin, end;
  };

  template <int Level>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Places cell_around(Key key) const {
    const std::uint32_t cell = cell_of<Level>(key);
    return {cell == 0 ? 0U : counters<Level>()[cell - 1].bits, counters<Level>()[cell].bits};
  }

  /// Repeats of one key may crowd a cell, and need no comparing.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_mixed_cells(const Team& team, int size) const {
    std::uint32_t fullest = 0;
    for (int place = team.rank(); place < size; place += team.size()) {
      const Places cell = cell_around<1>(store_.keys[place]);
      if (store_.keys[cell.begin] != store_.keys[place]) fullest = Kokkos::max(fullest, cell.end - cell.begin);
    }
    if (fullest > crowded) team.add(&findings_.crowded_and_mixed, 1U);
    if (fullest > overcrowded) team.add(&findings_.overcrowded_and_mixed, 1U);
    team.barrier();
  }

  /// A cell of more than `most_compared` keys is known to hold equal ones.
  template <int Level, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Team& team, const Records<I>& range, std::uint32_t most_compared) const {
    for (std::uint32_t place = team.rank(); place < static_cast<std::uint32_t>(range.size); place += team.size()) {
      const I item = store_.get(place);
      const Places cell = cell_around<Level>(item.key);
      std::uint32_t result = place;
      if (cell.end - cell.begin <= most_compared) {
        TALLY_NO_UNROLL
        for (std::uint32_t i = cell.begin; i < place; ++i) result -= item.key < store_.keys[i] ? 1 : 0;
        TALLY_NO_UNROLL
        for (std::uint32_t i = place + 1; i < cell.end; ++i) result += store_.keys[i] < item.key ? 1 : 0;
      }
      range.set(result, range.decoded(item));
    }
  }

  Findings& findings_;
  std::uint32_t* counters_;
  Store<I> store_;
  int bits_;
  Key low_ = 0;
  int shift_ = 0;
  std::uint32_t scale_ = 0;
};

}  // namespace tally::detail::sorting
