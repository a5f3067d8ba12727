// Views reduced to a pointer and strides, so that a kernel is compiled once for every layout.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <numeric>
#include <type_traits>

#include "tally/core/context.hpp"

namespace tally::detail {

/// Rows of `columns` elements. A rank-1 View has one column.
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
  [[nodiscard]] KOKKOS_FUNCTION bool has_row(Size row) const {
    return static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(rows);
  }
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(T); }
};

/// An array without gaps, with each row's elements together.
template <class T>
KOKKOS_FUNCTION Array<T> packed(T* data, Size rows, int columns = 1) {
  return {data, rows, columns, columns, 1};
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
  array.row_stride = std::max<Size>(view.stride(0), 1);
  if constexpr (View::rank() == 2) {
    array.columns = view.extent_int(1);
    array.column_stride = std::max<Size>(view.stride(1), 1);
  }
  return array;
}

template <class Exec, class View>
Array<typename View::const_value_type> readable(const View& view) {
  const auto array = writable<Exec>(view);
  return {array.data, array.rows, array.row_stride, array.columns, array.column_stride};
}

/// Whether two arrays may share an element. Different columns of one View do not.
template <class A, class B>
[[gnu::noinline]] bool overlap(const Array<A>& a, const Array<B>& b) {
  const auto a_begin = reinterpret_cast<std::intptr_t>(a.data), b_begin = reinterpret_cast<std::intptr_t>(b.data);
  constexpr Size a_size = sizeof(A), b_size = sizeof(B);
  if (a.size() == 0 || b.size() == 0) return false;
  if (a_begin + a.span() * a_size <= b_begin || b_begin + b.span() * b_size <= a_begin) return false;
  // The two are interleaved. Compare them column by column: rows repeat with a common period.
  const Size period = std::gcd(a.row_stride * a_size, b.row_stride * b_size);
  for (int i = 0; i < a.columns; ++i) {
    for (int j = 0; j < b.columns; ++j) {
      const Size distance = (b_begin + b.offset(0, j) * b_size) - (a_begin + a.offset(0, i) * a_size);
      if (distance >= (a.offset(a.rows - 1) + 1) * a_size || -distance >= (b.offset(b.rows - 1) + 1) * b_size) continue;
      const Size phase = (distance % period + period) % period;
      if (phase < a_size || period - phase < b_size) return true;
    }
  }
  return false;
}

}  // namespace tally::detail
