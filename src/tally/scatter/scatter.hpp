// Scatter: out(indices(i)) += values(i), where many updates may go to one bin.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

#include "tally/baselines/scatter/racy.hpp"
#include "tally/baselines/scatter/scatter_view.hpp"
#include "tally/baselines/scatter/serial.hpp"
#include "tally/baselines/scatter/team_scratch.hpp"
#include "tally/core/call.hpp"
#include "tally/scatter/arguments.hpp"
#include "tally/scatter/auto.hpp"
#include "tally/scatter/exact.hpp"

namespace tally {
namespace detail {

template <class Exec, class T, class Indices, class Values>
auto make_source(const Indices& indices, const Values& values, int /*components*/) {
  return ArraySource<typename Indices::non_const_value_type, T>{index_array<Exec>(indices),
                                                                value_array<Exec, T>(values)};
}

template <class Exec, class T, std::integral Count, class Emit>
auto make_source(const Count& count, const Emit& emit, int components) {
  return EmitSource<Emit, T>{emit, static_cast<Size>(count), components};
}

template <class Index, class T>
void check(const ArraySource<Index, T>& source, const Array<T>& out) {
  check_values("tally::scatter", source.size(), source.values, out);
  if (overlap(source.indices, out)) fail("tally::scatter: the output overlaps the indices");
}

template <class Emit, class T>
void check(const EmitSource<Emit, T>& source, const Array<T>& out) {
  check_output("tally::scatter", out);
  if (source.size() < 0) fail("tally::scatter: the count is ", source.size(), "; it must be 0 or more");
}

template <UpdateSource Source>
std::size_t input_bytes(const Source& source) {
  if constexpr (is_array_source<Source>) {
    return source.indices.bytes() + source.values.bytes();
  } else {
    return 0;
  }
}

template <class Op, class Exec, UpdateSource Source, class T>
[[gnu::noinline]] Report call_scatter(const Exec& exec, std::string_view strategy, bool exact, const Options& options,
                                      const Source& source, const Array<T>& out, AddTo<Exec, T> add) {
  const std::size_t cap = default_cap(input_bytes(source) + out.bytes());
  return call("tally::scatter", exec, strategy, options, cap, [&](const Context<Exec>& context) {
    together(context.ranks, out, [&] { check(source, out); });
    add_over_ranks<Op>(context, exact, source.size(), out, add);
  });
}

}  // namespace detail

/// Combines updates into what `out` holds, by Sum, Min or Max. The two forms are
///
///     scatter<Op>(exec, indices, values, out)   out(indices(i)) takes values(i)
///     scatter<Op>(exec, count, emit, out)       emit(i, sink) calls sink(bin, value) any number of times
///
/// With components, `values` and `out` have rank 2, and `sink` takes one value for each. An update whose
/// bin is out of range is dropped.
template <class Op, class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter(const Exec& exec, const Indices& indices, const Values& values, const Out& out, Strategy strategy = {},
               const Options& options = {}) {
  using T = typename Out::value_type;
  detail::require_summable<Op, T>();
  const detail::Array<T> bins = detail::writable<Exec>(out);
  const auto source = detail::make_source<Exec, T>(indices, values, bins.columns);
  return detail::call_scatter<Op>(exec, Strategy::name, detail::sums_exactly<Strategy, Op, T>, options, source, bins,
                                  [&](const detail::Context<Exec>& context, const detail::Array<T>& target) {
                                    run_scatter<Op>(strategy, context, source, target);
                                  });
}

template <class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter_add(const Exec& exec, const Indices& indices, const Values& values, const Out& out,
                   Strategy strategy = {}, const Options& options = {}) {
  return scatter<Sum>(exec, indices, values, out, strategy, options);
}

}  // namespace tally
