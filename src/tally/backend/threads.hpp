// Whether a host runtime will start as many threads as Kokkos counts on.
#pragma once

#include <Kokkos_Core.hpp>

#if defined(KOKKOS_ENABLE_OPENMP)
#include <omp.h>
#endif

namespace tally::backend {

/// The setting under which a parallel region may get fewer than exec.concurrency() threads, or null. Kokkos's teams,
/// scans and reductions would then wait for ever for the others, or leave their work out.
template <class Exec>
const char* thread_shortage([[maybe_unused]] const Exec& exec) {
#if defined(KOKKOS_ENABLE_OPENMP)
  if constexpr (std::is_same_v<Exec, Kokkos::OpenMP>) {
    if (exec.concurrency() == 1) return nullptr;
    if (omp_get_dynamic() != 0) return "OMP_DYNAMIC";
    if (omp_get_thread_limit() < exec.concurrency()) return "OMP_THREAD_LIMIT";
    if (omp_get_max_active_levels() == 0) return "OMP_MAX_ACTIVE_LEVELS";
  }
#endif
  return nullptr;
}

}  // namespace tally::backend
