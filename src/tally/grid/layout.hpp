// From the Views of a call to a Grid and a flat output.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "tally/core/array.hpp"
#include "tally/grid/shape.hpp"

namespace tally::detail {

/// A View's extents and strides, without the axes of extent 1.
struct Layout {
  static constexpr int most = 8;
  int rank = 0;
  Size extent[most] = {}, stride[most] = {};

  void append(Size length, Size step = 0) {
    if (length == 1) return;
    extent[rank] = length;
    stride[rank++] = step;
  }

  template <class View>
  [[gnu::noinline]] static Layout of(const View& view) {
    Layout layout;
    for (int a = 0; a < static_cast<int>(View::rank()); ++a) layout.append(view.extent(a), view.stride(a));
    return layout;
  }

  [[nodiscard]] Size size() const {
    Size size = 1;
    for (int a = 0; a < rank; ++a) size *= extent[a];
    return size;
  }

  /// Of the element with this number in C order.
  [[nodiscard]] KOKKOS_FUNCTION Size offset(Size number) const {
    Size offset = 0;
    for (int a = rank - 1; a >= 0; number /= extent[a--]) offset += number % extent[a] * stride[a];
    return offset;
  }

  /// The same axes in C order, without gaps.
  [[nodiscard]] Layout packed() const {
    Layout layout = *this;
    Size step = 1;
    for (int a = rank - 1; a >= 0; step *= extent[a--]) layout.stride[a] = step;
    return layout;
  }

  /// The distance from each element to the next in memory, or 0 where that varies.
  [[nodiscard]] Size spacing() const {
    const Size least = rank > 0 ? *std::min_element(stride, stride + rank) : 1;
    return offset(size() - 1) == (size() - 1) * least ? least : 0;
  }

  [[nodiscard]] bool holds(Size offset) const {
    for (Size above = offset + 1; offset > 0;) {
      int widest = -1;
      for (int a = 0; a < rank; ++a) {
        if (stride[a] < above && (widest < 0 || stride[a] > stride[widest])) widest = a;
      }
      if (widest < 0 || stride[widest] == 0) return false;
      above = stride[widest];
      offset -= std::min(offset / above, extent[widest] - 1) * above;
    }
    return offset == 0;
  }

  [[nodiscard]] std::string text() const {
    std::string text = rank == 0 ? "1" : "";
    for (int a = 0; a < rank; ++a) text.append(a > 0 ? " x " : "").append(std::to_string(extent[a]));
    return text;
  }
};

/// Whether two Views share an element. Two slices of one View may be interleaved and share none.
template <class T>
bool overlap(const T* values, const Layout& of_values, const T* out, const Layout& of_out) {
  if (of_values.size() == 0 || of_out.size() == 0) return false;
  const Size distance =
      (reinterpret_cast<std::intptr_t>(out) - reinterpret_cast<std::intptr_t>(values)) / Size{sizeof(T)};
  if (distance > of_values.offset(of_values.size() - 1) || -distance > of_out.offset(of_out.size() - 1)) return false;
  for (Size i = 0; i < of_out.size(); ++i) {
    if (of_values.holds(distance + of_out.offset(i))) return true;
  }
  return false;
}

/// Throws unless the output's extents, leaving out those of 1, are those of the kept axes and the components.
[[gnu::noinline]] inline void check_shape(std::span<const Axis> axes, unsigned kept, int components,
                                          const Layout& out) {
  Layout wanted;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a].extent < 0)
      fail("tally::accumulate: axis ", a, " has extent ", axes[a].extent, "; it must be 0 or more");
    if ((kept >> a & 1) != 0) wanted.append(axes[a].extent);
  }
  wanted.append(components);
  if (wanted.text() != out.text()) {
    fail("tally::accumulate: the output is ", out.text(), ", but the kept axes and components make ", wanted.text());
  }
}

/// `axes` have their extents and steps. An array's are put in the order of memory, and joined where they can be.
[[gnu::noinline]] inline Grid make_grid(std::span<Axis> axes, unsigned kept, bool stored, const Layout& out,
                                        Size spacing) {
  int next = 0;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if ((kept >> a & 1) != 0 && axes[a].extent != 1) axes[a].out_step = out.stride[next++] / spacing;
  }
  Grid grid;
  if (next < out.rank) grid.component_step = out.stride[next] / spacing;
  for (std::size_t a = 1; stored && a < axes.size(); ++a) {
    for (std::size_t b = a; b > 0 && axes[b - 1].step < axes[b].step; --b) std::swap(axes[b - 1], axes[b]);
  }
  int first = most_axes;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (stored && axis->extent == 1) continue;
    Axis* inner = stored && first < most_axes ? &grid.axes[first] : nullptr;
    if (inner && axis->step == inner->step * inner->extent && axis->out_step == inner->out_step * inner->extent) {
      inner->extent *= axis->extent;
    } else {
      grid.axes[--first] = *axis;
    }
  }
  return grid;
}

/// Copies a View's elements to a packed array, or back.
template <class Exec, class T>
[[gnu::noinline]] void repack(const Exec& exec, T* view, Layout layout, T* packed_copy, bool back) {
  Kokkos::parallel_for(
      "tally::grid::repack", Range<Exec>(exec, 0, layout.size()), KOKKOS_LAMBDA(Size i) {
        T& element = view[layout.offset(i)];
        (back ? element : packed_copy[i]) = back ? packed_copy[i] : element;
      });
}

}  // namespace tally::detail
