// Scatter: out(indices(i)) += values(i), where many updates may go to one bin.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

#include "tally/scatter/atomic.hpp"
#include "tally/scatter/auto.hpp"
#include "tally/scatter/cached.hpp"
#include "tally/scatter/exact.hpp"
#include "tally/scatter/owner.hpp"
#include "tally/scatter/private_bins.hpp"
#include "tally/scatter/racy.hpp"
#include "tally/scatter/scatter_view.hpp"
#include "tally/scatter/serial.hpp"
#include "tally/scatter/team_scratch.hpp"

namespace tally {
namespace detail {

template <class Exec, class Indices>
auto index_array(const Indices& indices) {
  require_accessible<Exec, Indices>();
  using Index = typename Indices::non_const_value_type;
  static_assert(Indices::rank() == 1 && std::is_integral_v<Index> && sizeof(Index) >= 4,
                "tally: indices must be a rank-1 View of 32- or 64-bit integers");
  return readable<Exec>(indices);
}

template <class Value, class T>
void check_values(const char* label, Size updates, const Array<const Value>& values, const Array<T>& out) {
  static_assert(std::is_same_v<Value, std::remove_const_t<T>>, "tally: values and output must have the same type");
  if (values.rows != updates) fail(label, ": ", updates, " indices but ", values.rows, " values");
  if (values.columns != out.columns) {
    fail(label, ": the values have ", values.columns, " components but the output has ", out.columns);
  }
  if (overlap(values, out)) fail(label, ": the output overlaps the values");
}

template <class Exec, class Indices, class Values, class T>
auto make_source(const Indices& indices, const Values& values, const Array<T>& out) {
  const auto bins = index_array<Exec>(indices);
  check_values("tally::scatter", bins.rows, readable<Exec>(values), out);
  if (overlap(bins, out)) fail("tally::scatter: the output overlaps the indices");
  return ArraySource<typename Indices::non_const_value_type, T>{bins, readable<Exec>(values)};
}

template <class Exec, std::integral Count, class Emit, class T>
auto make_source(const Count& count, const Emit& emit, const Array<T>& out) {
  if (static_cast<Size>(count) < 0) fail("tally::scatter: the count is ", count, "; it must be 0 or more");
  return EmitSource<Emit, T>{emit, static_cast<Size>(count), out.columns};
}

template <class Source>
std::size_t input_bytes(const Source& source) {
  if constexpr (is_array_source<Source>) {
    return source.indices.bytes() + source.values.bytes();
  } else {
    return 0;
  }
}

/// Whether a call must run. An exact sum also rounds what the output held.
template <class Strategy, class Op, class T>
bool has_work(Size items, const Array<T>& out) {
  return out.size() > 0 && (items > 0 || (std::is_same_v<Strategy, Exact> && rounds<Op, T>));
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
  const auto source = detail::make_source<Exec>(indices, values, bins);
  const std::size_t cap = detail::default_cap(detail::input_bytes(source) + bins.bytes());
  return detail::call("tally::scatter", exec, Strategy::name, options, cap, [&](detail::Context<Exec> context) {
    if (detail::has_work<Strategy, Op>(source.size(), bins)) run_scatter<Op>(strategy, context, source, bins);
  });
}

template <class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter_add(const Exec& exec, const Indices& indices, const Values& values, const Out& out,
                   Strategy strategy = {}, const Options& options = {}) {
  return scatter<Sum>(exec, indices, values, out, strategy, options);
}

}  // namespace tally
