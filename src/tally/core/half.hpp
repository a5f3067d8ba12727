// 16-bit floats that are 16 bits wide on every backend. On a host, Kokkos's half_t and bhalf_t are plain floats.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "tally/backend/half_ops.hpp"
#include "tally/core/bits.hpp"

namespace tally {
namespace detail {

/// Drops the bits that a float lacks, and sets its last bit if any of them was set. Rounding that to 16 bits gives what
/// rounding the double would, where two roundings to nearest could make a tie that is not there.
KOKKOS_FORCEINLINE_FUNCTION float round_to_odd(double value) {
  constexpr std::uint64_t dropped = (std::uint64_t{1} << 29) - 1;
  const std::uint64_t bits = to_bits(value);
  return static_cast<float>(from_bits<double>((bits | ((bits & dropped) + dropped)) & ~dropped));
}

/// A storage format, with no arithmetic of its own. It converts to float exactly, and from it to nearest even.
template <int ExponentBits>
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Float16(float value) : bits(narrowed(to_bits(value))) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KOKKOS_FORCEINLINE_FUNCTION explicit Float16(Number value) : Float16(round_to_odd(static_cast<double>(value))) {}

  KOKKOS_FORCEINLINE_FUNCTION operator float() const {
    return ExponentBits == 5 ? backend::widen_binary16(bits) : from_bits<float>(std::uint32_t{bits} << 16);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t narrowed(std::uint32_t wide) {
    constexpr int dropped = 8 + ExponentBits;
    constexpr std::uint32_t fraction = (1U << (23 - dropped)) - 1, infinity = 0x7fff & ~fraction;
    constexpr std::uint32_t rebias = (128U - (1U << (ExponentBits - 1))) << 23;
    const std::uint32_t size = wide & ~Format<float>::sign, payload = size >> dropped & fraction;
    std::uint32_t bits = (size - rebias + (1U << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    if constexpr (ExponentBits == 5) {
      // The last bit of one half is worth the least subnormal, so this addition does the rounding.
      const std::uint32_t subnormal = to_bits(from_bits<float>(size) + 0.5F) - to_bits(0.5F);
      bits = size < rebias + (1U << 23) ? subnormal : bits < infinity ? bits : infinity;
    }
    bits = size > Format<float>::infinity ? infinity | (payload != 0 ? payload : fraction) : bits;
    return static_cast<std::uint16_t>(bits | (wide >> 16 & 0x8000));
  }
};

}  // namespace detail

/// IEEE binary16, with the layout of CUDA's __half and NumPy's float16.
using half = detail::Float16<5>;
/// The top 16 bits of a float.
using bfloat16 = detail::Float16<8>;

}  // namespace tally
