// A grid as the kernels see it: its axes, and how a step along each moves through the terms and the output.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/config.hpp"
#include "tally/core/context.hpp"

namespace tally::detail {

/// Four, and one for an array's components.
inline constexpr int max_axes = 5;

struct Axis {
  Size extent = 1;
  Size step = 0;      ///< an array's stride, or the number of a functor's argument
  Size out_step = 0;  ///< 0 where the axis is summed away
};

struct Grid {
  Axis axes[max_axes];      ///< outermost first, after any that are unused
  Size component_step = 0;  ///< in the output, for a functor with several results

  [[nodiscard]] KOKKOS_FUNCTION const Axis& last() const { return axes[max_axes - 1]; }
  [[nodiscard]] Size points() const {
    Size points = 1;
    for (const Axis& axis : axes) points *= axis.extent;
    return points;
  }
};

/// A loop nest over the kept axes or the summed ones: an inner axis to loop along, and the others numbered as one.
struct Nest {
  Axis inner;
  Axis outer[max_axes - 1];  ///< innermost first
  int outer_axes = 0;
  Size outer_size = 1;

  [[gnu::noinline]] Nest(const Grid& grid, bool kept) {
    bool has_inner = false;
    for (int a = max_axes - 1; a >= 0; --a) {
      const Axis& axis = grid.axes[a];
      if ((axis.out_step != 0) != kept || (axis.extent == 1 && a < max_axes - 1)) continue;
      (has_inner ? outer[outer_axes++] : inner) = axis;
      outer_size *= has_inner ? axis.extent : 1;
      has_inner = true;
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return inner.extent * outer_size; }

  /// Moves a point to the place with this number on the outer axes, and returns how far the output moves.
  template <class Terms>
  KOKKOS_FORCEINLINE_FUNCTION Size enter(typename Terms::Point& point, Size number) const {
    Size offset = 0;
    TALLY_UNROLL
    for (int a = 0; a < max_axes - 1; ++a) {
      if (a >= outer_axes) break;
      const Size rest = a + 1 < outer_axes ? number / outer[a].extent : 0, index = number - rest * outer[a].extent;
      point = Terms::template moved<false>(point, outer[a].step, index);
      offset += index * outer[a].out_step;
      number = rest;
    }
    return offset;
  }
};

}  // namespace tally::detail
