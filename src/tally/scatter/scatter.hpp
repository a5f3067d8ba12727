// Scatter: out(indices(i)) += values(i), where many updates may go to one bin.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

#include "tally/baselines/scatter/racy.hpp"
#include "tally/baselines/scatter/scatter_view.hpp"
#include "tally/baselines/scatter/serial.hpp"
#include "tally/baselines/scatter/team_scratch.hpp"
#include "tally/scatter/dispatch.hpp"
#include "tally/segment/gather.hpp"

namespace tally {
namespace detail {

template <class Op, class Exec, class Indices, class Values, class Out, class Strategy, class... Where>
Report scatter_views(const Exec& exec, const Indices& indices, const Values& values, const Out& out, Strategy strategy,
                     const Options& options, const Where&... where) {
  using Types = RowTypes<Op, Strategy, Values, Out>;
  if constexpr (Types::valid) {
    static_assert(Indices::rank() == 1 || Indices::rank() == Out::rank(),
                  "tally: indices must have rank 1, or the output's rank to give an index for each element");
    auto arguments = row_arguments<Exec>(values, out);
    arguments.indices = first_indices<Exec>(indices, arguments.out.first.rows);
    arguments.index_axes = trailing_axes(indices);
    ((arguments.where = positions_of<Exec>(where)), ...);
    constexpr ScatterForm form{Out::rank() > 1 || parts_of<typename Out::value_type> > 1 ||
                                   !std::is_same_v<typename Types::V, Running<typename Out::value_type>>,
                               is_gathered<Values>, sizeof...(Where) > 0};
    return scatter_arrays<Op, form, Stored<typename Indices::value_type>>(exec, arguments, strategy, options);
  }
  return {};
}

}  // namespace detail

/// Combines updates into what `out` holds, by Sum, Min, Max or Product. The two forms are
///
///     scatter<Op>(exec, indices, values, out)   out(indices(i), ...) takes values(i, ...)
///     scatter<Op>(exec, count, emit, out)       emit(i, sink) calls sink(bin, value) any number of times
///
/// `values` may also be tally::gathered or a constant, and `indices` may have an index for each element. With
/// components, `sink` takes one value for each. An update whose bin is out of range is dropped.
template <class Op, class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter(const Exec& exec, const Indices& indices, const Values& values, const Out& out, Strategy strategy = {},
               const Options& options = {}) {
  using O = typename Out::value_type;
  if constexpr (!std::integral<Indices>) {
    return detail::scatter_views<Op>(exec, indices, values, out, strategy, options);
  } else if constexpr (detail::CallTypes<Op, Strategy, O, O>::valid) {
    static_assert(!detail::is_mean<Op>, "tally: a mean takes an index array, not a functor");
    return detail::scatter_emitted<detail::Combining<Op>>(exec, static_cast<detail::Size>(indices), values,
                                                          detail::tensor_of<Exec, detail::Running<O>>(out), strategy,
                                                          options);
  } else {
    return {};
  }
}

template <class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter_add(const Exec& exec, const Indices& indices, const Values& values, const Out& out,
                   Strategy strategy = {}, const Options& options = {}) {
  return scatter<Sum>(exec, indices, values, out, strategy, options);
}

/// Overwrites `out` with the mean of each bin's updates, or 0 where it has none.
template <class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter_mean(const Exec& exec, const Indices& indices, const Values& values, const Out& out,
                    Strategy strategy = {}, const Options& options = {}) {
  return scatter<Mean>(exec, indices, values, out, strategy, options);
}

/// A histogram: adds one to out(indices(i)).
template <class Exec, class Indices, class Out, class Strategy = Auto>
Report scatter_count(const Exec& exec, const Indices& indices, const Out& out, Strategy strategy = {},
                     const Options& options = {}) {
  return scatter<Sum>(exec, indices, 1, out, strategy, options);
}

/// As scatter<Min> or scatter<Max>, and overwrites `where` with the first update that holds each result, or -1.
template <class Op, class Exec, class Indices, class Values, class Out, class Where, class Strategy = Auto>
Report scatter_arg(const Exec& exec, const Indices& indices, const Values& values, const Out& out, const Where& where,
                   Strategy strategy = {}, const Options& options = {}) {
  static_assert(detail::is_extreme<Op>, "tally: only Min and Max have a position");
  return detail::scatter_views<Op>(exec, indices, values, out, strategy, options, where);
}

}  // namespace tally
