// The lanes of a warp that reach one point together, inside a kernel that tally did not launch. A team's calls need the
// whole warp; these serve divergent code and blocks of any shape.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstring>

#include "tally/backend/native_team.hpp"

namespace tally::backend {

/// The portable twin, in which each thread is a warp of its own. The lanes that construct one together must make the
/// same calls on it.
template <class Exec>
struct ActiveLanes {
  using Mask = std::uint32_t;
  /// Whether a thread can see other lanes and its team's number.
  static constexpr bool cooperative = false;

  /// A number that differs between the teams that run at once.
  KOKKOS_FUNCTION static unsigned team() { return 0; }
  /// Of the whole warp.
  KOKKOS_FUNCTION static int size() { return 1; }
  KOKKOS_FUNCTION int lane() const { return 0; }
  KOKKOS_FUNCTION Mask mask() const { return 1; }
  KOKKOS_FUNCTION Mask ballot(bool vote) const { return vote ? 1 : 0; }
  /// The value that lane `source` passed. It is undefined unless that lane is active.
  template <class T>
  KOKKOS_FUNCTION T shuffle(T value, int /*source*/) const {
    return value;
  }
  /// The lanes that passed the same key as this one.
  KOKKOS_FUNCTION Mask match(std::uint64_t /*key*/) const { return 1; }
};

/// match() for hardware that lacks it: one vote for each distinct key.
template <class Lanes>
KOKKOS_FORCEINLINE_FUNCTION typename Lanes::Mask match_by_votes(const Lanes& lanes, std::uint64_t key) {
  typename Lanes::Mask mine = 0;
  for (auto left = lanes.mask(); left != 0;) {
    const bool same = lanes.shuffle(key, Kokkos::Experimental::countr_zero_builtin(left)) == key;
    const auto group = lanes.ballot(same);
    if (same) mine = group;
    left &= ~group;
  }
  return mine;
}

#if defined(TALLY_NATIVE_CUDA) || defined(TALLY_NATIVE_HIP)

#if defined(TALLY_NATIVE_CUDA)
using NativeSpace = Kokkos::Cuda;
#else
using NativeSpace = Kokkos::HIP;
#endif

/// On the host, which can reach managed memory, it acts as the twin does.
template <>
struct ActiveLanes<NativeSpace> {
  using Mask = NativeTeam::Mask;
  static constexpr bool cooperative = true;

  KOKKOS_FORCEINLINE_FUNCTION ActiveLanes()
      : mask_(TALLY_INTRINSIC(__activemask(), static_cast<Mask>(__ballot(1)), 1)) {}

  KOKKOS_FORCEINLINE_FUNCTION static unsigned team() { return TALLY_ON_GPU(blockIdx.x + blockIdx.y * gridDim.x, 0); }
  KOKKOS_FORCEINLINE_FUNCTION static int size() { return TALLY_ON_GPU(NativeTeam::warp_size, 1); }
  KOKKOS_FORCEINLINE_FUNCTION int lane() const {
    int lane = 0;
    TALLY_INTRINSIC(asm("mov.u32 %0, %%laneid;" : "=r"(lane)), lane = __lane_id(), );
    return lane;
  }
  KOKKOS_FORCEINLINE_FUNCTION Mask mask() const { return mask_; }
  KOKKOS_FORCEINLINE_FUNCTION Mask ballot(bool vote) const {
    return TALLY_INTRINSIC(__ballot_sync(mask_, vote), __ballot(vote), vote);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle(T value, [[maybe_unused]] int source) const {
    int words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    TALLY_UNROLL
    for (int& word : words) word = TALLY_INTRINSIC(__shfl_sync(mask_, word, source), __shfl(word, source), word + 0);
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
  KOKKOS_FORCEINLINE_FUNCTION Mask match(std::uint64_t key) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
    return __match_any_sync(mask_, static_cast<unsigned long long>(key));
#else
    return match_by_votes(*this, key);
#endif
  }

 private:
  Mask mask_;
};

#endif

}  // namespace tally::backend
