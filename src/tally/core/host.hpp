// What the tuned host paths share: one task per thread, and a loop that compilers turn into SIMD.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "tally/core/context.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

/// Below this many elements each, waking more threads costs more than it saves.
inline constexpr Size least_per_thread = 8192;

template <class Exec>
int threads_for(const Exec& exec, Size elements) {
  return static_cast<int>(std::clamp<Size>(elements / least_per_thread, 1, exec.concurrency()));
}

/// Calls task(0) to task(tasks - 1) in parallel and waits for them, so that tasks may refer to the stack.
template <class Exec>
[[gnu::noinline]] void run_tasks(const char* label, const Exec& exec, int tasks, Callback<void(int)> task) {
  static_assert(on_host<Exec>);
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec>(exec, 0, tasks).set_chunk_size(1), task);
  exec.fence(label);
}

template <class Exec>
void require_host(const Context<Exec>& context) {
  if (!on_host<Exec>) fail<Unsupported>(context.report->strategy, " runs on host backends only");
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

/// Combines term(begin) to term(end - 1). Independent lanes let the compiler use SIMD without reordering
/// anything itself, and each lane is emptied into the wide total before its rounding errors can grow.
template <class Op, class T, class Term>
KOKKOS_FORCEINLINE_FUNCTION Wide<Op, T> fold(Size begin, Size end, const Term& term) {
  constexpr int lanes = 128 / sizeof(T);  // four AVX2 registers hide the latency of an add
  constexpr Size block = Size{lanes} * 128;
  auto total = Op::template identity<Wide<Op, T>>();
  Size i = begin;
  while (end - i >= lanes) {
    T lane[lanes];
    for (int j = 0; j < lanes; ++j) lane[j] = term(i + j);
    const Size last = Kokkos::min(end, i + block) - lanes;
    for (i += lanes; i <= last; i += lanes) {
      for (int j = 0; j < lanes; ++j) update<Op>(lane[j], term(i + j));
    }
    for (int j = 0; j < lanes / 2; ++j) update<Op>(lane[j], lane[j + lanes / 2]);
    for (int j = 0; j < lanes / 4; ++j) update<Op>(lane[j], lane[j + lanes / 4]);
    for (int j = 0; j < lanes / 4; ++j) update<Op, Wide<Op, T>>(total, lane[j]);
  }
  T rest = Op::template identity<T>();
  for (; i < end; ++i) update<Op>(rest, term(i));
  return Op::template combine<Wide<Op, T>>(total, rest);
}

}  // namespace tally::detail
