// Grid: sums over some axes of a grid of points, with no temporary of the grid's size.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <concepts>

#include "tally/baselines/grid/team_reduce.hpp"
#include "tally/core/call.hpp"
#include "tally/grid/arguments.hpp"
#include "tally/grid/as_scatter.hpp"
#include "tally/grid/auto.hpp"
#include "tally/primitives/all_reduce.hpp"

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

/// A call's arguments, without the types that only its kernels need.
template <class T>
struct GridCall {
  std::span<const Extent> dims;
  Keep keep;
  int components;
  T* out;
  Layout of_out;
  const T* values = nullptr;  ///< of a View, as are the next two
  Layout of_values = {};
  std::span<const Axis> stored = {};
};

template <class T>
void check(const GridCall<T>& call, std::span<const Axis> axes, unsigned kept) {
  const std::size_t rank = call.dims.size();
  if (call.keep.axes >> rank != 0) {
    fail("tally::accumulate: axis ", std::bit_width(call.keep.axes) - 1, " is kept, but the grid has ", rank);
  }
  for (std::size_t a = 0; a < rank; ++a) {
    if (call.dims[a].length == axes[a].extent) continue;
    fail("tally::accumulate: axis ", a, " has extent ", call.dims[a].length, " in the grid but ", axes[a].extent,
         " in the View");
  }
  check_shape(axes, kept, call.components, call.of_out);
  check_output("tally::accumulate", call.of_out);
  if (call.values && overlap(call.values, call.of_values, sizeof(T), call.out, call.of_out, sizeof(T))) {
    fail("tally::accumulate: the output overlaps the values");
  }
}

template <class Op, class Exec, class T>
[[gnu::noinline]] Report call_grid(
    const Exec& exec, std::string_view strategy, bool exact, const Options& options, const GridCall<T>& arguments,
    std::type_identity_t<Callback<void(const Context<Exec>&, const Grid&, const Array<T>&)>> add) {
  const bool stored = !arguments.stored.empty();
  Axis all[max_axes];
  for (std::size_t a = 0; a < arguments.dims.size(); ++a) all[a] = {arguments.dims[a].length, static_cast<Size>(a)};
  std::copy(arguments.stored.begin(), arguments.stored.end(), all);
  const std::span axes(all, std::max(arguments.dims.size(), arguments.stored.size()));
  const unsigned kept = arguments.keep.axes | 1U << arguments.dims.size();  // with a View's components
  const Layout& layout = arguments.of_out;
  const std::size_t cap = default_cap((layout.size() + arguments.of_values.size()) * sizeof(T));

  return call("tally::accumulate", exec, strategy, options, cap, [&](Context<Exec> context) {
    // Kernels want evenly spaced outputs, and ranks must agree on their order.
    const bool staged = layout.size() > 0 && (layout.spacing() == 0 || (context.ranks && layout.rank > 1));
    Array<T> flat{arguments.out, layout.size()};
    together(context.ranks, layout, [&] {
      check(arguments, axes, kept);
      if (staged) flat.data = context.template take<T>(flat.rows);
    });
    if (flat.rows == 0) return;
    const bool repacks = staged && !context.measuring();
    if (repacks) repack(exec, arguments.out, layout, flat.data, false);
    if (!staged) flat.row_stride = layout.spacing();
    const Grid grid = make_grid(axes, kept, stored, staged ? layout.packed() : layout, flat.row_stride);
    add_over_ranks<Op>(context, exact, grid.points(), flat,
                       [&](const Context<Exec>& local, const Array<T>& target) { add(local, grid, target); });
    if (repacks) repack(exec, arguments.out, layout, flat.data, true);
  });
}

template <class Op, class Exec, class Strategy, class Terms, class T>
Report accumulate_terms(const Exec& exec, Strategy strategy, const Options& options, const GridCall<T>& arguments,
                        const Terms& terms) {
  return call_grid<Op>(exec, Strategy::name, sums_exactly<Strategy, Op, T>, options, arguments,
                       [&](const Context<Exec>& context, const Grid& grid, const Array<T>& out) {
                         run_grid<Op>(strategy, context, grid, terms, out);
                       });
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
  static_assert(Rank <= max_axes, "tally: a grid has at most five axes");
  if constexpr (Kokkos::is_view_v<Terms>) {
    require_accessible<Exec, Terms>();
    static_assert(std::is_same_v<typename Terms::non_const_value_type, T>,
                  "tally: values and output must have the same type");
    static_assert((Terms::rank() == Rank || Terms::rank() == Rank + 1) && Terms::rank() <= max_axes,
                  "tally: the View must have the grid's axes, and at most one more for components");
    std::array<Axis, Terms::rank()> axes;
    for (std::size_t a = 0; a < axes.size(); ++a)
      axes[a] = {static_cast<Size>(terms.extent(a)), static_cast<Size>(terms.stride(a))};
    const GridCall<T> arguments{dims, keep, 1, out.data(), Layout::of(out), terms.data(), Layout::of(terms), axes};
    return accumulate_terms<Op>(exec, strategy, options, arguments, ArrayTerms<T>{terms.data()});
  } else {
    using Evaluated = FunctorTerms<Terms, T, Rank>;
    const GridCall<T> arguments{dims, keep, Evaluated::components, out.data(), Layout::of(out)};
    return accumulate_terms<Op>(exec, strategy, options, arguments, Evaluated{terms});
  }
}

}  // namespace tally
