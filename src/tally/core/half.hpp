// 16-bit floats that are 16 bits wide on every backend. On a host, Kokkos's half_t and bhalf_t are plain floats.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "tally/backend/half_ops.hpp"
#include "tally/core/bits.hpp"

namespace tally {
namespace detail {

/// A storage format, with no arithmetic of its own. It converts to float exactly, and from it to nearest even.
template <int ExponentBits>
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Float16(float value) : bits(narrowed(value)) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KOKKOS_FORCEINLINE_FUNCTION explicit Float16(Number value) : Float16(round_to_odd(static_cast<double>(value))) {}

  KOKKOS_FORCEINLINE_FUNCTION operator float() const {
    return ExponentBits == 5 ? backend::widen_binary16(bits) : from_bits<float>(std::uint32_t{bits} << 16);
  }

 private:
  /// A NaN keeps its sign and the top of its payload, so that widening and narrowing change no bits.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t narrowed(float value) {
    constexpr std::uint32_t fraction = 0x7fff >> ExponentBits;
    const std::uint32_t wide = to_bits(value), payload = wide >> (8 + ExponentBits) & fraction;
    const auto nan = static_cast<std::uint16_t>((wide >> 16 & ~fraction) | (payload != 0 ? payload : fraction));
    return is_nan(value) ? nan : backend::narrow_to_16_bits<ExponentBits>(value);
  }
};

}  // namespace detail

/// IEEE binary16, with the layout of CUDA's __half and NumPy's float16.
using half = detail::Float16<5>;
/// The top 16 bits of a float.
using bfloat16 = detail::Float16<8>;

namespace detail {
template <class V>
inline constexpr bool is_float16 = std::is_same_v<V, half> || std::is_same_v<V, bfloat16>;
}

}  // namespace tally
