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
#include "tally/scatter/auto.hpp"
#include "tally/scatter/exact.hpp"
#include "tally/scatter/rows.hpp"
#include "tally/segment/gather.hpp"

namespace tally {
namespace detail {

template <class Op, class Exec, class Indices, class Values, class T>
auto make_source(const Indices& indices, const Values& values, const Array<T>&) {
  return ArraySource<typename Indices::non_const_value_type, T>{index_array<Exec>(indices),
                                                                value_array<Exec, T>(values)};
}

template <class Op, class Exec, class Indices, class... Parts, class T>
auto make_source(const Indices& indices, const Gathered<Parts...>& values, const Array<T>& out) {
  return RowSource<T>{{index_array<Exec>(indices), out.rows}, rows_of<Exec, T>(values), is_sum<Op>};
}

template <class Op, class Exec, std::integral Count, class Emit, class T>
auto make_source(const Count& count, const Emit& emit, const Array<T>& out) {
  return EmitSource<Emit, T>{emit, static_cast<Size>(count), out.columns};
}

template <IndexedSource Source, class T>
void check(const Source& given, const Array<T>& out) {
  const RowSource<T> source = as_rows(given, out);
  check_count("tally::scatter", source.size(), source.rows);
  check_rows("tally::scatter", source.rows, out);
  if (overlap(source.indices, out)) fail("tally::scatter: the output overlaps the indices");
}

template <class Emit, class T>
void check(const EmitSource<Emit, T>& source, const Array<T>& out) {
  check_output("tally::scatter", out);
  if (source.size() < 0) fail("tally::scatter: the count is ", source.size(), "; it must be 0 or more");
}

template <UpdateSource Source, class T>
std::size_t input_bytes(const Source& source, const Array<T>& out) {
  if constexpr (IndexedSource<Source>) {
    return source.indices.bytes() + as_rows(source, out).rows.bytes();
  } else {
    return 0;
  }
}

/// Rows of several components, and gathered ones, go to the strategy's row kernel where it has one.
template <class Op, bool HasComponents, class Strategy, class Exec, UpdateSource Source, class T>
void dispatch(Strategy strategy, const Context<Exec>& context, const Source& source, const Array<T>& out) {
  constexpr bool gathers = std::is_same_v<Source, RowSource<T>>;
  if constexpr (gathers || (HasComponents && IndexedSource<Source>)) {
    if ((gathers || out.columns > 1) && try_row_kernel<Op>(strategy, context, as_rows(source, out), out)) return;
  }
  if constexpr (gathers && std::is_same_v<Strategy, Exact> && !rounds<Op, T>) {
    source.require_countable(Exact::name);  // which is why no row kernel ran
  } else {
    run_scatter<Op>(strategy, context, source, out);
  }
}

template <class Op, class Exec, UpdateSource Source, class T>
[[gnu::noinline]] Report call_scatter(const Exec& exec, std::string_view strategy, bool exact, const Options& options,
                                      const Source& source, const Array<T>& out, AddTo<Exec, T> add) {
  const std::size_t cap = default_cap(input_bytes(source, out) + out.bytes());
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
/// bin is out of range is dropped. `values` may also be tally::gathered.
template <class Op, class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter(const Exec& exec, const Indices& indices, const Values& values, const Out& out, Strategy strategy = {},
               const Options& options = {}) {
  using T = typename Out::value_type;
  detail::require_summable<Op, T>();
  const detail::Array<T> bins = detail::writable<Exec>(out);
  const auto source = detail::make_source<Op, Exec>(indices, values, bins);
  return detail::call_scatter<Op>(exec, Strategy::name, detail::sums_exactly<Strategy, Op, T>, options, source, bins,
                                  [&](const detail::Context<Exec>& context, const detail::Array<T>& target) {
                                    detail::dispatch<Op, Out::rank() == 2>(strategy, context, source, target);
                                  });
}

template <class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report scatter_add(const Exec& exec, const Indices& indices, const Values& values, const Out& out,
                   Strategy strategy = {}, const Options& options = {}) {
  return scatter<Sum>(exec, indices, values, out, strategy, options);
}

}  // namespace tally
