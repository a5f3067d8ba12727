// Reduce: one sum, product, mean, minimum or maximum over an array.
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
#include "tally/segment/holders.hpp"

namespace tally {
namespace detail {

/// A variable, for which a call waits, or a rank-0 View.
template <class T>
struct Place {
  AnyArray<T> parts = {};  ///< one row
  bool is_variable = false;
};

template <class T>
struct ReduceArguments {
  AnyArray<const T> values;  ///< a column for each part
  bool has_gaps = false;     ///< in a View of higher rank
  Place<T> result = {};
  Place<std::int64_t> where = {};
};

template <class Result>
struct PlaceValue {
  using type = Result;
};
template <class... Traits>
struct PlaceValue<Kokkos::View<Traits...>> {
  using type = typename Kokkos::View<Traits...>::value_type;
};
template <class Result>
using PlaceValueOf =
    std::conditional_t<Kokkos::is_view_v<std::remove_cvref_t<Result>>,
                       typename PlaceValue<std::remove_cvref_t<Result>>::type, std::remove_reference_t<Result>>;

template <class Exec, class T, class Result>
Place<T> place_of(Result&& result) {
  using V = PlaceValueOf<Result>;
  constexpr bool is_view = Kokkos::is_view_v<std::remove_cvref_t<Result>>;
  void* data = nullptr;
  if constexpr (is_view) {
    require_accessible<Exec, std::remove_cvref_t<Result>>();
    static_assert(std::remove_cvref_t<Result>::rank() == 0, "tally: a View for the result must have rank 0");
    data = result.data();
  } else {
    static_assert(std::is_lvalue_reference_v<Result>, "tally: the result must be a variable");
    data = &result;
  }
  return {{packed(static_cast<std::byte*>(data), 1, parts_of<V>), storage_of<V, T>()}, !is_view};
}

template <class Exec, class T, class Values>
ReduceArguments<T> reduce_arguments(const Values& values) {
  require_accessible<Exec, Values>();
  using V = typename Values::value_type;
  const Size size = values.size(), spacing = Layout::of(values).spacing();
  Size stride = 1;
  if constexpr (Values::rank() == 1) stride = size > 1 ? values.stride(0) : 1;
  const Array<const std::byte> terms{reinterpret_cast<const std::byte*>(values.data()), size, stride * parts_of<V>,
                                     parts_of<V>};
  return {{terms, storage_of<V, T>()}, Values::rank() != 1 && size > 0 && spacing != 1};
}

/// Writes the totals, which are in the instance's memory, to their place.
template <class Exec, class T>
void hand_back(const Context<Exec>& context, const T* totals, const Place<T>& place, Size count = 1) {
  const AnyArray<T>& to = place.parts;
  if (!place.is_variable) {
    if (count > 1 || totals != to.plain().data) convert_rows(context, packed(totals, 1, to.columns), to, {count});
  } else if (!context.measuring()) {
    T on_host[2];
    copy_to_host(context.exec, on_host, totals, to.columns);
    for (int part = 0; part < to.columns; ++part) to.store(0, part, mean_of(on_host[part], count, to.storage));
  }
}

/// add(context, values, total) reduces one column of the values over all ranks.
template <class Exec, class T>
[[gnu::noinline]] Report call_reduce(
    const Exec& exec, std::string_view strategy, bool mean, const Options& options, const ReduceArguments<T>& given,
    std::type_identity_t<Callback<void(const Context<Exec>&, const AnyArray<const T>&, T*)>> add,
    void (*find)(Context<Exec>, const ReduceArguments<T>&, T*) = nullptr) {
  const char* label = "tally::reduce";
  const AnyArray<T>& result = given.result.parts;
  return call(label, exec, strategy, options, default_cap(given.values.size() * sizeof(T)), [&](Context<Exec> context) {
    T* totals = result.plain().data;
    together(context.ranks, 1, [&] {
      if (given.has_gaps)
        fail(label, ": this View of higher rank has gaps or repeats; use tally::accumulate with keep<>");
      if (!given.result.is_variable && overlap(given.values, result)) fail(label, ": the result overlaps the values");
      if (find && context.ranks) fail<Unsupported>("tally: the position of an extreme is found on one rank only");
      if (find) require_countable(strategy, given.values.rows, 1);
      if (given.result.is_variable || result.converts()) totals = context.template take<T>(result.columns);
    });
    if (result.converts() && !mean) context.rounding = Rounding::to_odd;
    for (int part = 0; part < result.columns; ++part)
      add(context, slab_of(given.values, {part, part + 1}), totals + part);
    Size count = mean ? given.values.rows : 1;
    if (mean && context.ranks) context.ranks->merge(&count, 1, Ranks::Merge::sum_64);
    if (find) find(context, given, totals);
    hand_back(context, totals, given.result, count);
  });
}

template <class Exec, class T>
void find_holder(Context<Exec> context, const ReduceArguments<T>& given, T* extreme) {
  auto* const where = context.template take<std::int64_t>(1);
  if (!context.measuring()) fill("tally::reduce::clear", context.exec, where, 1, std::int64_t{-1});
  find_holders(context, Runs{given.values.rows, 1}, Rows<T>{given.values}, packed(extreme, 1), {packed(where, 1)});
  hand_back(context, where, given.where);
}

/// With `Converts`, the tuned kernels read the values in their own type, and the others a widened copy.
template <ReductionOp Op, bool Converts, class Strategy, class Exec, class T>
struct ReduceKernels {
  Strategy strategy;

