// Widens IEEE binary16 to float: one instruction on CUDA, and selects that vectorise elsewhere.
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

}  // namespace tally::backend
