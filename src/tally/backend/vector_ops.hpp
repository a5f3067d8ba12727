// What the row kernels ask of the hardware: 16-byte accesses and atomics, directed rounding, and SIMD loops.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/backend/memory.hpp"
#include "tally/backend/unroll.hpp"

// Marks a loop of a few independent turns. A GPU unrolls it. GCC must not, or it no longer sees the vectors.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__) && !defined(TALLY_PORTABLE)
#define TALLY_SIMD _Pragma("GCC unroll 1")
#else
#define TALLY_SIMD TALLY_UNROLL
#endif

#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
#define TALLY_CUDA_DEVICE __CUDA_ARCH__
#else
#define TALLY_CUDA_DEVICE 0
#endif

namespace tally::backend {

template <class T, int N>
struct alignas(sizeof(T) * N < wide_bytes ? sizeof(T) * N : wide_bytes) Vector {
  T item[N];
};

/// Loads N elements through the caches, from an address aligned to their size or to 16 bytes.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void load_vector(T (&to)[N], const T* from) {
  const Vector<T, N> vector = *reinterpret_cast<const Vector<T, N>*>(from);
  TALLY_UNROLL
  for (int j = 0; j < N; ++j) to[j] = vector.item[j];
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void store_vector(T* to, const T (&from)[N]) {
  Vector<T, N> vector;
  TALLY_UNROLL
  for (int j = 0; j < N; ++j) vector.item[j] = from[j];
  *reinterpret_cast<Vector<T, N>*>(to) = vector;
}

/// N 16-bit words, in pairs. It may alias them.
template <int N>
struct [[gnu::may_alias]] alignas(2 * N) Halves {
  std::uint32_t pair[N / 2];
};

/// From an aligned address. With `Once` it keeps them out of the caches.
template <bool Once, int N>
KOKKOS_FORCEINLINE_FUNCTION Halves<N> load_halves(const std::uint16_t* from) {
#if TALLY_CUDA_DEVICE
  if constexpr (Once)
    return Kokkos::bit_cast<Halves<N>>(
        load_once(reinterpret_cast<const std::conditional_t<N == 4, uint2, uint4>*>(from)));
#endif
  return *reinterpret_cast<const Halves<N>*>(from);
}

template <int N>
KOKKOS_FORCEINLINE_FUNCTION void store_halves(std::uint16_t* to, const Halves<N>& halves) {
  *reinterpret_cast<Halves<N>*>(to) = halves;
}

/// Adds atomically to N aligned elements of global memory. From sm_90 on, four floats take one instruction.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_vector(T* to, const T (&terms)[N]) {
#if TALLY_CUDA_DEVICE >= 900 && CUDART_VERSION >= 12010
  if constexpr (std::is_same_v<T, float> && N == 4) {
    atomicAdd(reinterpret_cast<float4*>(to), make_float4(terms[0], terms[1], terms[2], terms[3]));
  } else
#endif
  {
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) Kokkos::atomic_add(to + j, terms[j]);
  }
}

/// Asks for a GPU's global memory to be brought into its last-level cache.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_global([[maybe_unused]] const void* address) {
#if TALLY_CUDA_DEVICE
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
#endif
}

inline constexpr int cache_line_bytes = 64;

/// Host only: asks for the start of a row. The hardware follows a longer one by itself.
template <class T>
[[gnu::always_inline]] inline void prefetch_row(const T* row, int columns) {
  constexpr int most_bytes = 8 * cache_line_bytes;
  const auto address = reinterpret_cast<std::uintptr_t>(row);
  const int bytes = static_cast<int>(std::min<std::size_t>(columns * sizeof(T), most_bytes));
  for (int offset = 0; offset < bytes; offset += cache_line_bytes) prefetch(address + offset);
  prefetch(address + bytes - 1);
}

/// Additions and conversions that round towards -inf and +inf, where they cost no more than any other.
struct DirectedRounding {
  static constexpr bool available = TALLY_CUDA_DEVICE != 0;
#if TALLY_CUDA_DEVICE
  __device__ static double add_down(double a, double b) { return __dadd_rd(a, b); }
  __device__ static double add_up(double a, double b) { return __dadd_ru(a, b); }
  __device__ static float narrow_down(double a) { return __double2float_rd(a); }
  __device__ static float narrow_up(double a) { return __double2float_ru(a); }
#else
  KOKKOS_FUNCTION static float narrow_down(double);
  KOKKOS_FUNCTION static float narrow_up(double);
  KOKKOS_FUNCTION static double add_down(double, double);
  KOKKOS_FUNCTION static double add_up(double, double);
#endif
};

}  // namespace tally::backend