  void operator()(Context<Exec> context, const AnyArray<const T>& values, T* total) const {
    const Ranks* ranks = sums_exactly<Strategy, Op, T> ? nullptr : context.ranks;
    together(ranks, 1, [&] {
      if constexpr (!Converts) {
        run_reduce<Op>(strategy, context, values.plain(), total);
      } else if constexpr (std::is_same_v<Strategy, Auto> || std::is_same_v<Strategy, Exact>) {
        run_reduce<Op>(strategy, context, values, total);
      } else {
        const Array<const T> copy = widened(context, values);
        run_reduce<Op>(strategy, context, copy, total);
      }
    });
    if (ranks) merge_ranks<Op>(context, total, 1);
  }
};

template <class Op, class Exec, class Values, class Result, class Strategy, class... Where>
Report reduce_view(const Exec& exec, const Values& values, Result&& result, Strategy strategy, const Options& options,
                   Where&&... where) {
  using Types = CallTypes<Op, Strategy, typename Values::non_const_value_type, PlaceValueOf<Result>>;
  if constexpr (Types::valid) {
    using T = Running<PlaceValueOf<Result>>;
    ReduceArguments<T> arguments = reduce_arguments<Exec, T>(values);
    arguments.result = place_of<Exec, T>(std::forward<Result>(result));
    ((arguments.where = place_of<Exec, std::int64_t>(std::forward<Where>(where))), ...);
    const ReduceKernels<Combining<Op>, !std::is_same_v<typename Types::V, T>, Strategy, Exec, T> add{strategy};
    if constexpr (sizeof...(Where) > 0) {
      return call_reduce(exec, Strategy::name, false, options, arguments, add, find_holder<Exec, T>);
    } else {
      return call_reduce(exec, Strategy::name, is_mean<Op>, options, arguments, add);
    }
  }
  return {};
}

}  // namespace detail

/// Overwrites `result` with the Sum, Product, Mean, Min or Max of the values, or with the identity where there are
/// none. `result` is a variable, for which the call waits, or a rank-0 View in the instance's memory, for which it does
/// not.
template <class Op = Sum, class Exec, class Values, class Result, class Strategy = Auto>
Report reduce(const Exec& exec, const Values& values, Result&& result, Strategy strategy = {},
              const Options& options = {}) {
  return detail::reduce_view<Op>(exec, values, std::forward<Result>(result), strategy, options);
}

/// As reduce<Min> or reduce<Max>, and overwrites `where` with the first position that holds the result, or -1.
template <class Op, class Exec, class Values, class Result, class Where, class Strategy = Auto>
Report reduce_arg(const Exec& exec, const Values& values, Result&& result, Where&& where, Strategy strategy = {},
                  const Options& options = {}) {
  static_assert(detail::is_extreme<Op>, "tally: only Min and Max have a position");
  static_assert(Values::rank() == 1, "tally: a position is found in a View of rank 1");
  static_assert(std::is_same_v<detail::PlaceValueOf<Where>, std::int64_t>, "tally: a position is a std::int64_t");
  return detail::reduce_view<Op>(exec, values, std::forward<Result>(result), strategy, options,
                                 std::forward<Where>(where));
}

}  // namespace tally
