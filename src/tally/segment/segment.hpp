// Segmented reduction: each output row takes a run of neighbouring input rows, given by offsets.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>

#include "tally/baselines/segment/serial.hpp"
#include "tally/core/call.hpp"
#include "tally/primitives/bad_indices.hpp"
#include "tally/segment/combine.hpp"
#include "tally/segment/gather.hpp"
#include "tally/segment/reduce_runs.hpp"

namespace tally {
namespace detail {

template <class Totals, class Exec, class T>
[[gnu::noinline]] void reduce_segments(Context<Exec> context, const Runs& runs, const Rows<T>& rows,
                                       const AnyArray<T>& out, const Array<std::int64_t>& where = {}) {
  using Reduction = RunReduction<Totals, Exec>;
  const bool in_place = on_host<Exec> && !rows.gathers;  // a host's cache serves neighbouring rows in any layout
  const auto reduction =
      in_place ? Reduction(context, runs.positions, out.columns) : Reduction(context, runs.positions, rows.values, out);
  auto* memory = context.template take<std::byte>(reduction.bytes());
  if (!context.measuring()) reduction(context.exec, runs, rows, out, memory, where);
}

template <ReductionOp Op, class Exec, class T>
void run_segments(Auto, const Context<Exec>& context, const Runs& runs, const Rows<T>& rows,
                  const std::type_identity_t<AnyArray<T>>& out) {
  reduce_segments<PlainTotals<Op, T>>(context, runs, rows, out);
}

template <ReductionOp Op, class Exec, class T>
void run_segments(Exact, const Context<Exec>& context, const Runs& runs, const Rows<T>& rows,
                  const std::type_identity_t<AnyArray<T>>& out) {
  reduce_segments<ExactTotalsFor<Op, T>>(context, runs, rows, out);
}

template <class T>
Runs runs_of(const RowSlice<T>& slice) {
  return Runs::of_offsets(slice.indices, slice.rows.size(), slice.out.rows);
}

/// Only a host can do this without waiting for a device.
template <class Exec>
[[gnu::noinline]] void check_offsets(const char* label, const Exec& exec, const AnyIndices& offsets, Size rows) {
  const auto first_bad = [&](Interval part) {
    Size i = part.begin;
    for (Size least = i > 0 && i < part.end ? offsets.unchecked(i - 1) : 0; i < part.end; ++i) {
      const Size offset = offsets.unchecked(i);
      if (offset < least || offset > rows) return i;
      least = offset;
    }
    return offsets.count;
  };
  const int threads = threads_for(exec, offsets.count);
  std::atomic<bool> bad = false;
  run_tasks("tally::segment::check", exec, threads, [&](int thread) {
    if (first_bad(share(offsets.count, thread, threads)) < offsets.count) bad = true;
  });
  if (!bad) return;
  const Size i = first_bad({0, offsets.count});
  fail(label, ": offsets(", i, ") is ", offsets.unchecked(i), "; offsets must ascend, from 0 to at most the ", rows,
       " rows");
}

template <class Op, class Exec, class T>
[[gnu::noinline]] Report call_segments(const Exec& exec, std::string_view strategy, Options options,
                                       RowArguments<T> given, SliceCallback<Exec, T, bool> add_directly,
                                       SliceCallback<Exec, T> add) {
  const char* label = "tally::segment_reduce";
  options.ranks = nullptr;  // segments are local
  return call(label, exec, strategy, options, given.cap(), [&](Context<Exec> context) {
    const AnyIndices& offsets = given.indices;
    const Size segments = given.out.first.rows, rows = given.rows.size();
    check_rows(label, given, "offsets");
    if (offsets.count != segments + 1 && (offsets.count > 0 || segments > 0)) {
      fail(label, ": ", segments, " output rows need ", segments + 1, " offsets, but there are ", offsets.count);
    }
    require_countable(strategy, std::max(rows, given.rows.values.rows), segments);
    if constexpr (on_host<Exec>) {
      if (!context.measuring()) check_offsets(label, exec, offsets, rows);
    }
    mind_bad_indices(label, "sources", context, options, given.rows.sources);
    broadcast_constant(context, given, rows);
    for_slices(context, given, [&](const Context<Exec>& local, const RowSlice<T>& slice) {
      if constexpr (is_mean<Op>) {
        if (!add_directly(local, slice)) average_slice(local, false, runs_of(slice), slice, {.offsets = offsets}, add);
      } else {
        combine_slice<Op>(local, false, runs_of(slice), slice, add_directly, add);
      }
    });
  });
}

template <class Op, bool Positions, class Exec, class T, class Strategy>
Report segment_arrays(const Exec& exec, const RowArguments<T>& arguments, Strategy strategy, const Options& options) {
  const auto add_directly = [&]([[maybe_unused]] const Context<Exec>& context,
                                [[maybe_unused]] const RowSlice<T>& slice) {
    constexpr bool fused = Positions || is_mean<Op>;
    if constexpr (std::is_same_v<Strategy, Serial> || (fused && on_host<Exec>) ||
                  (is_mean<Op> && std::is_same_v<Strategy, Exact>)) {
      return false;
    } else if constexpr (fused) {
      if (slice.rows.gathers) return false;
      using Totals = std::conditional_t<Positions, HolderTotals<Op, T>, MeanTotals<T>>;
      reduce_segments<Totals>(context, runs_of(slice), slice.rows, slice.out, slice.holders.where);
      return true;
    } else {
      run_segments<Combining<Op>>(strategy, context, runs_of(slice), slice.rows, slice.out);
      return true;
    }
  };
  return call_segments<Op>(exec, Strategy::name, options, arguments, add_directly,
                           [&](const Context<Exec>& context, const RowSlice<T>& slice) {
                             run_segments<Combining<Op>>(strategy, context, runs_of(slice), slice.rows,
                                                         slice.out.plain());
                           });
}

template <class Op, class Exec, class Offsets, class Values, class Out, class Strategy, class... Where>
Report segment_views(const Exec& exec, const Offsets& offsets, const Values& rows, const Out& out, Strategy strategy,
                     const Options& options, const Where&... where) {
  static_assert(!std::is_arithmetic_v<Values>, "tally: a segmented reduction takes a View or tally::gathered");
  if constexpr (RowTypes<Op, Strategy, Values, Out>::valid) {
    auto arguments = row_arguments<Exec>(rows, out);
    arguments.indices = {index_array<Exec>(offsets), 0};
    ((arguments.where = positions_of<Exec>(where)), ...);
    return segment_arrays<Op, (sizeof...(Where) > 0)>(exec, arguments, strategy, options);
  }
  return {};
}

}  // namespace detail

/// Combines rows offsets(s) up to offsets(s + 1) into what out(s, :) holds, by Sum, Min, Max or Product; Mean
/// overwrites. `rows` is a View or tally::gathered. The strategy is Auto, Exact or Serial.
///
/// Offsets must ascend and lie within the rows. A host throws where they do not. A GPU, which would have to wait to
/// find out, then gives unspecified results, but touches nothing outside the Views.
template <class Op = Sum, class Exec, class Offsets, class Values, class Out, class Strategy = Auto>
Report segment_reduce(const Exec& exec, const Offsets& offsets, const Values& rows, const Out& out,
                      Strategy strategy = {}, const Options& options = {}) {
  return detail::segment_views<Op>(exec, offsets, rows, out, strategy, options);
}

/// As segment_reduce<Min> or <Max>, and overwrites `where` with the first row that holds each result, or -1.
template <class Op, class Exec, class Offsets, class Values, class Out, class Where, class Strategy = Auto>
Report segment_arg(const Exec& exec, const Offsets& offsets, const Values& rows, const Out& out, const Where& where,
                   Strategy strategy = {}, const Options& options = {}) {
  static_assert(detail::is_extreme<Op>, "tally: only Min and Max have a position");
  return detail::segment_views<Op>(exec, offsets, rows, out, strategy, options, where);
}

}  // namespace tally
