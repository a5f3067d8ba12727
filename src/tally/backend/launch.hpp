// Launches the tuned kernels. A kernel is a functor with `template <TeamHandle Team> operator()(const Team&)`.
//
// On CUDA and HIP it runs as a plain grid on the instance's stream, because Kokkos stops level-0 scratch
// near 40 KB where the hardware has up to 227. Kokkos Tools still see the launch and its label.
// Everywhere else, and under TALLY_PORTABLE, it runs under a Kokkos::TeamPolicy.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/config.hpp"
#include "tally/backend/cuda_launcher.hpp"
#include "tally/backend/hip_launcher.hpp"
#include "tally/backend/portable_launcher.hpp"

namespace tally::backend {

template <class Exec>
[[gnu::noinline]] Limits limits(const Exec& exec) {
  return Launcher<Exec>::limits(exec);
}

template <class Kernel>
struct IndirectKernel {
  const Kernel* kernel;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    (*kernel)(team);
  }
};

/// For a kernel too large to be a launch parameter: runs a copy of it in device memory, and waits to free that.
template <int MaxThreads, int MinTeams, class Exec, class Kernel>
void launch_indirect(const char* label, const Exec& exec, Shape shape, const Kernel& kernel) {
  const Kokkos::View<char*, typename Exec::memory_space> copy(
      Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tally::kernel"), sizeof kernel);
  Kokkos::deep_copy(exec, copy,
                    Kokkos::View<const char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                        reinterpret_cast<const char*>(&kernel), sizeof kernel));
  Launcher<Exec>::template launch<MaxThreads, MinTeams>(
      label, exec, shape, IndirectKernel<Kernel>{reinterpret_cast<const Kernel*>(copy.data())});
  exec.fence(label);
}

template <class Kernel, class Exec>
concept TooLargeToPass = (sizeof(Kernel) > Launcher<Exec>::max_kernel_bytes);

/// MaxThreads bounds shape.team_size. Registers are rationed so that MinTeams such teams share a multiprocessor,
/// or as many as it holds.
template <int MaxThreads = largest_team, int MinTeams = 1, class Exec, class Kernel>
void launch(const char* label, const Exec& exec, Shape shape, const Kernel& kernel) {
  if (shape.teams <= 0) return;
  if constexpr (TooLargeToPass<Kernel, Exec>) {
    launch_indirect<MaxThreads, MinTeams>(label, exec, shape, kernel);
  } else {
    Launcher<Exec>::template launch<MaxThreads, MinTeams>(label, exec, shape, kernel);
  }
}

}  // namespace tally::backend
