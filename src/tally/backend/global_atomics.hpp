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

/// Sets a flag that others may be setting too.
KOKKOS_FORCEINLINE_FUNCTION void global_raise(std::int64_t* flag) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  *static_cast<volatile std::int64_t*>(flag) = 1;
#else
  Kokkos::atomic_store(flag, 1);
#endif
}

}  // namespace tally::backend
