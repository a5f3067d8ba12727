// Whether the MPI library takes pointers into a GPU's memory. The standard has no query for it.
#pragma once

#include <mpi.h>

#include <Kokkos_Macros.hpp>

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace tally::backend {

/// False also where the library cannot be asked.
inline bool mpi_is_gpu_aware() {
#if defined(KOKKOS_ENABLE_CUDA) && (defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA))
  return MPIX_Query_cuda_support() == 1;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT)
  return MPIX_Query_rocm_support() == 1;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_GPU_SUPPORT_HIP)
  return MPIX_Query_hip_support() == 1;
#else
  return false;
#endif
}

}  // namespace tally::backend
