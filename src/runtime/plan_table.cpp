// The strategies of tally::ScatterPlan, for each value type in TALLY_EACH_TYPE.
#include <array>
#include <memory>

#include "runtime/sums.hpp"
#include "tally/plan/plan.hpp"
#ifdef TALLY_HAVE_KOKKOS_KERNELS
#include "tally/plan/colored.hpp"
#include "tally/plan/spmv.hpp"
#endif

namespace tally::runtime {
namespace {

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options& options) {
  if (operands.deposit) throw Unsupported("a plan needs an index array, and `fused` has none");
  Tag tag;
  if constexpr (requires { tag.updates_per_element; }) tag.updates_per_element = operands.updates_per_element;
  return with_operation(operands.op, [&]<class Op>(Op) -> Call {
    const auto build = [&](const auto& indices) {
      return std::make_shared<ScatterPlan<T, Op>>(operands.exec, column_view(indices), operands.out.rows, tag, options);
    };
    return [&operands, plan = std::visit(build, operands.indices)](const Options&) {
      return plan->add(operands.exec, matrix_view(operands.values), matrix_view(operands.out));
    };
  });
}

}  // namespace

template <class T>
SumTable<T> plan_strategies() {
  using enum SumTraits::Trait;
#ifdef TALLY_HAVE_KOKKOS_KERNELS
  constexpr auto spmv = prepare<Spmv, T>, colored = prepare<Colored, T>;
#else
  constexpr std::nullptr_t spmv = nullptr, colored = nullptr;
#endif
  static constexpr std::array<SumStrategy<T>, 4> rows{{
      {{"sorted", "tally::Sorted", "updates sorted by bin, then a segmented reduction", plan | reproducible},
       prepare<Sorted, T>},
      {{"sorted_exact", "tally::Exact", "the same, giving the true sum", plan | exact | reproducible},
       prepare<Exact, T>},
      {{"spmv", "tally::Spmv", "Kokkos Kernels' sparse matrix-vector product", plan | baseline}, spmv},
      {{"colored", "tally::Colored", "elements coloured by Kokkos Kernels, a kernel for each colour", plan}, colored},
  }};
  return rows;
}

#define TALLY_INSTANTIATE(T) template SumTable<T> plan_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
