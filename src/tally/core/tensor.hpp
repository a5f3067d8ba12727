// Views of any rank as rows: the first axis numbers the rows, and the others become columns.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <limits>

#include "tally/core/any_array.hpp"

namespace tally::detail {

/// The axes after the first, and then one for the parts of a complex number. Strides count such parts.
template <class View>
[[gnu::noinline]] Layout trailing_axes(const View& view, int first = 1) {
  constexpr int parts = parts_of<typename View::value_type>;
  static_assert(View::rank() + parts - 1 <= Layout::max_rank, "tally: a complex View has at most seven axes");
  Layout axes;
  for (int a = first; a < static_cast<int>(View::rank()); ++a) axes.append(view.extent(a), view.stride(a) * parts);
  axes.append(parts, 1);
  return axes;
}

template <class T>
struct Tensor {
  AnyArray<T> first;  ///< the first element of each row
  Layout axes = {};   ///< within a row

  [[nodiscard]] Size size() const { return first.rows * axes.size(); }
  [[nodiscard]] Layout layout() const { return axes.after(first.rows, first.row_stride); }
};

template <class Exec, class T, class View>
[[gnu::noinline]] Tensor<T> tensor_of(const View& view) {
  require_accessible<Exec, View>();
  static_assert(View::rank() >= 1, "tally: this View must have rank 1 or more");
  using V = typename View::value_type;
  using Byte = typename AnyArray<T>::template Like<std::byte>;
  const Size stride = view.size() > 0 && view.extent(0) > 1 ? view.stride(0) * parts_of<V> : 1;
  const Array<Byte> first{reinterpret_cast<Byte*>(view.data()), static_cast<Size>(view.extent(0)), stride};
  return {{first, storage_of<V, T>()}, trailing_axes(view)};
}

/// `parts` is 2 where each element is followed by its imaginary part.
template <class T>
Tensor<T> as_tensor(AnyArray<T> array, int parts = 1) {
  Layout axes;
  axes.append(array.columns, array.column_stride);
  axes.append(parts, 1);
  array.columns = 1;
  return {array, axes};
}

template <class A, class B>
[[gnu::noinline]] bool overlap(const Tensor<A>& a, const Tensor<B>& b) {
  return overlap(a.first.data, a.layout(), a.first.element_bytes(), b.first.data, b.layout(), b.first.element_bytes());
}

/// Cuts tensors of one shape into arrays. As many of their axes as step evenly in all of them become the columns, which
/// is every axis for the usual layouts. Each place on the remaining axes is a slice.
class Slices {
 public:
  /// The indices do not change along the columns.
  enum Operand { indices, values, out, where, operands };

  [[gnu::noinline]] explicit Slices(const std::array<Layout, operands>& axes) {
    const Layout& shape = axes[out];
    int first = -1;
    for (int a = 0; a < shape.rank; ++a) {
      if (axes[indices].stride[a] == 0 && (first < 0 || shape.stride[a] < shape.stride[first])) first = a;
    }
    bool joined[Layout::max_rank] = {};
    for (int o = 0; o < operands; ++o) step_[o] = first < 0 ? 1 : axes[o].stride[first];
    for (int round = 0; first >= 0 && round < shape.rank; ++round) {
      for (int a = 0; a < shape.rank; ++a) {
        bool follows = !joined[a] && shape.extent[a] * columns_ <= std::numeric_limits<int>::max();
        for (int o = 0; o < operands; ++o) follows = follows && axes[o].stride[a] == step_[o] * columns_;
        if (follows) columns_ *= static_cast<int>(shape.extent[a]);
        joined[a] = joined[a] || follows;
      }
    }
    for (int o = 0; o < operands; ++o) {
      for (int a = 0; a < shape.rank; ++a) {
        if (!joined[a]) rest_[o].append(shape.extent[a], axes[o].stride[a]);
      }
    }
  }

  [[nodiscard]] Size count() const { return rest_[out].size(); }
  [[nodiscard, gnu::noinline]] Size offset(Operand operand, Size slice) const { return rest_[operand].offset(slice); }

  template <class T>
  [[nodiscard]] AnyArray<T> array(Operand operand, Size slice, const AnyArray<T>& first) const {
    AnyArray<T> array = first.moved(offset(operand, slice));
    array.columns = columns_;
    array.column_stride = step_[operand];
    return array;
  }

 private:
  int columns_ = 1;
  Size step_[operands] = {};
  Layout rest_[operands];
};

}  // namespace tally::detail
