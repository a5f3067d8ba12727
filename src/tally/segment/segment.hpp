// Segmented reduction: each output row takes a run of neighbouring input rows, given by offsets.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>

#include "tally/baselines/segment/serial.hpp"
#include "tally/core/call.hpp"
#include "tally/segment/gather.hpp"
#include "tally/segment/reduce_runs.hpp"

namespace tally {
namespace detail {

template <class Totals, class Exec, class T>
void reduce_segments(Context<Exec> context, const Runs& runs, const Rows<T>& rows, const Array<T>& out) {
  using Reduction = RunReduction<Totals, Exec>;
  const bool in_place = on_host<Exec> && !rows.gathers;  // a host's cache serves neighbouring rows in any layout
  const auto reduction =
      in_place ? Reduction(context, runs.positions, out.columns) : Reduction(context, runs.positions, rows.values);
  auto* memory = context.template take<std::byte>(reduction.bytes());
  if (!context.measuring()) reduction(context.exec, runs, rows, out, memory);
}

template <ReductionOp Op, class Exec, class T>
void run_segments(Auto, const Context<Exec>& context, const Runs& runs, const Rows<T>& rows, const Array<T>& out) {
  reduce_segments<PlainTotals<Op, T>>(context, runs, rows, out);
}

template <ReductionOp Op, class Exec, class T>
void run_segments(Exact, const Context<Exec>& context, const Runs& runs, const Rows<T>& rows, const Array<T>& out) {
  reduce_segments<ExactTotalsFor<Op, T>>(context, runs, rows, out);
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

template <class Exec, class T>
[[gnu::noinline]] Report call_segments(const Exec& exec, std::string_view strategy, Options options,
                                       const AnyIndices& offsets, const Rows<T>& rows, const Array<T>& out,
                                       std::type_identity_t<Callback<void(const Context<Exec>&, const Runs&)>> run) {
  const char* label = "tally::segment_reduce";
  options.ranks = nullptr;  // segments are local
  const std::size_t cap = default_cap(offsets.bytes() + rows.bytes() + out.bytes());
  return call(label, exec, strategy, options, cap, [&](const Context<Exec>& context) {
    check_rows(label, rows, out);
    if (offsets.count != out.rows + 1 && (offsets.count > 0 || out.rows > 0)) {
      fail(label, ": ", out.rows, " output rows need ", out.rows + 1, " offsets, but there are ", offsets.count);
    }
    if (overlap(offsets, out)) fail(label, ": the output overlaps the offsets");
    require_countable(strategy, std::max(rows.size(), rows.values.rows), out.rows);
    if constexpr (on_host<Exec>) {
      if (!context.measuring()) check_offsets(label, exec, offsets, rows.size());
    }
    if (out.size() > 0) run(context, Runs::of_offsets(offsets, rows.size(), out.rows));
  });
}

}  // namespace detail

/// Combines rows offsets(s) up to offsets(s + 1) into what out(s, :) holds, by Sum, Min or Max. `rows` is a View of
/// rank 1 or 2, or tally::gathered. The strategy is Auto, Exact or Serial.
///
/// Offsets must ascend and lie within the rows. A host throws where they do not. A GPU, which would have to wait to
/// find out, then gives unspecified results, but touches nothing outside the Views.
template <class Op = Sum, class Exec, class Offsets, class Values, class Out, class Strategy = Auto>
Report segment_reduce(const Exec& exec, const Offsets& offsets, const Values& rows, const Out& out,
                      Strategy strategy = {}, const Options& options = {}) {
  using T = typename Out::value_type;
  detail::require_summable<Op, T>();
  const detail::Array<T> target = detail::writable<Exec>(out);
  const detail::Rows<T> input = detail::rows_of<Exec, T>(rows);
  return detail::call_segments(exec, Strategy::name, options, {detail::index_array<Exec>(offsets), 0}, input, target,
                               [&](const detail::Context<Exec>& context, const detail::Runs& runs) {
                                 run_segments<Op>(strategy, context, runs, input, target);
                               });
}

}  // namespace tally
