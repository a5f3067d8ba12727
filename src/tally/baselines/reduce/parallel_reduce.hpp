// parallel_reduce: Kokkos's own. Good for short arrays; on long ones it loads one element at a time, and on
// a host it uses no SIMD. Its only extra memory is Kokkos's own small buffer.
#pragma once

#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"

namespace tally {

struct ParallelReduce {
  static constexpr std::string_view name = "parallel_reduce";
};

namespace detail {

template <ReductionOp Op, class T>
struct ReduceFunctor {
  using value_type = T;
  Array<const T> values;

  KOKKOS_FUNCTION void operator()(Size i, T& total) const { update<Op>(total, values(i)); }
  KOKKOS_FUNCTION void init(T& total) const { total = Op::template identity<T>(); }
  KOKKOS_FUNCTION void join(T& total, const T& other) const { update<Op>(total, other); }
};

template <ReductionOp Op, class Exec, class T>
void run_reduce(ParallelReduce, Context<Exec> context, Array<const T> values, T* result) {
  require_all_threads(context);
  if (context.measuring()) return;
  Kokkos::parallel_reduce("tally::reduce::parallel_reduce", Range<Exec>(context.exec, 0, values.rows),
                          ReduceFunctor<Op, T>{values},
                          Kokkos::View<T, typename Exec::memory_space, Kokkos::MemoryUnmanaged>(result));
}

}  // namespace detail
}  // namespace tally
