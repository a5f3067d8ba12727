// Wide loads and cache hints.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstring>
#include <memory>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include "tally/backend/config.hpp"

namespace tally::backend {

/// The widest load of a GPU thread.
inline constexpr int wide_bytes = 16;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_wide_aligned(const T* address) {
  return reinterpret_cast<std::uintptr_t>(address) % wide_bytes == 0;
}

/// Loads an element that will be read once.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_once(const T* from) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  return __ldcs(from);
#else
  return *from;
#endif
}

/// Loads N elements that will be read once, 16 bytes at a time, from an address aligned to that.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void load_wide(T (&to)[N], const T* from) {
  static_assert(sizeof to % wide_bytes == 0);
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  uint4 words[sizeof to / wide_bytes];
  TALLY_UNROLL
  for (int i = 0; i < int(sizeof to / wide_bytes); ++i) {
    words[i] = __ldcs(reinterpret_cast<const uint4*>(from) + i);  // evict first: the cache is for the output
  }
  memcpy(to, words, sizeof to);
#else
  struct alignas(wide_bytes) Pack {
    T item[N];
  };
  const Pack pack = *reinterpret_cast<const Pack*>(from);
  TALLY_UNROLL
  for (int i = 0; i < N; ++i) to[i] = pack.item[i];
#endif
}

/// Stores a word that other teams may be waiting to load. On CUDA, Kokkos::atomic_store is a compare-and-swap loop.
KOKKOS_FORCEINLINE_FUNCTION void publish(std::uint32_t* place, std::uint32_t word) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  *static_cast<volatile std::uint32_t*>(place) = word;
#else
  Kokkos::atomic_store(place, word);
#endif
}

/// Host only: asks for the cache line at an address, which need not be valid.
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] std::uintptr_t address) {
#if defined(__GNUC__) && !defined(TALLY_PORTABLE)
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  asm volatile("");  // or g++ takes a function that only prefetches for one with no effect, and drops its calls
#endif
}
[[gnu::always_inline]] inline void prefetch(const void* address) {
  prefetch(reinterpret_cast<std::uintptr_t>(address));
}

/// Host only: asks for huge pages under memory that is not yet touched. Scattered updates miss the TLB
/// on small ones.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__) && !defined(TALLY_PORTABLE)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr)
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace tally::backend
