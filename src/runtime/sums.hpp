// The strategies of the summing families behind plain function pointers, so that their kernels are compiled once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/functors.hpp"
#include "runtime/space.hpp"
#include "runtime/types.hpp"
#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"

namespace tally::runtime {

using IndexArray = std::variant<detail::Array<const std::int32_t>, detail::Array<const std::int64_t>>;

/// A call's arguments: pointers into the instance's memory, with extents and strides in elements.
template <class T>
struct Operands {
  Exec exec;
  Operation op = Operation::sum;
  detail::Array<const T> values;  ///< a grid's have no gaps
  detail::Array<T> out;           ///< nor has its output
  Probe probe;                    ///< for a function or a deposit

  IndexArray indices;                 ///< for a segmented reduction, the offsets
  std::optional<IndexArray> sources;  ///< where set, the values are tally::gathered; of the same type as the indices
  detail::Array<const T> weights;     ///< with sources; may be null
  int updates_per_element = 1;
  std::optional<Deposit<T>> deposit;  ///< takes the place of indices and values

  GridPart grid;
  std::optional<Function> function;  ///< takes the place of values
};

using Call = std::function<Report(const Options&)>;

struct SumTraits {
  enum Trait : unsigned {
    unsafe = 1,        ///< may lose updates
    baseline = 2,      ///< someone else's code, with its own rules for NaN and -0
    plan = 4,          ///< does its set-up in `prepare`
    exact = 8,         ///< gives the true sum, rounded once
    reproducible = 16  ///< gives the same bits on every run
  };

  std::string_view name, tag, summary;
  unsigned traits;

  [[nodiscard]] bool is(Trait trait) const { return (traits & trait) != 0; }
};

template <class T>
struct SumStrategy : SumTraits {
  /// The call refers to the operands. Null where this build has no Kokkos Kernels.
  Call (*prepare)(const Operands<T>&, const Options&);
};

template <class T>
using SumTable = std::span<const SumStrategy<T>>;

template <class T>
SumTable<T> reduce_strategies();
template <class T>
SumTable<T> grid_strategies();
template <class T>
SumTable<T> scatter_strategies();
template <class T>
SumTable<T> plan_strategies();
template <class T>
SumTable<T> segment_strategies();
template <class T>
SumTable<T> gather_strategies();

template <class T>
std::vector<SumStrategy<T>> strategies_of(Kind kind) {
  const SumTable<T> table = kind == Kind::reduce    ? reduce_strategies<T>()
                            : kind == Kind::grid    ? grid_strategies<T>()
                            : kind == Kind::segment ? segment_strategies<T>()
                            : kind == Kind::gather  ? gather_strategies<T>()
                                                    : scatter_strategies<T>();
  std::vector<SumStrategy<T>> rows(table.begin(), table.end());
  if (kind == Kind::scatter) std::ranges::copy(plan_strategies<T>(), std::back_inserter(rows));
  return rows;
}

/// Throws std::invalid_argument where there is none of that name.
template <class T>
SumStrategy<T> sum_strategy(Kind kind, std::string_view name) {
  for (const SumStrategy<T>& row : strategies_of<T>(kind)) {
    if (row.name == name) return row;
  }
  throw std::invalid_argument("no " + std::string(name_of(kind)) + " strategy is named " + std::string(name));
}

/// Calls visitor(Op{}) with the library's tag for the operation.
template <class Visitor>
auto with_operation(Operation op, const Visitor& visitor) {
  return op == Operation::sum ? visitor(Sum{}) : op == Operation::min ? visitor(Min{}) : visitor(Max{});
}

/// Calls visitor(Op{}, indices) with a View.
template <class T, class Visitor>
auto with_indices(const Operands<T>& operands, const Visitor& visitor) {
  const auto call = [&](const auto& indices) {
    const auto view = column_view(indices);
    return with_operation(operands.op, [&](auto op) { return visitor(op, view); });
  };
  return std::visit(call, operands.indices);
}

}  // namespace tally::runtime
