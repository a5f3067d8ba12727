// Atomics on an address that is known to be in global memory. On CUDA, Kokkos's first test which kind of memory it is
// in, which costs registers and keeps two of them from being in flight together.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "tally/backend/config.hpp"

namespace tally::backend {

/// For double or std::int64_t.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T global_fetch_add(T* place, T value) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  using Native = std::conditional_t<std::is_integral_v<T>, unsigned long long, T>;
  __builtin_assume(__isGlobal(place));
  return static_cast<T>(atomicAdd(reinterpret_cast<Native*>(place), static_cast<Native>(value)));
#else
  return Kokkos::atomic_fetch_add(place, value);
#endif
}

template <class T>
concept GlobalAddend = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// An addition that is never waited for. CUDA compiles atomicAdd as if it might be, whether or not its result is used.
template <GlobalAddend T>
KOKKOS_FORCEINLINE_FUNCTION void global_add(T* place, T value) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  const auto address = __cvta_generic_to_global(place);
  if constexpr (std::is_same_v<T, double>) {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"(address), "d"(value) : "memory");
  } else if constexpr (std::is_same_v<T, float>) {
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(address), "f"(value) : "memory");
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(address), "l"(static_cast<std::uint64_t>(value)) : "memory");
  } else {
    asm volatile("red.global.add.u32 [%0], %1;" ::"l"(address), "r"(static_cast<std::uint32_t>(value)) : "memory");
  }
#else
  Kokkos::atomic_add(place, value);
#endif
}

/// Sets a flag that others may be setting too.
KOKKOS_FORCEINLINE_FUNCTION void global_raise(std::int64_t* flag) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  *static_cast<volatile std::int64_t*>(flag) = 1;
#else
  Kokkos::atomic_store(flag, 1);
#endif
}

}  // namespace tally::backend
