// The arguments of a scatter, a segmented reduction or a plan, without the types of their Views, and their checks.
#pragma once

#include <Kokkos_Core.hpp>
#include <optional>
#include <type_traits>

#include "tally/core/call.hpp"
#include "tally/core/tensor.hpp"
#include "tally/segment/rows.hpp"

namespace tally::detail {

template <class T>
struct RowArguments {
  AnyIndices indices = {};  ///< or offsets; the first of each row
  Layout index_axes = {};   ///< of an index for each element
  Rows<T> rows = {};        ///< with the first value of each row
  Layout value_axes = {};
  std::optional<T> constant = {};  ///< in the place of every value
  Tensor<T> out = {};
  std::optional<Tensor<std::int64_t>> where = {};
  bool complex = false;  ///< whether the last of the value's axes is that of its parts

  [[nodiscard]] Tensor<const T> values() const { return {rows.values, value_axes}; }

  /// The default cap, with every array counted as if it had the running type.
  [[nodiscard]] std::size_t cap() const {
    const std::size_t per_row = rows.sources.bytes() + rows.weights.size() * sizeof(T);
    return default_cap(indices.bytes() * index_axes.size() + per_row + (values().size() + out.size()) * sizeof(T));
  }
};

/// The type of the values that an argument stands for: a View, tally::gathered, or a constant for an output of Out.
template <class Values, class Out>
struct ValueOf {
  static_assert(std::is_arithmetic_v<Values> && parts_of<Out> == 1,
                "tally: values must be a View, tally::gathered, or a constant for a real output");
  using type = std::remove_const_t<Out>;
};
template <class... Traits, class Out>
struct ValueOf<Kokkos::View<Traits...>, Out> {
  using type = typename Kokkos::View<Traits...>::non_const_value_type;
};
template <class Values, class Sources, class Weights, class Out>
struct ValueOf<Gathered<Values, Sources, Weights>, Out> : ValueOf<Values, Out> {};

template <class Op, class Strategy, class Values, class Out>
using RowTypes =
    CallTypes<Op, Strategy, typename ValueOf<Values, typename Out::value_type>::type, typename Out::value_type>;

template <class Exec, class T, class Values>
void set_values(RowArguments<T>& arguments, const Values& values) {
  if constexpr (std::is_arithmetic_v<Values>) {
    require_no_truncation<Values, T>();
    arguments.constant = static_cast<T>(values);
  } else if constexpr (Kokkos::is_view_v<Values>) {
    const Tensor<const T> tensor = tensor_of<Exec, const T>(values);
    arguments.rows.values = tensor.first;
    arguments.value_axes = tensor.axes;
    arguments.complex = parts_of<typename Values::value_type> == 2;
  } else {
    set_values<Exec>(arguments, values.values);
    arguments.rows = picked_rows<Exec, T>(arguments.rows.values, values.sources, values.weights);
  }
}

template <class Exec, class Values, class Out>
auto row_arguments(const Values& values, const Out& out) {
  using T = Running<typename Out::value_type>;
  RowArguments<T> arguments{.out = tensor_of<Exec, T>(out)};
  set_values<Exec>(arguments, values);
  return arguments;
}

template <class Exec, class Where>
Tensor<std::int64_t> positions_of(const Where& where) {
  static_assert(std::is_same_v<typename Where::value_type, std::int64_t>,
                "tally: positions need a View of std::int64_t");
  return tensor_of<Exec, std::int64_t>(where);
}

/// Checks all but the number of rows.
template <class T>
[[gnu::noinline]] void check_rows(const char* label, const RowArguments<T>& given, const char* indices = "indices") {
  const Rows<T>& rows = given.rows;
  const auto check_shape = [&](const char* name, const Layout& axes) {
    if (axes.has_extents_of(given.out.axes)) return;
    fail(label, ": the ", name, " have ", axes.text(), " components but the output has ", given.out.axes.text());
  };
  const auto check_apart = [&](const char* name, const auto& written) {
    check_output(label, written.layout());
    const auto overlaps = [&](const AnyIndices& list, const Layout& axes) {
      return overlap(list.data, axes.after(list.count, list.stride), list.wide ? 8 : 4, written.first.data,
                     written.layout(), written.first.element_bytes());
    };
    const char* input = !given.constant && overlap(given.values(), written) ? "values"
                        : overlap(Tensor<const T>{rows.weights}, written)   ? "weights"
                        : overlaps(rows.sources, {})                        ? "sources"
                        : overlaps(given.indices, given.index_axes)         ? indices
                                                                            : nullptr;
    if (input) fail(label, ": ", name, " overlaps the ", input);
  };
  check_apart("the output", given.out);
  if (!given.constant) check_shape("values", given.value_axes);
  check_count(label, rows.size(), rows);
  if (!given.where) return;
  check_shape("positions", given.where->axes);
  if (given.where->first.rows != given.out.first.rows) {
    fail(label, ": the positions have ", given.where->first.rows, " rows but the output has ", given.out.first.rows);
  }
  check_apart("the View of positions", *given.where);
  if (overlap(given.out, *given.where)) fail(label, ": the output overlaps the positions");
}

}  // namespace tally::detail
