// What an instance's GPU says about itself. Kokkos has no portable call for it.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <optional>
#include <string>

namespace tally::backend {

struct Gpu {
  std::string name;
  std::size_t cache_bytes;  ///< the last-level cache
  std::size_t free_bytes = 0;
};

/// Nothing for a host backend, or one whose vendor tally does not know.
template <class Exec>
std::optional<Gpu> describe_gpu(const Exec&) {
  return std::nullopt;
}

#if defined(KOKKOS_ENABLE_CUDA)
inline std::optional<Gpu> describe_gpu(const Kokkos::Cuda& exec) {
  cudaDeviceProp device;
  if (cudaGetDeviceProperties(&device, exec.cuda_device()) != cudaSuccess) return std::nullopt;
  Gpu gpu{device.name, static_cast<std::size_t>(device.l2CacheSize)};
  std::size_t total = 0;
  if (cudaSetDevice(exec.cuda_device()) != cudaSuccess || cudaMemGetInfo(&gpu.free_bytes, &total) != cudaSuccess) {
    return std::nullopt;
  }
  return gpu;
}
#elif defined(KOKKOS_ENABLE_HIP)
inline std::optional<Gpu> describe_gpu(const Kokkos::HIP& exec) {
  hipDeviceProp_t device;
  if (hipGetDeviceProperties(&device, exec.hip_device()) != hipSuccess) return std::nullopt;
  Gpu gpu{device.name, static_cast<std::size_t>(device.l2CacheSize)};
  std::size_t total = 0;
  if (hipSetDevice(exec.hip_device()) != hipSuccess || hipMemGetInfo(&gpu.free_bytes, &total) != hipSuccess) {
    return std::nullopt;
  }
  return gpu;
}
#endif

}  // namespace tally::backend
