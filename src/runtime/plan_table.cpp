// The strategies of tally::ScatterPlan, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/plans.hpp"

namespace tally::runtime {

template <class T>
SumTable<T> plan_strategies() {
  using enum SumTraits::Trait;
#ifdef TALLY_HAVE_KOKKOS_KERNELS
  constexpr auto spmv = prepare_spmv<T>, colored = prepare_colored<T>;
#else
  constexpr std::nullptr_t spmv = nullptr, colored = nullptr;
#endif
  static constexpr std::array<SumStrategy<T>, 4> rows{{
      {{"sorted", "tally::Sorted", "updates sorted by bin, then a segmented reduction", plan | reproducible},
       prepare_plan<Sorted, T>},
      {{"sorted_exact", "tally::Exact", "the same, giving the true sum", plan | exact | reproducible},
       prepare_plan<Exact, T>},
      {{"spmv", "tally::Spmv", "Kokkos Kernels' sparse matrix-vector product", plan | baseline}, spmv},
      {{"colored", "tally::Colored", "elements coloured by Kokkos Kernels, a kernel for each colour", plan}, colored},
  }};
  return rows;
}

#define TALLY_INSTANTIATE_PLAN(T) template SumTable<T> plan_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE_PLAN)

}  // namespace tally::runtime
