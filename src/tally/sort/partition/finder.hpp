// Finds a key's bucket with two table look-ups, where a search tree would need eight comparisons.
//
// The codes from the first bound to the last are cut into *cells*: equal ones, or for skewed keys ones that are
// equal in their logarithm. Each cell is cut into *marks*, eight for every bound in it, so the marks are dense
// where the keys are. A key's mark never falls as the key rises. So the bounds at lower marks are below the key,
// and only those at its own mark need a comparison. Where the bounds are well spread, not even those do: a bucket
// simply ends where a mark ends.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/unroll.hpp"
#include "tally/core/bits.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

template <class Key>
class Finder {
  static constexpr int mark_bits = 3;   // for each bound: bounds seldom share a mark, and the tables stay small
  static constexpr int skew_bits = 13;  // equal cells fail where a quarter of the bounds lie in 2^-13 of the span
  static constexpr std::uint16_t unused = 0xffff;

 public:
  static constexpr int most_bucket_bits = 8, most_buckets = 1 << most_bucket_bits;

  struct alignas(4) Cell {
    std::uint16_t marks_below, marks;
  };

  /// In team scratch, or on a host thread's stack.
  struct Tables {
    Key floor[2 * most_buckets];     ///< by bucket: its lowest code; then the largest code
    std::uint16_t at[most_buckets];  ///< by bound: its cell, and later its mark
    Cell cell[most_buckets << mark_bits];
    std::uint8_t mark[most_buckets << mark_bits];  ///< by mark: the bounds below it
  };

  /// The whole team fills the tables, and ends with a barrier. The floors rise from 0; those from 1 on are the
  /// bounds. Unused buckets at the end repeat the last.
  template <class Team>
  KOKKOS_FUNCTION Finder(const Team& team, Tables& tables, const Key* floor, int bucket_bits)
      : tables_(tables), low_(floor[1]), buckets_(1 << bucket_bits), cell_bits_(bucket_bits + mark_bits) {
    const Key high = floor[buckets_ - 1];
    shift_ = leading_zeros(static_cast<Key>((high - low_) | 1));
    const auto for_each = [&](int count, const auto& body) {
      for (int i = team.rank(); i < count; i += team.size()) body(i);
      team.barrier();
    };
    for_each(2 * buckets_, [&](int b) { tables.floor[b] = b < buckets_ ? floor[b] : ~Key{0}; });
    for (int step = buckets_ / 2; step > 0; step /= 2) last_ += tables.floor[last_ + step - 1] < high ? step : 0;
    logarithmic_ = tables.floor[1 + last_ / 4] - low_ < (high - low_) >> skew_bits;
    for_each(buckets_, [&](int b) {
      tables.at[b] = b > last_ ? unused : static_cast<std::uint16_t>(position(floor[b], logarithmic_) >> 16);
    });
    for_each(1 << cell_bits_, [&](int cell) {
      const int below = bounds_below(cell);
      tables.cell[cell] = {static_cast<std::uint16_t>(below << mark_bits),
                           static_cast<std::uint16_t>((bounds_below(cell + 1) - below) << mark_bits)};
    });
    for_each(last_ + 1, [&](int b) {
      tables.at[b] = static_cast<std::uint16_t>(mark_at(position(tables.floor[b], logarithmic_)));
    });
    for_each(1 << cell_bits_, [&](int mark) { tables.mark[mark] = static_cast<std::uint8_t>(bounds_below(mark)); });
    first_step_ = first_step(team);
  }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void find(const Key (&codes)[N], int (&buckets)[N]) const {
    std::uint32_t positions[N];  // apart from the look-ups, so that a host uses SIMD for them
    if (logarithmic_) {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) positions[i] = position(codes[i], true);
    } else {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) positions[i] = position(codes[i], false);
    }
    TALLY_UNROLL
    for (int i = 0; i < N; ++i) buckets[i] = tables_.mark[mark_at(positions[i])];
    for (int first = 0; first_step_ > 0 && first < N; first += 8)
      search<(N < 8 ? N : 8)>(codes + first, buckets + first);
  }

 private:
  /// N binary searches in step, in registers and with no branch.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void search(const Key* codes, int* buckets) const {
    unsigned found[N];
    TALLY_UNROLL_8
    for (int i = 0; i < N; ++i) found[i] = buckets[i];
    for (unsigned step = first_step_; step > 0; step /= 2) {
      const Key* const probes = tables_.floor + step;
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) found[i] += step & (0U - (codes[i] >= probes[found[i]]));
    }
    TALLY_UNROLL_8
    for (int i = 0; i < N; ++i) buckets[i] = static_cast<int>(found[i]) < last_ ? found[i] : last_;
  }

  /// The cell << 16 | the place within the cell.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t position(Key code, bool logarithmic) const {
    const Key offset = (code > low_ ? code : low_) - low_, limit = ~Key{0} >> shift_;
    if (!logarithmic) return high_word<Key>((offset < limit ? offset : limit) << shift_) >> (16 - cell_bits_);
    // A float's bits are nearly its logarithm. Those of 1 to 2^63 differ in the lowest 29.
    const float magnitude = static_cast<float>(static_cast<std::make_signed_t<Key>>(offset / 2)) + 1;
    return (to_bits(magnitude) - to_bits(1.0F)) << 3 >> (16 - cell_bits_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t mark_at(std::uint32_t where) const {
    const Cell cell = tables_.cell[where >> 16];
    return (cell.marks_below + ((where & 0xffff) * cell.marks >> 16));
  }

  [[nodiscard]] KOKKOS_FUNCTION int bounds_below(int value) const {
    int count = 0;
    for (int step = buckets_ / 2; step > 0; step /= 2) count += tables_.at[count + step] < value ? step : 0;
    return count;
  }

  /// Of a binary search among the bounds that share a mark; 0 where no search is needed.
  template <class Team>
  [[nodiscard]] KOKKOS_FUNCTION int first_step(const Team& team) const {
    const auto share_a_mark = [&](int b, int bounds) {
      return b + bounds - 1 <= last_ && tables_.at[b] == tables_.at[b + bounds - 1];
    };
    // A bucket for one code alone needs its exact bounds, and three bounds at a mark would make a large one.
    bool exact = last_ < buckets_ - 1 || tables_.floor[last_] == ~Key{0};
    int step = 1;
    for (int b = 1 + team.lane(); b <= last_; b += Team::warp_size) {
      exact = exact || tables_.floor[b] - tables_.floor[b - 1] <= 1 || share_a_mark(b, 3);
      while (share_a_mark(b, 2 * step)) step *= 2;
    }
    int largest = team.any(exact) ? 1 : 0;
    while (largest > 0 && team.any(step > largest)) largest *= 2;
    return largest;
  }

  const Tables& tables_;
  Key low_;
  int buckets_, cell_bits_, last_ = 0, shift_ = 0, first_step_ = 0;
  bool logarithmic_ = false;
};

}  // namespace tally::detail::sorting
