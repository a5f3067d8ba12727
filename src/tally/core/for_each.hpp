// A parallel loop for the small kernels around the tuned ones.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/core/host.hpp"

namespace tally::detail {

/// Calls kernel(0) to kernel(count - 1), as Kokkos::parallel_for does. Host threads call their shares through a
/// pointer, so that Kokkos's launch is compiled once for all kernels.
template <class Exec, class Kernel>
void for_each_index(const char* label, const Exec& exec, Size count, const Kernel& kernel) {
  if constexpr (on_host<Exec>) {
    const int threads = static_cast<int>(std::min<Size>(count, exec.concurrency()));
    run_tasks(label, exec, threads, [&](int thread) {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): its stores cannot alias a local copy
      const Kernel local = kernel;
      const Interval mine = share(count, thread, threads);
      for (Size i = mine.begin; i < mine.end; ++i) local(i);
    });
  } else {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, count), kernel);
  }
}

}  // namespace tally::detail
