// Finds a key's bucket with two table look-ups, where a search tree would need eight comparisons.
//
// The codes between the first and the last bound are cut into equal *cells*. Each cell is cut into *marks*,
// eight for every bound in it, so the marks are dense where the keys are. A key's mark never falls as the key
// rises. So the bounds at lower marks are below the key, and only those at its own mark need a comparison.
// Where the bounds are well spread, not even those: a bucket simply ends where a mark ends.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

template <class Key>
class Finder {
  static constexpr int mark_bits = 3;  // for each bound: bounds seldom share a mark, and the tables stay small

 public:
  static constexpr int most_bucket_bits = 8, most_buckets = 1 << most_bucket_bits;

  struct alignas(4) Cell {
    std::uint16_t marks_below, marks;
  };

  /// In team scratch, or on a host thread's stack.
  struct Tables {
    Key floor[most_buckets];         ///< by bucket: its lowest code; those from 1 on are the bounds
    std::uint16_t at[most_buckets];  ///< by bound: its cell, and later its mark
    Cell cell[most_buckets << mark_bits];
    std::uint8_t mark[most_buckets << mark_bits];  ///< by mark: the bounds below it
  };

  /// The whole team fills the tables. It ends with a barrier.
  template <class Team>
  KOKKOS_FUNCTION Finder(const Team& team, Tables& tables, const Key* floor, int bucket_bits)
      : tables_(tables), low_(floor[1]), last_((1 << bucket_bits) - 1), cell_bits_(bucket_bits + mark_bits) {
    shift_ = leading_zeros(static_cast<Key>((floor[last_] - low_) | 1));
    const auto for_each = [&](int count, const auto& body) {
      for (int i = team.rank(); i < count; i += team.size()) body(i);
      team.barrier();
    };
    for_each(last_ + 1, [&](int b) {
      tables.floor[b] = floor[b];
      tables.at[b] = static_cast<std::uint16_t>(position(floor[b]) >> 16);
    });
    for_each(1 << cell_bits_, [&](int cell) {
      const int below = bounds_below(cell);
      tables.cell[cell] = {static_cast<std::uint16_t>(below << mark_bits),
                           static_cast<std::uint16_t>((bounds_below(cell + 1) - below) << mark_bits)};
    });
    for_each(last_ + 1, [&](int b) { tables.at[b] = static_cast<std::uint16_t>(mark_at(position(tables.floor[b]))); });
    for_each(1 << cell_bits_, [&](int mark) { tables.mark[mark] = static_cast<std::uint8_t>(bounds_below(mark)); });
    first_step_ = first_step(team);
  }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void find(const Key (&codes)[N], int (&buckets)[N]) const {
    std::uint32_t positions[N];  // apart from the look-ups, so that a host uses SIMD for them
    TALLY_UNROLL
    for (int i = 0; i < N; ++i) positions[i] = position(codes[i]);
    TALLY_UNROLL
    for (int i = 0; i < N; ++i) buckets[i] = tables_.mark[mark_at(positions[i])];
    for (int step = first_step_; step > 0; step /= 2) {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) {
        const int probe = buckets[i] + step < last_ ? buckets[i] + step : last_;
        buckets[i] = codes[i] >= tables_.floor[probe] ? probe : buckets[i];
      }
    }
  }

 private:
  /// The cell << 16 | the place within the cell.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t position(Key code) const {
    const Key offset = (code > low_ ? code : low_) - low_, limit = ~Key{0} >> shift_;
    return high_word<Key>((offset < limit ? offset : limit) << shift_) >> (16 - cell_bits_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t mark_at(std::uint32_t where) const {
    const Cell cell = tables_.cell[where >> 16];
    return (cell.marks_below + ((where & 0xffff) * cell.marks >> 16));
  }

  [[nodiscard]] KOKKOS_FUNCTION int bounds_below(int value) const {
    int count = 0;
    for (int step = (last_ + 1) / 2; step > 0; step /= 2) count += tables_.at[count + step] < value ? step : 0;
    return count;
  }

  /// Of a binary search among the bounds that share a mark; 0 where no search is needed.
  template <class Team>
  [[nodiscard]] KOKKOS_FUNCTION int first_step(const Team& team) const {
    const auto share_a_mark = [&](int b, int bounds) {
      return b + bounds - 1 <= last_ && tables_.at[b] == tables_.at[b + bounds - 1];
    };
    // A bucket for one code alone needs its exact bounds, and three bounds at a mark would make a large one.
    bool search = tables_.floor[last_] == ~Key{0};
    int step = 1;
    for (int b = 1 + team.lane(); b <= last_; b += Team::warp_size) {
      search = search || tables_.floor[b] - tables_.floor[b - 1] <= 1 || share_a_mark(b, 3);
      while (share_a_mark(b, 2 * step)) step *= 2;
    }
    int largest = team.any(search) ? 1 : 0;
    while (largest > 0 && team.any(step > largest)) largest *= 2;
    return largest;
  }

  const Tables& tables_;
  Key low_;
  int last_, cell_bits_, shift_ = 0, first_step_ = 0;
};

}  // namespace tally::detail::sorting
