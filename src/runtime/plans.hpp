// What the units that compile tally::ScatterPlan share.
#pragma once

#include <memory>

#include "runtime/gathered.hpp"
#include "tally/plan/plan.hpp"

namespace tally::runtime {

template <class T, class Op>
[[gnu::noinline]] Call applying(const Operands<T>& operands, ScatterPlan<T, Op>* built) {
  return [&operands, plan = std::shared_ptr<ScatterPlan<T, Op>>(built)](const Options&) {
    return plan->add(operands.exec, matrix_view(operands.values), matrix_view(operands.out));
  };
}

/// With sources it is a plan of edges, which has its own copy of them and of the weights.
template <class Tag, class T>
Call prepare_plan(const Operands<T>& operands, const Options& options) {
  if (operands.deposit) throw Unsupported("a plan needs an index array, and `fused` has none");
  Tag tag;
  if constexpr (requires { tag.updates_per_element; }) tag.updates_per_element = operands.updates_per_element;
  const auto build = [&]<class Op>(Op, const auto& indices) {
    return applying(operands, new ScatterPlan<T, Op>(operands.exec, indices, operands.out.rows, tag, options));
  };
  if (!operands.sources) return with_indices(operands, build);
  if constexpr (std::is_same_v<Tag, Sorted> || std::is_same_v<Tag, Exact>) {
    return with_edges(operands, [&](auto op, const auto& indices, const auto& sources, const auto& weights) {
      return build(op, edges(indices, sources, operands.values.rows, weights));
    });
  }
  throw Unsupported(std::string(Tag::name) + " does not gather");
}

// Kokkos Kernels is slow to compile, so its plans have a unit of their own.
template <class T>
Call prepare_spmv(const Operands<T>& operands, const Options& options);
template <class T>
Call prepare_colored(const Operands<T>& operands, const Options& options);

}  // namespace tally::runtime
