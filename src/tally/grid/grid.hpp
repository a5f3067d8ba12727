// Grid: sums over some axes of a grid of points, with no temporary of the grid's size.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <concepts>

#include "tally/baselines/grid/team_reduce.hpp"
#include "tally/core/call.hpp"
#include "tally/core/tensor.hpp"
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
  AnyArray<T> out;  ///< its first element
  Layout of_out;
  AnyArray<const T> values = {};  ///< of a View, as are the next two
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
  if (call.values.data && overlap(call.values.data, call.of_values, call.values.element_bytes(), call.out.data,
                                  call.of_out, call.out.element_bytes())) {
    fail("tally::accumulate: the output overlaps the values");
  }
}

template <class Exec, class T>
using AddGrid = std::type_identity_t<Callback<void(const Context<Exec>&, const Grid&, const Array<T>&)>>;

template <class Op, class Exec, class T>
[[gnu::noinline]] Report call_grid(const Exec& exec, std::string_view strategy, bool exact, bool mean,
                                   const Options& options, const GridCall<T>& arguments, AddGrid<Exec, T> add) {
  const bool stored = !arguments.stored.empty();
  Axis all[max_axes];
  for (std::size_t a = 0; a < arguments.dims.size(); ++a) all[a] = {arguments.dims[a].length, static_cast<Size>(a)};
  std::copy(arguments.stored.begin(), arguments.stored.end(), all);
  const std::span axes(all, std::max(arguments.dims.size(), arguments.stored.size()));
  const unsigned kept = arguments.keep.axes | ~0U << arguments.dims.size();  // with a View's components and parts
  const Layout& layout = arguments.of_out;
  const std::size_t cap = default_cap((layout.size() + arguments.of_values.size()) * sizeof(T));

  return call("tally::accumulate", exec, strategy, options, cap, [&](Context<Exec> context) {
    // Kernels want evenly spaced outputs, and ranks must agree on their order.
    const bool staged = layout.size() > 0 && (layout.spacing() == 0 || arguments.out.converts() || mean ||
                                              (context.ranks && layout.rank > 1));
    Array<T> flat{arguments.out.plain().data, layout.size()};
    together(context.ranks, layout, [&] {
      check(arguments, axes, kept);
      if (staged) flat.data = context.template take<T>(flat.rows);
    });
    if (flat.rows == 0) return;
    const bool repacks = staged && !context.measuring();
    if (repacks && mean) fill("tally::grid::clear", exec, flat, T{0});
    if (repacks && !mean) repack(exec, arguments.out, layout, flat.data, false);
    if (arguments.out.converts() && !mean) context.rounding = Rounding::to_odd;
    if (!staged) flat.row_stride = layout.spacing();
    const Grid grid = make_grid(axes, kept, stored, staged ? layout.packed() : layout, flat.row_stride);
    add_over_ranks<Op>(context, exact, grid.points(), flat,
                       [&](const Context<Exec>& local, const Array<T>& target) { add(local, grid, target); });
    Size count = mean ? grid.points() * arguments.components / flat.rows : 1;
    if (mean && context.ranks) context.ranks->merge(&count, 1, Ranks::Merge::sum_64);
    if (repacks) repack(exec, arguments.out, layout, flat.data, true, count);
  });
}

template <class Op, class Strategy, class Terms>
struct GridKernels {
  Strategy strategy;
  const Terms& terms;

  template <class Exec, class T>
  void operator()(const Context<Exec>& context, const Grid& grid, const Array<T>& out) const {
    run_grid<Op>(strategy, context, grid, terms, out);
  }
};

template <class Op, class Exec, class Strategy, class Terms, class T>
Report accumulate_terms(const Exec& exec, Strategy strategy, bool mean, const Options& options,
                        const GridCall<T>& arguments, const Terms& terms) {
  return call_grid<Op>(exec, Strategy::name, sums_exactly<Strategy, Op, T>, mean, options, arguments,
                       GridKernels<Op, Strategy, Terms>{strategy, terms});
}

template <class Terms, class Out>
struct TermOf {
  using type = std::remove_const_t<Out>;
};
template <class... Traits, class Out>
struct TermOf<Kokkos::View<Traits...>, Out> {
  using type = typename Kokkos::View<Traits...>::non_const_value_type;
};

template <class T, class View>
AnyArray<T> first_element(const View& view) {
  using Byte = typename AnyArray<T>::template Like<std::byte>;
  return {packed(reinterpret_cast<Byte*>(view.data()), 1), storage_of<typename View::value_type, T>()};
}

}  // namespace detail

/// Combines every point of a grid into `out` by Sum, Product, Min or Max; Mean overwrites. `out` has the kept axes, in
/// order.
///
/// `terms` is a functor of the point's indices, or a View with the grid's extents. For several outputs from
/// one evaluation the functor returns a Kokkos::Array, or the View has one more axis, and `out` has that axis
/// last. Axes of extent 1 do not count when `out` is matched.
template <class Op = Sum, class Exec, std::size_t Rank, class Terms, class Out, class Strategy = Auto>
Report accumulate(const Exec& exec, const Extent (&dims)[Rank], Keep keep, const Terms& terms, const Out& out,
                  Strategy strategy = {}, const Options& options = {}) {
  using namespace detail;
  using Output = typename Out::value_type;
  using Types = CallTypes<Op, Strategy, typename TermOf<Terms, Output>::type, Output>;
  using T = Running<Output>;
  require_accessible<Exec, Out>();
  static_assert(Rank <= max_axes, "tally: a grid has at most five axes");
  if constexpr (!Types::valid) {
    return {};
  } else if constexpr (Kokkos::is_view_v<Terms>) {
    require_accessible<Exec, Terms>();
    constexpr int parts = parts_of<Output>;
    static_assert(Terms::rank() == Rank || Terms::rank() == Rank + 1,
                  "tally: the View must have the grid's axes, and at most one more for components");
    static_assert(Terms::rank() + parts - 1 <= max_axes,
                  "tally: a grid has at most five axes, or four if it is complex");
    std::array<Axis, Terms::rank() + parts - 1> axes;
    axes.back() = {parts, 1};
    for (std::size_t a = 0; a < Terms::rank(); ++a)
      axes[a] = {static_cast<Size>(terms.extent(a)), static_cast<Size>(terms.stride(a)) * parts};
    const GridCall<T> arguments{dims,
                                keep,
                                1,
                                first_element<T>(out),
                                trailing_axes(out, 0),
                                first_element<const T>(terms),
                                trailing_axes(terms, 0),
                                axes};
    using Pointer = const typename Types::V*;
    return accumulate_terms<Combining<Op>>(exec, strategy, is_mean<Op>, options, arguments,
                                           ArrayTerms<T, Pointer>{reinterpret_cast<Pointer>(terms.data())});
  } else {
    using Evaluated = FunctorTerms<Terms, T, Rank>;
    const GridCall<T> arguments{dims, keep, Evaluated::components, first_element<T>(out), trailing_axes(out, 0)};
    return accumulate_terms<Combining<Op>>(exec, strategy, is_mean<Op>, options, arguments, Evaluated{terms});
  }
}

}  // namespace tally
