// The range of exponents that a set of terms uses.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/core/bits.hpp"
#include "tally/core/context.hpp"

namespace tally::detail {

/// Three running extremes of 32-bit keys: cheap enough to take at the speed of memory, and mergeable.
template <class T>
struct ExponentRange {
  std::uint32_t largest = 0;             ///< key of any term
  std::uint32_t largest_finite = 0;      ///< key + one exponent step, which wraps for infinities and NaN
  std::uint32_t smallest_nonzero = ~0U;  ///< key - 1, which wraps for zeros
  Size terms = 0;                        ///< at least as many as go to any one output; counted by the caller

  /// Of terms whose magnitudes lie within 2^20 of one another.
  static ExponentRange ordinary(Size terms) {
    ExponentRange range{.terms = terms};
    range.include(1);
    range.include(1 << 20);
    return range;
  }

  /// Of every number, finite or not.
  KOKKOS_FUNCTION static ExponentRange whole() { return {~0U, ~0U, 0}; }

  KOKKOS_FORCEINLINE_FUNCTION void include(T term) {
    std::uint32_t key = high_bits(term);
    if (sizeof(T) == 8) key |= static_cast<std::uint32_t>(to_bits(term)) != 0 ? 1 : 0;
    raise(largest, key);
    raise(largest_finite, key + step);
    lower(smallest_nonzero, key - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const ExponentRange& other) {
    raise(largest, other.largest);
    raise(largest_finite, other.largest_finite);
    lower(smallest_nonzero, other.smallest_nonzero);
    terms += other.terms;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool has_non_finite() const { return largest >= 0 - step; }
  /// Every finite term is below 2^top() in size, and a multiple of 2^bottom().
  [[nodiscard]] KOKKOS_FUNCTION int top() const {
    return lowest_bit_of(int(largest_finite / step) - 1) + Format<T>::precision;
  }
  [[nodiscard]] KOKKOS_FUNCTION int bottom() const { return lowest_bit_of(int((smallest_nonzero + 1) / step)); }
  [[nodiscard]] KOKKOS_FUNCTION bool has_finite_nonzero() const { return smallest_nonzero < 0 - step - 1; }

 private:
  static constexpr std::uint32_t step = std::uint32_t{1} << (sizeof(T) == 4 ? 24 : 21);

  KOKKOS_FUNCTION static int lowest_bit_of(int biased) { return Format<T>::lowest_bit + (biased > 0 ? biased - 1 : 0); }
  KOKKOS_FORCEINLINE_FUNCTION static void raise(std::uint32_t& a, std::uint32_t b) { a = b > a ? b : a; }
  KOKKOS_FORCEINLINE_FUNCTION static void lower(std::uint32_t& a, std::uint32_t b) { a = b < a ? b : a; }
};

}  // namespace tally::detail
