// Launches a tuned kernel as a plain HIP grid on the instance's device and stream. It is compiled, but has never run.
#pragma once

#include "tally/backend/config.hpp"

#if defined(TALLY_NATIVE_HIP)

#include <stdexcept>
#include <string>
#include <vector>

#include "tally/backend/launcher.hpp"
#include "tally/backend/native_team.hpp"

namespace tally::backend {

// HIP's second launch bound counts warps, not teams, so MinTeams is not passed on.
template <int MaxThreads, class Kernel>
__global__ void __launch_bounds__(MaxThreads, 1) run_teams(const Kernel kernel, const LeagueSlice slice) {
  extern __shared__ uint4 team_scratch[];
  kernel(NativeTeam(reinterpret_cast<std::byte*>(team_scratch), slice));
}

template <>
struct Launcher<Kokkos::HIP> {
  static constexpr bool on_host = false;
  static constexpr std::size_t max_kernel_bytes = 4096 - 512;  // leaves room for the slice and hidden arguments

  static void check(const char* label, hipError_t error) {
    if (error != hipSuccess) throw std::runtime_error(std::string(label) + ": " + hipGetErrorString(error));
  }

  /// Kokkos's hip_device_prop() describes the default device, whichever one the instance is on.
  static Limits limits(const Kokkos::HIP& exec) {
    static const std::vector<Limits> of_device = [] {
      int devices = 0;
      check("tally::limits", hipGetDeviceCount(&devices));
      std::vector<Limits> all;
      for (int device = 0; device < devices; ++device) {
        hipDeviceProp_t gpu;
        check("tally::limits", hipGetDeviceProperties(&gpu, device));
        all.push_back({gpu.multiProcessorCount, gpu.warpSize, largest_team, gpu.sharedMemPerBlock,
                       gpu.maxThreadsPerMultiProcessor});
      }
      return all;
    }();
    return of_device[exec.hip_device()];
  }

  /// It checks the launch's own return value, because hipGetLastError also returns errors that the caller handled.
  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const Kokkos::HIP& exec, Shape shape, const Kernel& kernel) {
    check(label, hipSetDevice(exec.hip_device()));
    with_profiling(label, exec, [&] {
      for_each_slice(shape, [&](LeagueSlice slice, int teams) {
        void* arguments[] = {const_cast<Kernel*>(&kernel), &slice};
        check(label, hipLaunchKernel(reinterpret_cast<const void*>(&run_teams<MaxThreads, Kernel>), dim3(teams),
                                     dim3(shape.team_size), arguments, shape.scratch, exec.hip_stream()));
      });
    });
  }
};

}  // namespace tally::backend

#endif
