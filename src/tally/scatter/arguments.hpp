// Checks on the Views of a scatter, with or without a plan.
#pragma once

#include <type_traits>

#include "tally/core/array.hpp"

namespace tally::detail {

template <class Exec, class Indices>
auto index_array(const Indices& indices) {
  require_accessible<Exec, Indices>();
  using Index = typename Indices::non_const_value_type;
  static_assert(Indices::rank() == 1 && std::is_integral_v<Index> && sizeof(Index) >= 4,
                "tally: indices must be a rank-1 View of 32- or 64-bit integers");
  return readable<Exec>(indices);
}

template <class Exec, class T, class Values>
Array<const T> value_array(const Values& values) {
  static_assert(std::is_same_v<typename Values::non_const_value_type, T>,
                "tally: values and output must have the same type");
  return readable<Exec>(values);
}

template <class T>
void check_values(const char* label, Size updates, const Array<const T>& values, const Array<T>& out) {
  if (values.rows != updates) fail(label, ": ", updates, " indices but ", values.rows, " values");
  if (values.columns != out.columns) {
    fail(label, ": the values have ", values.columns, " components but the output has ", out.columns);
  }
  check_output(label, out);
  if (overlap(values, out)) fail(label, ": the output overlaps the values");
}

}  // namespace tally::detail
