// The operands of the fused gather and scale, as the library takes them.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <variant>

#include "runtime/sums.hpp"

namespace tally::runtime {

/// Calls visitor(Op{}, indices, sources, weights) with Views, and nullptr where there are no weights.
template <class T, class Visitor>
auto with_edges(const Operands<T>& operands, const Visitor& visitor) {
  const auto call = [&]<class Indices>(const Indices& indices) {
    const Indices* sources = std::get_if<Indices>(&*operands.sources);
    if (!sources) throw std::invalid_argument("tally: the sources must have the same type as the indices");
    const auto index_view = column_view(indices), source_view = column_view(*sources);
    const auto weights = column_view(operands.weights);
    return with_operation(operands.op, [&](auto op) {
      return weights.data() ? visitor(op, index_view, source_view, weights)
                            : visitor(op, index_view, source_view, nullptr);
    });
  };
  return std::visit(call, operands.indices);
}

}  // namespace tally::runtime
