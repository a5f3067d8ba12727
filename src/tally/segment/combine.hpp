// What scatters, segmented reductions and plans do around their kernels: they cut tensors into arrays, keep the totals
// of a 16-bit output in float, divide means, and find the positions of extremes.
#pragma once

#include "tally/primitives/all_reduce.hpp"
#include "tally/segment/arguments.hpp"
#include "tally/segment/holders.hpp"

namespace tally::detail {

/// The part of a call that one kernel can take.
template <class T>
struct RowSlice {
  AnyIndices indices;  ///< or offsets
  Rows<T> rows;
  AnyArray<T> out;
  Holders holders = {};
};

template <class Exec, class T, class Result = void>
using SliceCallback = std::type_identity_t<Callback<Result(const Context<Exec>&, const RowSlice<T>&)>>;

template <class Exec, class T>
[[gnu::noinline]] void for_slices(const Context<Exec>& context, const RowArguments<T>& given,
                                  SliceCallback<Exec, T> use) {
  if (given.out.size() == 0) return;
  const Tensor<std::int64_t> where = given.where.value_or(Tensor<std::int64_t>{});
  const Slices slices({given.index_axes, given.value_axes, given.out.axes, where.axes});
  for (Size number = 0; number < slices.count(); ++number) {
    RowSlice<T> slice{given.indices.moved(slices.offset(Slices::indices, number)), given.rows,
                      slices.array(Slices::out, number, given.out.first)};
    slice.rows.values = slices.array(Slices::values, number, given.rows.values);
    if (given.where) slice.holders = {slices.array(Slices::where, number, where.first).plain(), 1, true};
    use(context, slice);
  }
}

/// Puts a constant in the instance's memory, as `count` rows with strides of 0.
template <class Exec, class T>
[[gnu::noinline]] void broadcast_constant(Context<Exec>& context, RowArguments<T>& arguments, Size count) {
  if (!arguments.constant) return;
  T* const value = context.template take<T>(1);
  if (!context.measuring()) fill("tally::constant", context.exec, value, 1, *arguments.constant);
  arguments.rows.values = Array<const T>{value, count, 0};
}

/// Where the totals of an output are kept: in the output itself, or in the workspace for one of 16 bits.
template <class Exec, class T>
Array<T> room_for_totals(Context<Exec>& context, const AnyArray<T>& out) {
  Array<T> totals = out.plain();
  if (out.converts()) {
    together(context.ranks, totals,
             [&] { totals = packed(context.template take<T>(out.size()), out.rows, out.columns); });
  }
  return totals;
}

/// Combines a slice into its output, over all ranks. `add` is given an output of the running type. `add_directly` is
/// first offered one of 16 bits or with positions, and returns whether it took it.
template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] void combine_slice(Context<Exec> context, bool exact, const Runs& runs, const RowSlice<T>& slice,
                                     SliceCallback<Exec, T, bool> add_directly, SliceCallback<Exec, T> add) {
  const AnyArray<T>& out = slice.out;
  if (slice.holders.wanted) {
    if (context.ranks) fail<Unsupported>("tally: the position of an extreme is found on one rank only");
    require_countable(context.report->strategy, std::max(runs.positions, slice.rows.values.rows), out.rows);
    if (!context.measuring()) fill("tally::segment::clear", context.exec, slice.holders.where, std::int64_t{-1});
  }
  if ((out.converts() || slice.holders.wanted) && !context.ranks && add_directly(context, slice)) return;

  const Array<T> totals = room_for_totals(context, out);
  if (out.converts()) {
    convert_rows(context, out.read_only(), AnyArray<T>(totals));
    context.rounding = Rounding::to_odd;
  }
  add_over_ranks<Op>(context, exact, runs.positions, totals, [&](const Context<Exec>& local, const Array<T>& target) {
    add(local, {slice.indices, slice.rows, target});
  });
  if constexpr (is_extreme<Op>) {
    if (slice.holders.wanted) find_holders(context, runs, slice.rows, totals, slice.holders);
  }
  if (out.converts()) convert_rows(context, AnyArray<const T>(totals), out);
}

/// Overwrites the output with the sums, each rounded to the running type and then divided.
template <class Exec, class T>
[[gnu::noinline]] void average_slice(Context<Exec> context, bool exact, const Runs& runs, const RowSlice<T>& slice,
                                     const Divisors& divisors, SliceCallback<Exec, T> add) {
  const AnyArray<T>& out = slice.out;
  const Array<T> sums = room_for_totals(context, out);
  if (!context.measuring()) fill("tally::segment::clear", context.exec, sums, T{0});
  combine_slice<Sum>(
      context, exact, runs, RowSlice<T>{slice.indices, slice.rows, sums},
      [](const auto&, const auto&) { return false; }, add);
  convert_rows(context, AnyArray<const T>(sums), out, divisors);
}

}  // namespace tally::detail
