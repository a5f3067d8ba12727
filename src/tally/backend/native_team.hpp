// A CUDA or HIP thread block, with the warp operations and scratch atomics that Kokkos lacks.
// PortableTeam is its twin, and documents the members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/backend/launcher.hpp"

#if defined(TALLY_NATIVE_CUDA) || defined(TALLY_NATIVE_HIP)

// The members are also compiled for the host, where nothing calls them.
#if defined(__CUDA_ARCH__)
#define TALLY_INTRINSIC(cuda, hip, host) cuda
#elif defined(__HIP_DEVICE_COMPILE__)
#define TALLY_INTRINSIC(cuda, hip, host) hip
#else
#define TALLY_INTRINSIC(cuda, hip, host) host
#endif
#define TALLY_ON_GPU(gpu, host) TALLY_INTRINSIC(gpu, gpu, host)

namespace tally::backend {

class NativeTeam {
 public:
#if defined(__GFX8__) || defined(__GFX9__)
  using Mask = std::uint64_t;
#else
  using Mask = std::uint32_t;
#endif
  static constexpr int warp_size = 8 * sizeof(Mask);

#if defined(TALLY_NATIVE_HIP)
  KOKKOS_FORCEINLINE_FUNCTION NativeTeam(std::byte* scratch, LeagueSlice slice) : scratch_(scratch), slice_(slice) {}
  KOKKOS_FORCEINLINE_FUNCTION int league_rank() const { return slice_.first_team + TALLY_ON_GPU(blockIdx.x, 0); }
  KOKKOS_FORCEINLINE_FUNCTION int league_size() const { return slice_.league_size; }
#else
  KOKKOS_FORCEINLINE_FUNCTION explicit NativeTeam(std::byte* scratch) : scratch_(scratch) {}
  KOKKOS_FORCEINLINE_FUNCTION int league_rank() const { return TALLY_ON_GPU(blockIdx.x, 0); }
  KOKKOS_FORCEINLINE_FUNCTION int league_size() const { return TALLY_ON_GPU(gridDim.x, 1); }
#endif

  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return TALLY_ON_GPU(threadIdx.x, 0); }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return TALLY_ON_GPU(blockDim.x, 1); }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { TALLY_ON_GPU(__syncthreads(), ); }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* scratch(std::size_t byte_offset = 0) const {
    return reinterpret_cast<T*>(scratch_ + byte_offset);
  }

  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return rank() & (warp_size - 1); }
  KOKKOS_FORCEINLINE_FUNCTION void warp_barrier() const {
    TALLY_INTRINSIC(__syncwarp(), (__threadfence_block(), __builtin_amdgcn_wave_barrier()), );
  }
  KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) const {
    return TALLY_INTRINSIC(__ballot_sync(everyone, vote), __ballot(vote), vote);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool all(bool vote) const {
    return TALLY_INTRINSIC(__all_sync(everyone, vote), __all(vote), vote);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool any(bool vote) const {
    return TALLY_INTRINSIC(__any_sync(everyone, vote), __any(vote), vote);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle(T value, [[maybe_unused]] int source) const {
    int words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    TALLY_UNROLL
    for (int& word : words) {
      word = TALLY_INTRINSIC(__shfl_sync(everyone, word, source), __shfl(word, source & (warp_size - 1)), word + 0);
    }
    memcpy(&value, words, sizeof(T));
    return value;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool converged() const {
    return TALLY_INTRINSIC(__activemask(), static_cast<Mask>(__ballot(1)), 0) == everyone;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add([[maybe_unused]] T* place, [[maybe_unused]] T value) const {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      // A 64-bit add in scratch is a compare-and-swap loop; two 32-bit adds and a carry are native.
      // The halves agree again at the next barrier.
      auto* halves = reinterpret_cast<std::uint32_t*>(place);
      const auto low = static_cast<std::uint32_t>(value);
      const std::uint32_t carry = fetch_add(halves, low) > ~low ? 1 : 0;
      fetch_add(halves + 1, static_cast<std::uint32_t>(static_cast<std::uint64_t>(value) >> 32) + carry);
    } else {
      TALLY_ON_GPU(atomicAdd(place, value), );
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t fetch_add(std::uint32_t* place, std::uint32_t value) const {
    return TALLY_ON_GPU(atomicAdd(place, value), *place + value);
  }
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word compare_exchange(Word* place, Word expected, Word value) const {
    using Raw = std::conditional_t<sizeof(Word) == 4, unsigned, unsigned long long>;
    return TALLY_ON_GPU(atomicCAS(reinterpret_cast<Raw*>(place), Raw(expected), Raw(value)),
                        Raw(*place ^ expected ^ value));
  }
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word load(const Word* place) const {
    return *static_cast<const volatile Word*>(place);
  }

 private:
  static constexpr Mask everyone = ~Mask{0};
  std::byte* scratch_;
#if defined(TALLY_NATIVE_HIP)
  LeagueSlice slice_;
#endif
};

}  // namespace tally::backend

#endif
