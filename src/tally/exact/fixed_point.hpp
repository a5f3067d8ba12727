// A sum in fixed point, below an exponent that is chosen for its own terms: one 64-bit word for floats, and two for
// doubles. Each word takes one digit of every term, so words add with integer atomics and no carries. A term far below
// the largest loses bits, less than one unit of the last word. Certified rounding decides whether that matters.
#pragma once

#include "tally/exact/certified.hpp"

namespace tally::detail {

template <class T>
struct FixedPoint {
  using Word = std::int64_t;
  static constexpr int words = sizeof(T) / 4;
  /// The biased exponent of infinities and NaN.
  static constexpr int non_finite = static_cast<int>(Format<T>::infinity >> (Format<T>::precision - 1));

  int width;  ///< of a digit

  /// For up to this many terms in a sum, and fewer than 2^31.
  KOKKOS_FUNCTION static FixedPoint for_terms(std::uint32_t terms) { return {62 - Kokkos::bit_width(terms)}; }

  /// The biased exponent, raised where the last word's unit would be less than the least double.
  KOKKOS_FORCEINLINE_FUNCTION static int exponent_of(T term) {
    return Kokkos::max(biased(term), sizeof(T) == 4 ? 1 : 2 * 62 - Format<T>::precision + 1);
  }

  /// The digits of a finite term, in a sum of terms whose exponents are at most `top`. Returns whether they hold all of
  /// it.
  KOKKOS_FORCEINLINE_FUNCTION bool split(T term, int top, Word (&digits)[words]) const {
    const int own = biased(term);
    // The significand, with its leading bit at the top of the word.
    const std::uint64_t rest =
        static_cast<std::uint64_t>((to_bits(term) & Format<T>::fraction) | (own > 0 ? Format<T>::fraction + 1 : 0))
        << (64 - Format<T>::precision);
    const int below = top - Kokkos::max(own, 1);
    std::uint64_t lost = 0, high = 0, low = 0;
    if (below < width) {
      high = rest >> (64 - width + below);
      lost = rest << (width - below);
      if constexpr (words == 2) low = lost >> (64 - width), lost <<= width;
    } else if (below < words * width) {
      low = rest >> (64 - 2 * width + below);
      lost = rest << (2 * width - below);
    } else {
      lost = rest;
    }
    const bool negative = (to_bits(term) & Format<T>::sign) != 0;
    digits[0] = static_cast<Word>(negative ? 0 - high : high);
    if constexpr (words == 2) digits[1] = static_cast<Word>(negative ? 0 - low : low);
    return lost == 0;
  }

  /// A word's unit is 2 to this power.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(int top, int word) const {
    return Format<T>::lowest_bit + top - 1 + Format<T>::precision - (word + 1) * width;
  }

  /// Adds the sum to `held`, rounding once, unless its `inexact` terms leave that in doubt. Returns whether it did.
  KOKKOS_FORCEINLINE_FUNCTION bool round_into(T& held, const Word (&sum)[words], int top, int inexact,
                                              Rounding rounding) const {
    TALLY_STRICT_FP
    CertifiedTotal<T, 1> total{};
    double unit = 0;
    TALLY_UNROLL
    for (int w = 0; w < words; ++w) {
      unit = power_of_two(lowest_bit(top, w));
      total.add_double(static_cast<std::int32_t>(sum[w] >> 32) * 0x1p32 * unit);
      total.add_double(static_cast<std::uint32_t>(sum[w]) * unit);
    }
    if (inexact > 0) total.widen(inexact * unit);
    return total.round_into(held, rounding);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int biased(T term) {
    return static_cast<int>((to_bits(term) & Format<T>::infinity) >> (Format<T>::precision - 1));
  }
};

}  // namespace tally::detail
