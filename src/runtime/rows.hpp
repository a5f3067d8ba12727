// The operands of scatters, segments and plans as the library takes them once it has looked at their Views.
#pragma once

#include <variant>

#include "runtime/sums.hpp"
#include "tally/scatter/counts.hpp"
#include "tally/segment/arguments.hpp"

/// Means of every type count in this one, which counts.cpp compiles.
extern template void tally::detail::count_updates(Context<runtime::Exec>, const AnyIndices&, std::int64_t*);

namespace tally::runtime {

inline detail::AnyIndices any_indices(const IndexArray& indices, Size bins) {
  return std::visit([&](const auto& array) { return detail::AnyIndices(array, bins); }, indices);
}

template <class T>
[[gnu::noinline]] detail::RowArguments<T> row_arguments(const Operands<T>& operands) {
  const auto values = as_tensor(operands.values, operands.parts);
  detail::RowArguments<T> arguments{.indices = any_indices(operands.indices, operands.out.rows),
                                    .rows = {values.first},
                                    .value_axes = values.axes,
                                    .out = as_tensor(operands.out, operands.parts),
                                    .complex = operands.parts == 2};
  std::visit([&](const auto& array) { arguments.index_axes.append(array.columns, array.column_stride); },
             operands.indices);
  if (is_arg(operands.op)) arguments.where = as_tensor(detail::AnyArray<std::int64_t>(operands.where));
  if (operands.op == Operation::count) {
    arguments.constant = 1;
    arguments.value_axes = {};
  } else if (operands.sources) {
    arguments.rows = {values.first, any_indices(*operands.sources, values.first.rows), operands.weights, true,
                      operands.weights.data != nullptr};
  }
  return arguments;
}

}  // namespace tally::runtime
