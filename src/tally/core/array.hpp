// Views reduced to a pointer and strides, so that a kernel is compiled once for every layout.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "tally/backend/memory.hpp"
#include "tally/core/context.hpp"
#include "tally/core/layout.hpp"

namespace tally::detail {

/// Rows of `columns` elements. A rank-1 View has one column. An input may have a stride of 0.
template <class T>
struct Array {
  T* data = nullptr;
  Size rows = 0;
  Size row_stride = 1;
  int columns = 1;
  Size column_stride = 1;

  [[nodiscard]] KOKKOS_FUNCTION Size offset(Size row, int column = 0) const {
    return row * row_stride + column * column_stride;
  }
  KOKKOS_FUNCTION T& operator()(Size row, int column = 0) const { return data[offset(row, column)]; }
  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return rows * columns; }
  /// The elements from the first to the last, gaps included.
  [[nodiscard]] KOKKOS_FUNCTION Size span() const { return size() == 0 ? 0 : offset(rows - 1, columns - 1) + 1; }
  /// Whether the elements are data[0] to data[size() - 1], each once, in row-major or column-major order.
  [[nodiscard]] KOKKOS_FUNCTION bool is_contiguous() const {
    return span() == size() && (rows <= 1 || columns <= 1 || (column_stride == 1 && row_stride == columns) ||
                                (row_stride == 1 && column_stride == rows));
  }
  [[nodiscard]] KOKKOS_FUNCTION bool has_row(Size row) const {
    return static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(rows);
  }
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(T); }
  [[nodiscard]] Layout layout() const {
    Layout layout;
    layout.append(rows, row_stride);
    layout.append(columns, column_stride);
    return layout;
  }
};

/// An array without gaps, with each row's elements together.
template <class T>
KOKKOS_FUNCTION Array<T> packed(T* data, Size rows, int columns = 1) {
  return {data, rows, columns, columns, 1};
}

/// Some neighbouring rows of an array.
template <class T>
Array<T> rows_of(Array<T> array, Interval rows) {
  array.data += rows.begin * array.row_stride;
  array.rows = rows.size();
  return array;
}

/// Some neighbouring columns of an array.
template <class T>
Array<T> slab_of(Array<T> array, Interval columns) {
  array.data += columns.begin * array.column_stride;
  array.columns = static_cast<int>(columns.size());
  return array;
}

template <class Exec, class View>
constexpr void require_accessible() {
  static_assert(Kokkos::is_view_v<View>, "tally: this argument must be a Kokkos::View");
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "tally: the execution space cannot reach this View's memory");
}

template <class Exec, class View>
Array<typename View::value_type> writable(const View& view) {
  require_accessible<Exec, View>();
  static_assert(View::rank() == 1 || View::rank() == 2, "tally: this View must have rank 1, or 2 with components");
  Array<typename View::value_type> array{view.data(), static_cast<Size>(view.extent(0))};
  // The stride of an empty View, or along an axis of extent 1, means nothing, and kernels want it positive.
  const auto stride = [&](int axis) {
    return std::max<Size>(view.stride(axis), view.size() > 0 && view.extent(axis) > 1 ? 0 : 1);
  };
  array.row_stride = stride(0);
  if constexpr (View::rank() == 2) {
    array.columns = view.extent_int(1);
    array.column_stride = stride(1);
  }
  return array;
}

template <class Exec, class View>
Array<typename View::const_value_type> readable(const View& view) {
  const auto array = writable<Exec>(view);
  return {array.data, array.rows, array.row_stride, array.columns, array.column_stride};
}

template <class A, class B>
[[gnu::noinline]] bool overlap(const Array<A>& a, const Array<B>& b) {
  return overlap(a.data, a.layout(), sizeof(A), b.data, b.layout(), sizeof(B));
}

template <class T>
void check_output(const char* label, const Array<T>& out) {
  check_output(label, out.layout());
}

}  // namespace tally::detail
