// Reduce: one sum, minimum or maximum over an array.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/baselines/reduce/atomic.hpp"
#include "tally/baselines/reduce/parallel_reduce.hpp"
#include "tally/baselines/reduce/serial.hpp"
#include "tally/baselines/reduce/team_atomic.hpp"
#include "tally/baselines/reduce/team_tree.hpp"
#include "tally/core/call.hpp"
#include "tally/primitives/all_reduce.hpp"
#include "tally/reduce/auto.hpp"
#include "tally/reduce/exact.hpp"

namespace tally {
namespace detail {

template <class Exec, class Values>
Array<typename Values::const_value_type> flattened(const Values& values) {
  require_accessible<Exec, Values>();
  if constexpr (Values::rank() == 1) {
    return readable<Exec>(values);
  } else {
    if (values.size() > 0 && Layout::of(values).spacing() != 1) {
      fail("tally::reduce: this View of rank ", Values::rank(),
           " has gaps or repeats; use tally::accumulate with keep<>");
    }
    return {values.data(), static_cast<Size>(values.size())};
  }
}

/// `result` is in the instance's memory.
template <class Op, class Strategy, class Exec, class T>
void reduce_over_ranks(Strategy strategy, const Context<Exec>& context, Array<const T> values, T* result) {
  const Ranks* ranks = sums_exactly<Strategy, Op, T> ? nullptr : context.ranks;
  together(ranks, 1, [&] { run_reduce<Op>(strategy, context, values, result); });
  if (ranks) merge_ranks<Op>(context, result, 1);
}

}  // namespace detail

/// Overwrites `result` with the Sum, Min or Max of the values, or with the identity where there are none.
/// `result` is a variable, for which the call waits, or a rank-0 View in the instance's memory, for which it
/// does not.
template <class Op = Sum, class Exec, class Values, class Result, class Strategy = Auto>
Report reduce(const Exec& exec, const Values& values, Result&& result, Strategy strategy = {},
              const Options& options = {}) {
  using T = typename Values::non_const_value_type;
  using Place = std::remove_cvref_t<Result>;
  detail::require_summable<Op, T>();
  const std::size_t cap = detail::default_cap(values.size() * sizeof(T));
  return detail::call("tally::reduce", exec, Strategy::name, options, cap, [&](detail::Context<Exec> context) {
    detail::Array<const T> terms;
    T* place = nullptr;
    detail::together(context.ranks, 1, [&] {
      terms = detail::flattened<Exec>(values);
      if constexpr (Kokkos::is_view_v<Place>) {
        detail::require_accessible<Exec, Place>();
        static_assert(Place::rank() == 0 && std::is_same_v<typename Place::value_type, T>,
                      "tally: a View for the result must have rank 0 and the values' type");
        place = result.data();
        if (overlap(terms, detail::packed(place, 1))) detail::fail("tally::reduce: the result overlaps the values");
      } else {
        static_assert(std::is_same_v<Result, T&>, "tally: the result must be a variable of the values' type");
        place = context.template take<T>(1);
      }
    });
    detail::reduce_over_ranks<Op>(strategy, context, terms, place);
    if constexpr (!Kokkos::is_view_v<Place>) {
      if (!context.measuring()) detail::copy_to_host(exec, &result, place, 1);
    }
  });
}

}  // namespace tally
