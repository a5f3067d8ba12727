// The bit patterns of float and double.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tally::detail {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Bits<T> to_bits(T value) {
  return Kokkos::bit_cast<Bits<T>>(value);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_bits(Bits<T> bits) {
  return Kokkos::bit_cast<T>(bits);
}

template <class T>
struct Format {
  static constexpr int precision = std::numeric_limits<T>::digits;
  static constexpr int lowest_bit = std::numeric_limits<T>::min_exponent - precision;  ///< of the least subnormal
  static constexpr int highest_bit = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits<T> sign = Bits<T>{1} << (8 * sizeof(T) - 1);
  static constexpr Bits<T> fraction = (Bits<T>{1} << (precision - 1)) - 1;
  static constexpr Bits<T> infinity = ~sign & ~fraction;
  static constexpr Bits<T> nan = infinity | (Bits<T>{1} << (precision - 2));  ///< the canonical one
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(T value) {
  return (to_bits(value) & Format<T>::infinity) != Format<T>::infinity;
}

/// By its bits, so that no compiler flag can assume it away.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan(T value) {
  return (to_bits(value) & ~Format<T>::sign) > Format<T>::infinity;
}

/// The top 32 bits after the sign, which order magnitudes. The exponent is on top.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t high_bits(T value) {
  return static_cast<std::uint32_t>(to_bits(value) >> (8 * sizeof(T) - 32)) << 1;
}

/// How an exact sum becomes a float. Rounding to odd leaves it fit to be rounded again, to 16 bits.
enum class Rounding { to_nearest, to_odd };

/// Drops the bits that a float lacks, and sets its last bit if any of them was set. Rounding that to 16 bits gives what
/// rounding the double would, where two roundings to nearest could make a tie that is not there.
KOKKOS_FORCEINLINE_FUNCTION float round_to_odd(double value) {
  constexpr std::uint64_t dropped = (std::uint64_t{1} << 29) - 1;
  const std::uint64_t bits = to_bits(value);
  const auto rounded = static_cast<float>(from_bits<double>((bits | ((bits & dropped) + dropped)) & ~dropped));
  const Bits<float> kept = to_bits(rounded);
  if ((kept & Format<float>::infinity) != 0 || kept % 2 == 1 || rounded == value) return rounded;
  return from_bits<float>(Kokkos::abs(value) > Kokkos::abs(rounded) ? kept + 1
                                                                    : kept - 1);  // a subnormal has fewer bits
}

/// 2^exponent, for -1074 to 1023.
KOKKOS_FORCEINLINE_FUNCTION double power_of_two(int exponent) {
  return from_bits<double>(exponent >= -1022 ? std::uint64_t(exponent + 1023) << 52
                                             : std::uint64_t{1} << (exponent + 1074));
}

}  // namespace tally::detail
