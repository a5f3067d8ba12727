// The strategies of tally::ScatterPlan, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/plans.hpp"
#include "runtime/rows.hpp"
#include "tally/plan/plan.hpp"

namespace tally::runtime {
namespace {

template <class T, class Op>
[[gnu::noinline]] Call applying(const Operands<T>& operands, ScatterPlan<T, Op, Exec>* built) {
  return [&operands, plan = std::shared_ptr<ScatterPlan<T, Op, Exec>>(built)](const Options& options) {
    detail::RowArguments<T> arguments = row_arguments(operands);
    arguments.indices = {};
    arguments.rows = {arguments.rows.values};
    return plan->add(operands.exec, arguments, options);
  };
}

/// With sources it is a plan of edges, which has its own copy of them and of the weights.
template <class Tag, class T>
Call prepare_plan(const Operands<T>& operands, const Options& options) {
  constexpr bool sorted = std::is_same_v<Tag, Sorted> || std::is_same_v<Tag, Exact>;
  const detail::RowArguments<T> arguments = row_arguments(operands);
  if (operands.deposit) detail::fail<Unsupported>("a plan needs an index array, and `fused` has none");
  if (arguments.where || arguments.index_axes.rank > 0)
    detail::fail<Unsupported>("a plan takes an index for each row, and finds no positions");
  if (arguments.rows.gathers && !sorted) detail::fail<Unsupported>(Tag::name, " does not gather");
  Tag tag;
  if constexpr (requires { tag.updates_per_element; }) tag.updates_per_element = operands.updates_per_element;
  const auto build = [&]<class Op>(Op) {
    const auto* edges = arguments.rows.gathers ? &arguments.rows : nullptr;
    return applying(operands, new ScatterPlan<T, Op, Exec>(operands.exec, arguments.indices, edges, tag, options));
  };
  if (operands.op == Operation::mean) {
    if constexpr (sorted && std::is_floating_point_v<T>) return build(Mean{});
    detail::fail<Unsupported>("this program has no mean under this strategy");
  }
  constexpr bool products = has_products<Tag, T> || std::is_same_v<Tag, Sorted>;
  return with_operation<products>(operands.op, build);
}

}  // namespace

template <class T>
SumTable<T> plan_strategies() {
  using enum SumTraits::Trait;
#ifdef TALLY_HAVE_KOKKOS_KERNELS
  constexpr auto spmv = prepare_plan<SpmvTag, T>, colored = prepare_plan<ColoredTag, T>;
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
