// Float sums that a team keeps in scratch as 64-bit fixed-point integers. An integer atomic there is one instruction,
// where a float's is a compare-and-swap loop that slows down with contention.
//
// A sample of the terms sets the unit. Only a term that is a whole number of units is added this way, so nothing is
// rounded before the flush. Any other, far larger or smaller than the rest or not finite, is left to a global atomic.
#pragma once

#include "tally/primitives/team.hpp"
#include "tally/scatter/targets.hpp"

namespace tally::detail {

/// Whether sums of this kind can be kept in fixed point, and would gain by it.
template <class Op, class T, class Team>
concept GainsByFixedPoint = is_sum<Op> && std::is_same_v<T, float> && Team::warp_size > 1;

class FloatScale {
 public:
  using Stored = std::int64_t;

  /// Stores nothing but zeros.
  FloatScale() = default;

  /// For sums of up to 2^log2_terms terms, of which each thread has sampled one. It is not `usable` if over one in 256
  /// would not be stored, since their global atomics could queue at a hot bin. The whole team calls this, and it
  /// overwrites a word of scratch for each warp, from `byte_offset` on.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION FloatScale(const Team& team, float sampled, int log2_terms, int byte_offset = 0) {
    constexpr int headroom = 3, terms_per_misfit = 256;
    auto* const of_warp = team.template scratch<std::uint32_t>(byte_offset);
    const std::uint32_t largest = team_all_reduce(team, high_bits(sampled), of_warp,
                                                  [](std::uint32_t& a, std::uint32_t b) { a = Kokkos::max(a, b); });
    const int term_bits = 63 - log2_terms;
    const int biased_unit = Kokkos::max(static_cast<int>(largest >> (fraction_bits + 1)) + 1 + headroom - term_bits, 1);
    units_ = from_bits<float>((2 * bias - biased_unit) << fraction_bits);
    sizes_ = std::uint32_t(term_bits - fraction_bits) << (fraction_bits + 1);
    if (team_sum(team, can_store(sampled) ? 0 : terms_per_misfit, of_warp) > std::uint32_t(team.size())) sizes_ = 0;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool usable() const { return sizes_ != 0; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool can_store(float term) const {
    constexpr float least_whole = 1 << fraction_bits;
    return high_bits(term * units_) - high_bits(least_whole) < sizes_ || high_bits(term) == 0;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stored to_stored(float term) const {
    return static_cast<Stored>(term * units_);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float from_stored(Stored sum) const {
    return static_cast<float>(sum) * from_bits<float>((2 * bias << fraction_bits) - to_bits(units_));
  }

 private:
  static constexpr int bias = Format<float>::highest_bit, fraction_bits = Format<float>::precision - 1;
  float units_ = 1;          // in 1: a power of two
  std::uint32_t sizes_ = 0;  // the range of high_bits() of the terms that are stored, in units
};

/// A target whose sums a BinCache keeps in fixed point.
struct FixedPointTarget : PlainTarget<Sum, float>, FloatScale {
  using Stored = FloatScale::Stored;
};

}  // namespace tally::detail
