// What the units that compile tally::ScatterPlan share.
#pragma once

#include <memory>

#include "runtime/rows.hpp"
#include "tally/plan/plan.hpp"

namespace tally::runtime {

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
  if (operands.deposit) throw Unsupported("a plan needs an index array, and `fused` has none");
  if (arguments.where || arguments.index_axes.rank > 0)
    throw Unsupported("a plan takes an index for each row, and finds no positions");
  if (arguments.rows.gathers && !sorted) throw Unsupported(std::string(Tag::name) + " does not gather");
  Tag tag;
  if constexpr (requires { tag.updates_per_element; }) tag.updates_per_element = operands.updates_per_element;
  const auto build = [&]<class Op>(Op) {
    const auto* edges = arguments.rows.gathers ? &arguments.rows : nullptr;
    return applying(operands, new ScatterPlan<T, Op, Exec>(operands.exec, arguments.indices, edges, tag, options));
  };
  if (operands.op == Operation::mean) {
    if constexpr (sorted && std::is_floating_point_v<T>) return build(Mean{});
    throw Unsupported("this program has no mean under this strategy");
  }
  return with_operation < has_products<Tag, T> || std::is_same_v < Tag, Sorted >> (operands.op, build);
}

// Kokkos Kernels is slow to compile, so its plans have a unit of their own.
template <class T>
Call prepare_spmv(const Operands<T>& operands, const Options& options);
template <class T>
Call prepare_colored(const Operands<T>& operands, const Options& options);

}  // namespace tally::runtime
