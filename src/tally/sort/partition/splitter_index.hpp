// Finds a key's bucket among the splitters with two table look-ups, where a search tree would need eight comparisons.
//
// It is a two-level interpolation table. The codes from the first splitter to the last are cut into *coarse cells*,
// which are equal in width, or for skewed keys equal in their logarithm. Each is cut into *fine cells*, eight for every
// splitter in it, so fine cells are dense where the keys are.
//
// Invariant: a key's fine cell never falls as the key rises. So the splitters in lower cells are below the key, and
// only those in its own cell need a comparison. Where the splitters are well spread not even those do, and a bucket
// simply ends where a fine cell ends.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/unroll.hpp"
#include "tally/core/bits.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

template <class Key>
class SplitterIndex {
  static constexpr int fine_bits = 3;   // for each splitter: few then share a fine cell, and the tables stay small
  static constexpr int skew_bits = 13;  // equal cells fail where a quarter of the splitters lie in 2^-13 of the span
  static constexpr std::uint16_t unused = 0xffff;

 public:
  static constexpr int most_bucket_bits = 8, most_buckets = 1 << most_bucket_bits;
  static constexpr int most_cells = most_buckets << fine_bits;

  struct alignas(4) CoarseCell {
    std::uint16_t fine_below, fine;
  };

  /// In team scratch, or on a host thread's stack.
  struct Tables {
    Key splitters[2 * most_buckets];      ///< by bucket: its lowest code; then the largest code
    std::uint16_t cell_of[most_buckets];  ///< by splitter: its coarse cell, and later its fine cell
    CoarseCell cell[most_cells];
    std::uint8_t bucket[most_cells];  ///< by fine cell: the splitters below it
  };

  /// The whole team fills the tables, and ends with a barrier. Splitter b is the lowest code of bucket b, so
  /// the first is 0. Unused buckets at the end repeat the last.
  template <class Team>
  KOKKOS_FUNCTION SplitterIndex(const Team& team, Tables& tables, const Key* splitters, int bucket_bits)
      : tables_(tables), low_(splitters[1]), buckets_(1 << bucket_bits), cell_bits_(bucket_bits + fine_bits) {
    const Key high = splitters[buckets_ - 1];
    shift_ = leading_zeros(static_cast<Key>((high - low_) | 1));
    const auto for_each = [&](int count, const auto& body) {
      for (int i = team.rank(); i < count; i += team.size()) body(i);
      team.barrier();
    };
    for_each(2 * buckets_, [&](int b) { tables.splitters[b] = b < buckets_ ? splitters[b] : ~Key{0}; });
    for (int step = buckets_ / 2; step > 0; step /= 2) last_ += tables.splitters[last_ + step - 1] < high ? step : 0;
    logarithmic_ = tables.splitters[1 + last_ / 4] - low_ < (high - low_) >> skew_bits;
    for_each(buckets_, [&](int b) {
      tables.cell_of[b] = b > last_ ? unused : static_cast<std::uint16_t>(position(splitters[b], logarithmic_) >> 16);
    });
    for_each(1 << cell_bits_, [&](int cell) {
      const int below = splitters_below(cell);
      tables.cell[cell] = {static_cast<std::uint16_t>(below << fine_bits),
                           static_cast<std::uint16_t>((splitters_below(cell + 1) - below) << fine_bits)};
    });
    for_each(last_ + 1, [&](int b) {
      tables.cell_of[b] = static_cast<std::uint16_t>(fine_cell(position(tables.splitters[b], logarithmic_)));
    });
    for_each(1 << cell_bits_,
             [&](int fine) { tables.bucket[fine] = static_cast<std::uint8_t>(splitters_below(fine)); });
    first_step_ = first_step(team);
  }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void find(const Key (&codes)[N], int (&buckets)[N]) const {
    find_cells(codes, [&](int i, std::uint32_t cell) { buckets[i] = tables_.bucket[cell]; });
    for (int first = 0; first_step_ > 0 && first < N; first += 8)
      search<(N < 8 ? N : 8)>(codes + first, buckets + first);
  }

  /// Whether a key's bucket is that of its fine cell, whatever the key.
  [[nodiscard]] KOKKOS_FUNCTION bool cells_decide() const { return first_step_ == 0; }
  [[nodiscard]] KOKKOS_FUNCTION int cells() const { return 1 << cell_bits_; }

  /// Calls body(i, the fine cell of code i).
  template <int N, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void find_cells(const Key (&codes)[N], const Body& body) const {
    std::uint32_t positions[N];  // apart from the look-ups, so that a host uses SIMD for them
    if (logarithmic_) {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) positions[i] = position(codes[i], true);
    } else {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) positions[i] = position(codes[i], false);
    }
    TALLY_UNROLL
    for (int i = 0; i < N; ++i) body(i, fine_cell(positions[i]));
  }

 private:
  /// N binary searches in step, in registers and with no branch.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void search(const Key* codes, int* buckets) const {
    unsigned found[N];
    TALLY_UNROLL_8
    for (int i = 0; i < N; ++i) found[i] = buckets[i];
    for (unsigned step = first_step_; step > 0; step /= 2) {
      const Key* const probes = tables_.splitters + step;
      TALLY_UNROLL_8
      for (int i = 0; i < N; ++i) found[i] += step & (0U - (codes[i] >= probes[found[i]]));
    }
    TALLY_UNROLL_8
    for (int i = 0; i < N; ++i) buckets[i] = static_cast<int>(found[i]) < last_ ? found[i] : last_;
  }

  /// The coarse cell << 16 | the place within it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t position(Key code, bool logarithmic) const {
    const Key offset = (code > low_ ? code : low_) - low_, limit = ~Key{0} >> shift_;
    if (!logarithmic) return high_word<Key>((offset < limit ? offset : limit) << shift_) >> (16 - cell_bits_);
    // A float's bits are nearly its logarithm. Those of 1 to 2^63 differ in the lowest 29.
    const float magnitude = static_cast<float>(static_cast<std::make_signed_t<Key>>(offset / 2)) + 1;
    return (to_bits(magnitude) - to_bits(1.0F)) << 3 >> (16 - cell_bits_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t fine_cell(std::uint32_t where) const {
    const CoarseCell cell = tables_.cell[where >> 16];
    return (cell.fine_below + ((where & 0xffff) * cell.fine >> 16));
  }

  [[nodiscard]] KOKKOS_FUNCTION int splitters_below(int value) const {
    int count = 0;
    for (int step = buckets_ / 2; step > 0; step /= 2) count += tables_.cell_of[count + step] < value ? step : 0;
    return count;
  }

  /// The first step of a binary search among the splitters that share a fine cell, or 0 where no search is needed.
  template <class Team>
  [[nodiscard]] KOKKOS_FUNCTION int first_step(const Team& team) const {
    const auto share_a_cell = [&](int b, int bounds) {
      return b + bounds - 1 <= last_ && tables_.cell_of[b] == tables_.cell_of[b + bounds - 1];
    };
    // An equality bucket needs its exact splitters, and three splitters in one cell would make a large bucket.
    bool exact = last_ < buckets_ - 1 || tables_.splitters[last_] == ~Key{0};
    int step = 1;
    for (int b = 1 + team.lane(); b <= last_; b += Team::warp_size) {
      exact = exact || tables_.splitters[b] - tables_.splitters[b - 1] <= 1 || share_a_cell(b, 3);
      while (share_a_cell(b, 2 * step)) step *= 2;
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
