// What the tuned host paths share: one task for each thread, and loops that compilers can turn into SIMD.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "tally/core/callback.hpp"
#include "tally/core/context.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

/// Below this many elements each, waking more threads costs more than it saves.
inline constexpr Size least_per_thread = 8192;

template <class Exec>
[[gnu::noinline]] int threads_for(const Exec& exec, Size elements) {
  return static_cast<int>(std::clamp<Size>(elements / least_per_thread, 1, exec.concurrency()));
}

/// The columns of a grid of `threads` that leaves none idle: as many as can be, up to `most`.
inline int threads_across(int threads, Size most) {
  int across = static_cast<int>(std::clamp<Size>(most, 1, threads));
  while (threads % across != 0) --across;
  return across;
}

/// Calls task(0) to task(tasks - 1) in parallel and waits for them, so that tasks may refer to the stack.
template <class Exec>
[[gnu::noinline]] void run_tasks(const char* label, const Exec& exec, int tasks, Callback<void(int)> task) {
  static_assert(on_host<Exec>);
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec>(exec, 0, tasks).set_chunk_size(1), task);
  exec.fence(label);
}

/// Calls body(0) to body(N - 1), with no loop.
template <int N, class Body>
KOKKOS_FORCEINLINE_FUNCTION void unrolled(const Body& body) {
  if constexpr (N > 0) {
    unrolled<N - 1>(body);
    body(N - 1);
  }
}

/// Calls body(stride), with a stride of one as a constant, so that the compiler can use SIMD.
template <class Body>
decltype(auto) with_stride(Size stride, const Body& body) {
  return stride == 1 ? body(std::integral_constant<Size, 1>{}) : body(stride);
}

}  // namespace tally::detail
