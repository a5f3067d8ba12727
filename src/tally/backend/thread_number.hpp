// Which host thread is running, inside a kernel that tally did not launch.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/config.hpp"

#if defined(KOKKOS_ENABLE_OPENMP)
#include <omp.h>
#endif

namespace tally::backend {

template <class Exec>
using ThreadToken = Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>;

/// One more than the largest thread_number().
template <class Exec>
int thread_count() {
  return ThreadToken<Exec>().size();
}

/// On every host backend a global token is the thread's rank, which needs no release.
template <class Exec>
int thread_number() {
  return ThreadToken<Exec>().acquire();
}

#if defined(KOKKOS_ENABLE_OPENMP) && !defined(TALLY_PORTABLE)
/// A parallel region is a function of its own, within which the number is constant. Saying so lets the compiler move
/// the call out of the kernel's loop.
template <>
[[gnu::const, gnu::noinline]] inline int thread_number<Kokkos::OpenMP>() {
  return omp_get_thread_num();
}
#endif

}  // namespace tally::backend
