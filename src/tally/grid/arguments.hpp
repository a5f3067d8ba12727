// From the Views of a call to a Grid and a flat output.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "tally/core/any_array.hpp"
#include "tally/core/for_each.hpp"
#include "tally/grid/shape.hpp"
#include "tally/primitives/convert.hpp"

namespace tally::detail {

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
  int first = max_axes;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (stored && axis->extent == 1) continue;
    Axis* inner = stored && first < max_axes ? &grid.axes[first] : nullptr;
    if (inner && axis->step == inner->step * inner->extent && axis->out_step == inner->out_step * inner->extent) {
      inner->extent *= axis->extent;
    } else {
      grid.axes[--first] = *axis;
    }
  }
  return grid;
}

/// Copies a View's elements to a packed array, or back, and then as the means of `count` terms. `view` has a stride
/// of 1.
template <class Exec, class T>
[[gnu::noinline]] void repack(const Exec& exec, AnyArray<T> view, Layout layout, T* packed_copy, bool back,
                              Size count = 1) {
  for_each_index(
      "tally::grid::repack", exec, layout.size(), KOKKOS_LAMBDA(Size i) {
        if (back) {
          view.store(layout.offset(i), 0, mean_of(packed_copy[i], count, view.storage));
        } else {
          packed_copy[i] = view(layout.offset(i));
        }
      });
}

}  // namespace tally::detail
