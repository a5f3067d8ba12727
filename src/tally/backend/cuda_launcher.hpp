// Launches a tuned kernel as a plain CUDA grid on the instance's device and stream.
#pragma once

#include "tally/backend/config.hpp"

#if defined(TALLY_NATIVE_CUDA)

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tally/backend/launcher.hpp"
#include "tally/backend/native_team.hpp"

namespace tally::backend {

/// What one multiprocessor of the architecture being compiled can hold. Launch bounds may not ask for more.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 750 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || \
    __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
#define TALLY_RESIDENT_THREADS 2048
#elif __CUDA_ARCH__ == 750
#define TALLY_RESIDENT_THREADS 1024
#else
#define TALLY_RESIDENT_THREADS 1536
#endif

template <int MaxThreads, int MinTeams, class Kernel>
__global__ void __launch_bounds__(MaxThreads, (MaxThreads * MinTeams <= TALLY_RESIDENT_THREADS
                                                   ? MinTeams
                                                   : TALLY_RESIDENT_THREADS / MaxThreads))
    run_teams(const Kernel kernel) {
  extern __shared__ uint4 team_scratch[];
#if __CUDA_ARCH__ >= 900
  // Programmatic dependent launch: the next kernel may start, and this one waits until the last has wholly ended.
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  kernel(NativeTeam(reinterpret_cast<std::byte*>(team_scratch)));
}

template <>
struct Launcher<Kokkos::Cuda> {
  static constexpr bool on_host = false;
  static constexpr std::size_t max_kernel_bytes = 4096;  // every toolkit and driver takes this much

  static void check(const char* label, cudaError_t error) {
    if (error == cudaSuccess) return;
    cudaGetLastError();  // clears it, or the next library to ask would take it for its own
    throw std::runtime_error(std::string(label) + ": " + cudaGetErrorString(error));
  }

  /// Kokkos's cuda_device_prop() describes the default device, whichever one the instance is on.
  static Limits limits(const Kokkos::Cuda& exec) {
    static const std::vector<Limits> of_device = [] {
      int devices = 0;
      check("tally::limits", cudaGetDeviceCount(&devices));
      std::vector<Limits> all;
      for (int device = 0; device < devices; ++device) {
        const auto ask = [device](cudaDeviceAttr attribute) {
          int value = 0;
          check("tally::limits", cudaDeviceGetAttribute(&value, attribute, device));
          return value;
        };
        all.push_back({ask(cudaDevAttrMultiProcessorCount), ask(cudaDevAttrWarpSize), largest_team,
                       static_cast<std::size_t>(ask(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
                       ask(cudaDevAttrMaxThreadsPerMultiProcessor)});
      }
      return all;
    }();
    return of_device[exec.cuda_device()];
  }

  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const Kokkos::Cuda& exec, Shape shape, const Kernel& kernel) {
    constexpr std::size_t default_scratch = 48 << 10;  // a kernel must opt in to more shared memory than this
    const auto entry = run_teams<MaxThreads, MinTeams, Kernel>;
    check(label, cudaSetDevice(exec.cuda_device()));
    // Asking again costs as much as the launch. Each translation unit has its own copy of the kernel, but shares this.
    static thread_local std::pair<const void*, int> opted_in;
    const std::pair copy_and_device{reinterpret_cast<const void*>(entry), exec.cuda_device()};
    if (shape.scratch > default_scratch && std::exchange(opted_in, copy_and_device) != copy_and_device) {
      check(label, cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, int(limits(exec).scratch)));
    }
    static const bool waits_for_last = [&] {
      cudaFuncAttributes attributes{};
      check(label, cudaFuncGetAttributes(&attributes, entry));
      return attributes.ptxVersion >= 90 && CUDART_VERSION >= 12030;  // from which graphs can hold such launches
    }();
    with_profiling(label, exec, [&] {
      void* arguments[] = {const_cast<Kernel*>(&kernel)};
      cudaLaunchAttribute early{};
      early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      early.val.programmaticStreamSerializationAllowed = 1;
      const cudaLaunchConfig_t config{dim3(shape.teams),
                                      dim3(shape.team_size),
                                      shape.scratch,
                                      exec.cuda_stream(),
                                      &early,
                                      shape.follows && waits_for_last ? 1U : 0U};
      check(label, cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(entry), arguments));
    });
  }
};

}  // namespace tally::backend

#endif
