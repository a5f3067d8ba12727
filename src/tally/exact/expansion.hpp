// The fast path of an exact sum: a floating-point expansion of two doubles, which reports any bit that it loses.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/core/bits.hpp"
#include "tally/exact/accumulator.hpp"

namespace tally::detail {

template <class T>
KOKKOS_FUNCTION constexpr void require_strict_arithmetic() {
  static_assert(
      std::is_floating_point_v<T> && !backend::fast_math,
      "tally: Exact needs IEEE arithmetic; compile this file without -ffast-math, -Ofast or any of their parts");
}

/// Adds `term` to `sum` and returns the rounding error, exactly (Knuth's TwoSum). It is NaN after an overflow.
KOKKOS_FORCEINLINE_FUNCTION double two_sum(double& sum, double term) {
  TALLY_STRICT_FP
  const double before = sum;
  sum += term;
  const double taken = sum - before;
  return (before - (sum - taken)) + (term - taken);
}

struct Expansion {
  double high = 0, low = 0;

  /// Whether the two doubles still hold the sum exactly. After `false` they hold nothing of use.
  KOKKOS_FORCEINLINE_FUNCTION bool try_add(double term) {
    TALLY_STRICT_FP
    const double error = two_sum(high, term);
    return error == 0 || two_sum(low, error) == 0;
  }

  /// Adds all the terms if that loses nothing, and otherwise none. A few floats nearly always fit one double.
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION bool try_add_all(const T (&terms)[N]) {
    TALLY_STRICT_FP
    Expansion next = *this;
    bool fits = true;
    if constexpr (std::is_same_v<T, float>) {
      double batch = terms[0];
      TALLY_UNROLL
      for (int j = 1; j < N; ++j) fits &= two_sum(batch, terms[j]) == 0;
      fits &= two_sum(next.low, two_sum(next.high, batch)) == 0;
    } else {
      TALLY_UNROLL
      for (const T term : terms) fits &= two_sum(next.low, two_sum(next.high, term)) == 0;
    }
    if (fits) *this = next;
    return fits;
  }

  /// high + low, rounded once.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T value(Rounding rounding = Rounding::to_nearest) const {
    TALLY_STRICT_FP
    require_strict_arithmetic<T>();
    if (std::is_same_v<T, double> || (low == 0 && rounding == Rounding::to_nearest)) {
      const Bits<T> bits = to_bits(static_cast<T>(high + low));
      return from_bits<T>(bits == Format<T>::sign ? 0 : bits);  // +0, even where the compiler ignores a zero's sign
    }
    // Rounding to odd first keeps the second rounding, to float, from seeing a tie that is not there.
    double sum = high;
    const double error = two_sum(sum, low);
    std::uint64_t bits = to_bits(sum);
    if (error != 0 && bits % 2 == 0) bits += (error > 0) == (sum > 0) ? 1 : -1;
    sum = from_bits<double>(bits << 1 == 0 ? 0 : bits);
    return rounding == Rounding::to_odd ? round_to_odd(sum) : static_cast<T>(sum);
  }
};

}  // namespace tally::detail
