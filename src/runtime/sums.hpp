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
#include "tally/core/any_array.hpp"

namespace tally::runtime {

using IndexArray = std::variant<detail::Array<const std::int32_t>, detail::Array<const std::int64_t>>;

/// A call's arguments: pointers into the instance's memory, with extents and strides in elements. T is the
/// running type.
template <class T>
struct Operands {
  Exec exec;
  Operation op = Operation::sum;
  detail::AnyArray<const T> values;   ///< a grid's have no gaps
  detail::AnyArray<T> out;            ///< nor has its output
  detail::Array<std::int64_t> where;  ///< for argmin and argmax
  int parts = 1;                      ///< 2 where each element is followed by its imaginary part
  Probe probe;                        ///< for a function or a deposit

  IndexArray indices;                 ///< for a segmented reduction, the offsets
  std::optional<IndexArray> sources;  ///< where set, the values are tally::gathered
  detail::AnyArray<const T> weights;  ///< with sources; may be null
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
/// A gather has one path, which gather_rows() runs for every type.
template <class T>
inline constexpr SumStrategy<T> gather_strategy{
    {Auto::name, "", "the one path: whole rows, with wide loads on a GPU and prefetching on a host",
     SumTraits::reproducible},
    nullptr};

template <class T>
std::vector<SumStrategy<T>> strategies_of(Kind kind) {
  const SumTable<T> table = kind == Kind::reduce    ? reduce_strategies<T>()
                            : kind == Kind::grid    ? grid_strategies<T>()
                            : kind == Kind::segment ? segment_strategies<T>()
                            : kind == Kind::gather  ? SumTable<T>(&gather_strategy<T>, 1)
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

/// Calls visitor(Op{}) with the tag of the kernels that an operation runs. Products are compiled only where asked for.
template <bool Products = false, class Visitor>
auto with_operation(Operation op, const Visitor& visitor) {
  using enum Operation;
  if (op == product) {
    if constexpr (Products) return visitor(Product{});
    detail::fail<Unsupported>("this program has no product under this strategy");
  }
  return op == min || op == argmin ? visitor(Min{}) : op == max || op == argmax ? visitor(Max{}) : visitor(Sum{});
}

template <class Tag, class T>
inline constexpr bool has_products =
    std::is_same_v<Tag, Auto> || std::is_same_v<Tag, Serial> || std::is_same_v<Tag, Atomic> ||
    (std::is_same_v<Tag, Exact> && std::is_integral_v<T>);

}  // namespace tally::runtime
