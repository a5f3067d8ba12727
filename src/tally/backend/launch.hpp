// Launches the tuned kernels. A kernel is a functor with `template <class Team> operator()(const Team&)`.
//
// On CUDA and HIP it runs as a plain grid on the instance's stream, because Kokkos stops level-0 scratch
// near 40 KB where the hardware has up to 227. Kokkos Tools still see the launch and its label.
// Everywhere else, and under TALLY_PORTABLE, it runs under a Kokkos::TeamPolicy.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>

#include "tally/backend/config.hpp"
#include "tally/backend/native_team.hpp"
#include "tally/backend/portable_team.hpp"

namespace tally::backend {

struct Limits {
  int processors;       ///< multiprocessors of a GPU, or threads of a host
  int warp_size;        ///< a team's size must be a multiple of this
  int team_size;        ///< the largest team
  std::size_t scratch;  ///< the most scratch one team may have, in bytes
};

struct Shape {
  int teams;
  int team_size;
  std::size_t scratch = 0;
};

inline constexpr int largest_team = 1024;

template <class Exec>
struct Launcher {
  using Policy = Kokkos::TeamPolicy<Exec>;
  using Member = typename Policy::member_type;
  static constexpr std::size_t alignment = 16;
  static constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

  template <class Kernel>
  struct Adapter {
    Kernel kernel;
    std::size_t bytes;
    KOKKOS_FUNCTION void operator()(const Member& member) const {
      void* scratch = member.team_scratch(0).get_shmem_aligned(bytes, alignment);
      kernel(PortableTeam<Member>(member, static_cast<std::byte*>(scratch)));
    }
  };

  struct Empty {
    KOKKOS_FUNCTION void operator()(const Member&) const {}
  };

  static Limits limits(const Exec& exec) {
    constexpr int threads_per_multiprocessor = 2048;  // Kokkos gives only the product
    const int team = Policy(exec, 1, 1).team_size_max(Empty{}, Kokkos::ParallelForTag{});
    return {on_host ? exec.concurrency() : std::max(1, exec.concurrency() / threads_per_multiprocessor), 1,
            std::min(team, largest_team), Policy::scratch_size_max(0) - 2 * alignment};
  }

  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const Exec& exec, Shape shape, const Kernel& kernel) {
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<MaxThreads, 1>> policy(exec, shape.teams, shape.team_size);
    policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch + alignment));
    Kokkos::parallel_for(label, policy, Adapter<Kernel>{kernel, shape.scratch});
  }
};

#if defined(TALLY_NATIVE_CUDA) || defined(TALLY_NATIVE_HIP)

template <int MaxThreads, int MinTeams, class Kernel>
__global__ void __launch_bounds__(MaxThreads, MinTeams) run_teams(const Kernel kernel) {
  extern __shared__ uint4 team_scratch[];
  kernel(NativeTeam(reinterpret_cast<std::byte*>(team_scratch)));
}

/// Tells Kokkos Tools of a launch that Kokkos does not make.
template <class Exec, class Launch>
void announced(const char* label, const Exec& exec, const Launch& launch) {
  if (!Kokkos::Tools::profileLibraryLoaded()) return launch();
  std::uint64_t id = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id);
  launch();
  Kokkos::Tools::endParallelFor(id);
}

#endif

#if defined(TALLY_NATIVE_CUDA)

template <>
struct Launcher<Kokkos::Cuda> {
  static constexpr bool on_host = false;

  static Limits limits(const Kokkos::Cuda& exec) {
    const cudaDeviceProp& device = exec.cuda_device_prop();
    return {device.multiProcessorCount, device.warpSize, largest_team, device.sharedMemPerBlockOptin};
  }

  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const Kokkos::Cuda& exec, Shape shape, const Kernel& kernel) {
    const auto check = [label](cudaError_t error) {
      if (error != cudaSuccess) throw std::runtime_error(std::string(label) + ": " + cudaGetErrorString(error));
    };
    const auto entry = run_teams<MaxThreads, MinTeams, Kernel>;
    check(cudaSetDevice(exec.cuda_device()));
    if (shape.scratch > exec.cuda_device_prop().sharedMemPerBlock) {
      check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, int(limits(exec).scratch)));
    }
    announced(label, exec, [&] {
      void* arguments[] = {const_cast<Kernel*>(&kernel)};
      check(cudaLaunchKernel(entry, dim3(shape.teams), dim3(shape.team_size), arguments, shape.scratch,
                             exec.cuda_stream()));
    });
  }
};

#elif defined(TALLY_NATIVE_HIP)

template <>
struct Launcher<Kokkos::HIP> {
  static constexpr bool on_host = false;

  static Limits limits(const Kokkos::HIP& exec) {
    const hipDeviceProp_t& device = exec.hip_device_prop();
    return {device.multiProcessorCount, device.warpSize, largest_team, device.sharedMemPerBlock};
  }

  // HIP's second launch bound counts warps, not teams, so MinTeams is not passed on.
  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const Kokkos::HIP& exec, Shape shape, const Kernel& kernel) {
    const auto check = [label](hipError_t error) {
      if (error != hipSuccess) throw std::runtime_error(std::string(label) + ": " + hipGetErrorString(error));
    };
    check(hipSetDevice(exec.hip_device()));
    announced(label, exec, [&] {
      run_teams<MaxThreads, 1, Kernel><<<shape.teams, shape.team_size, shape.scratch, exec.hip_stream()>>>(kernel);
      check(hipGetLastError());
    });
  }
};

#endif

template <class Exec>
[[gnu::noinline]] Limits limits(const Exec& exec) {
  return Launcher<Exec>::limits(exec);
}

/// MaxThreads bounds shape.team_size; registers are rationed so that MinTeams such teams share a multiprocessor.
template <int MaxThreads = largest_team, int MinTeams = 1, class Exec, class Kernel>
void launch(const char* label, const Exec& exec, Shape shape, const Kernel& kernel) {
  if (shape.teams > 0) Launcher<Exec>::template launch<MaxThreads, MinTeams>(label, exec, shape, kernel);
}

}  // namespace tally::backend
