// Grid: sums over some axes of a grid of points, with no temporary of the grid's size.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <concepts>

#include "tally/core/ranks.hpp"
#include "tally/grid/as_scatter.hpp"
#include "tally/grid/auto.hpp"
#include "tally/grid/layout.hpp"
#include "tally/grid/team_reduce.hpp"

namespace tally {

/// The axes that remain: bit a stands for axis a.
struct Keep {
  unsigned axes = 0;
};

template <int... Axes>
inline constexpr Keep keep{((1U << Axes) | ... | 0U)};

/// The length of an axis, from any integer.
struct Extent {
  detail::Size length;
  constexpr Extent(std::integral auto count) : length(static_cast<detail::Size>(count)) {}
};

namespace detail {

template <class Op, class Strategy, class Exec, class Terms, class T>
void accumulate_terms(Strategy strategy, Context<Exec> context, std::span<Axis> axes, unsigned kept,
                      const Terms& terms, T* out, const Layout& layout) {
  if (layout.size() == 0) return;
  // Kernels want evenly spaced outputs, and ranks must agree on their order.
  const bool staged = layout.spacing() == 0 || (context.ranks && layout.rank > 1);
  Array<T> flat{out, layout.size(), staged ? 1 : layout.spacing()};
  together(context.ranks, flat.rows, [&] {
    if (staged) flat.data = context.template take<T>(flat.rows);
  });
  if (staged) repack(context.exec, out, layout, flat.data, false);
  const Grid grid = make_grid(axes, kept, Terms::stored, staged ? layout.packed() : layout, flat.row_stride);
  add_over_ranks<Op, Strategy>(context, grid.points(), flat, [&](Context<Exec> local, Array<T> target) {
    run_grid<Op>(strategy, local, grid, terms, target);
  });
  if (staged) repack(context.exec, out, layout, flat.data, true);
}

}  // namespace detail

/// Combines every point of a grid into `out` by Sum, Min or Max; `out` has the kept axes, in order.
///
/// `terms` is a functor of the point's indices, or a View with the grid's extents. For several outputs from
/// one evaluation the functor returns a Kokkos::Array, or the View has one more axis, and `out` has that axis
/// last. Axes of extent 1 do not count when `out` is matched.
template <class Op = Sum, class Exec, std::size_t Rank, class Terms, class Out, class Strategy = Auto>
Report accumulate(const Exec& exec, const Extent (&dims)[Rank], Keep keep, const Terms& terms, const Out& out,
                  Strategy strategy = {}, const Options& options = {}) {
  using namespace detail;
  using T = typename Out::value_type;
  require_accessible<Exec, Out>();
  require_summable<Op, T>();
  static_assert(Rank <= most_axes, "tally: a grid has at most five axes");
  std::size_t bytes = out.size() * sizeof(T);
  if constexpr (Kokkos::is_view_v<Terms>) bytes += terms.size() * sizeof(T);

  return call("tally::accumulate", exec, Strategy::name, options, default_cap(bytes), [&](Context<Exec> context) {
    const Layout layout = Layout::of(out);
    const auto check = [&](std::span<const Axis> axes, unsigned kept, int components) {
      if (keep.axes >> Rank != 0) fail("tally::accumulate: axis ", std::bit_width(keep.axes) - 1, " is kept, but the grid has ", Rank);
      check_shape(axes, kept, components, layout);
    };
    if constexpr (Kokkos::is_view_v<Terms>) {
      require_accessible<Exec, Terms>();
      static_assert(std::is_same_v<typename Terms::non_const_value_type, T>, "tally: values and output must have the same type");
      static_assert((Terms::rank() == Rank || Terms::rank() == Rank + 1) && Terms::rank() <= most_axes,
                    "tally: the View must have the grid's axes, and at most one more for components");
      std::array<Axis, Terms::rank()> axes;
      for (std::size_t a = 0; a < axes.size(); ++a) axes[a] = {static_cast<Size>(terms.extent(a)), static_cast<Size>(terms.stride(a))};
      const unsigned kept = keep.axes | 1U << Rank;
      together(context.ranks, layout.size(), [&] {
        for (std::size_t a = 0; a < Rank; ++a) {
          if (dims[a].length == axes[a].extent) continue;
          fail("tally::accumulate: axis ", a, " has extent ", dims[a].length, " in the grid but ", axes[a].extent, " in the View");
        }
        check(axes, kept, 1);
        if (overlap<T>(terms.data(), Layout::of(terms), out.data(), layout)) fail("tally::accumulate: the output overlaps the values");
      });
      accumulate_terms<Op>(strategy, context, axes, kept, ArrayTerms<T>{terms.data()}, out.data(), layout);
    } else {
      using Evaluated = FunctorTerms<Terms, T, Rank>;
      std::array<Axis, Rank> axes;
      for (std::size_t a = 0; a < Rank; ++a) axes[a] = {dims[a].length, static_cast<Size>(a)};
      together(context.ranks, layout.size(), [&] { check(axes, keep.axes, Evaluated::components); });
      accumulate_terms<Op>(strategy, context, axes, keep.axes, Evaluated{terms}, out.data(), layout);
    }
  });
}

}  // namespace tally
