// Conversions between float and 16 bits: one instruction on CUDA, and selects that vectorise elsewhere.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/config.hpp"

namespace tally::backend {

KOKKOS_FORCEINLINE_FUNCTION float widen_binary16(std::uint16_t bits) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
  return wide;
#else
  constexpr std::uint32_t rebias = (127 - 15) << 23;
  const std::int32_t size = bits & 0x7fff;
  const auto subnormal = Kokkos::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
  const std::uint32_t normal = (size << 13) + (size >= 0x7c00 ? 2 * rebias : rebias);
  const std::uint32_t is_normal = size >= 0x400 ? ~0U : 0U;
  return Kokkos::bit_cast<float>((normal & is_normal) | (subnormal & ~is_normal) | (bits & 0x8000U) << 16);
#endif
}

/// Rounds a float that is not NaN to nearest even, in a format with this many bits of exponent.
template <int ExponentBits>
KOKKOS_FORCEINLINE_FUNCTION std::uint16_t narrow_to_16_bits(float value) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint16_t narrow;
  if constexpr (ExponentBits == 5) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
  } else {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
  }
  return narrow;
#else
  constexpr int dropped = 8 + ExponentBits;
  constexpr std::uint32_t rebias = (128U - (1U << (ExponentBits - 1))) << 23;
  const auto wide = Kokkos::bit_cast<std::uint32_t>(value), size = wide & 0x7fffffffU;
  std::uint32_t bits = (size - rebias + (1U << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
  if constexpr (ExponentBits == 5) {
    // The last bit of one half is worth the least subnormal, so this addition does the rounding.
    constexpr std::uint32_t one_half = 0x3f000000, infinity = 0x7c00;
    const std::uint32_t subnormal = Kokkos::bit_cast<std::uint32_t>(Kokkos::bit_cast<float>(size) + 0.5F) - one_half;
    bits = size < rebias + (1U << 23) ? subnormal : bits < infinity ? bits : infinity;
  }
  return static_cast<std::uint16_t>(bits | (wide >> 16 & 0x8000));
#endif
}

}  // namespace tally::backend
