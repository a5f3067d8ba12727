// Host instances, each with a warm workspace. A call borrows one, so that calls from several threads run side by side.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "python/bindings/session.hpp"
#include "tally/backend/memory.hpp"

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace tally::python {

class HostInstances {
 public:
  template <class Call>
  void run(const Queue& queue, const Call& call) {
#ifdef KOKKOS_ENABLE_OPENMP
    const FixedTeams fixed;
#endif
    std::unique_ptr<Instance> instance = borrow(queue.tiny);
    call(instance->exec, Options{.workspace = &instance->workspace});
    if (instance->workspace.bytes() > most_bytes_kept) return;
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(instance));
  }

  /// Starts Kokkos, and leaves the thread count of the OpenMP runtime, which PyTorch may share, as it was.
  static void initialize(Kokkos::InitializationSettings settings) {
#ifdef KOKKOS_ENABLE_OPENMP
    const int threads = omp_get_max_threads();
    Kokkos::initialize(settings.set_num_threads(std::min(threads, most_threads)));
    omp_set_num_threads(threads);
#else
    Kokkos::initialize(settings);
#endif
  }

  void clear() { idle_.clear(); }

  /// Ends the calling thread's OpenMP workers before a fork, as GCC's runtime would wait for them in the child.
  static void stop_threads() {
#ifdef KOKKOS_ENABLE_OPENMP
    omp_pause_resource(omp_pause_soft, omp_get_initial_device());
#endif
  }

 private:
  using Host = Kokkos::DefaultHostExecutionSpace;

  /// A larger workspace is freed after its call, which then took far longer than the allocation.
  static constexpr std::size_t most_bytes_kept = std::size_t{256} << 20;
  static constexpr std::size_t cache_line = 64;
  static constexpr int most_threads = 512;  // Kokkos's OpenMP backend overruns an array with more

  /// Not Kokkos's allocator, which in a GPU build waits for the device whenever it frees.
  static void* allocate(std::size_t bytes) {
    void* data = std::aligned_alloc(cache_line, (bytes / cache_line + 1) * cache_line);
    if (data) backend::prefer_huge_pages(data, bytes);
    return data;
  }

#ifdef KOKKOS_ENABLE_OPENMP
  /// Turns OMP_DYNAMIC off on this thread, since kernels with barriers need every thread that they ask for.
  struct FixedTeams {
    int was_dynamic = omp_get_dynamic();
    FixedTeams() {
      if (was_dynamic != 0) omp_set_dynamic(0);
    }
    ~FixedTeams() {
      if (was_dynamic != 0) omp_set_dynamic(1);
    }
  };
#endif

  struct Instance {
    int threads;
    Host exec;
    Workspace workspace{exec, Allocator{allocate, [](void* data, std::size_t) { std::free(data); }}};
  };

  /// It has as many threads as OpenMP would now start, so that torch.set_num_threads and threadpoolctl apply.
  std::unique_ptr<Instance> borrow([[maybe_unused]] bool tiny) {
#ifdef KOKKOS_ENABLE_OPENMP
    const bool alone = tiny || omp_get_max_active_levels() == 0;
    const int threads = alone ? 1 : std::min({omp_get_max_threads(), omp_get_thread_limit(), most_threads});
    const auto make = [&] { return Host(threads); };
#else
    const int threads = 0;
    const auto make = [] { return Host(); };
#endif
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(idle_, [&](const auto& idle) { return idle->threads == threads; });
    if (found == idle_.end()) return std::unique_ptr<Instance>(new Instance{threads, make()});
    std::unique_ptr<Instance> instance = std::move(*found);
    idle_.erase(found);
    return instance;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Instance>> idle_;
};

}  // namespace tally::python
