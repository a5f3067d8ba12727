// The first pass of an exact scatter: the range of exponents among a source's values.
#pragma once

#include <vector>

#include "tally/core/copy.hpp"
#include "tally/core/host.hpp"
#include "tally/core/teams.hpp"
#include "tally/exact/exponent_range.hpp"
#include "tally/primitives/stream.hpp"
#include "tally/primitives/team.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

/// Only the values of an array source matter, so its two index types share one kernel.
template <UpdateSource Source>
Source values_of(const Source& source) {
  return source;
}
template <class Index, class T>
Array<const T> values_of(const ArraySource<Index, T>& source) {
  return source.values;
}

template <class T, UpdateSource Source>
KOKKOS_FORCEINLINE_FUNCTION void include_items(ExponentRange<T>& range, const Source& source, Interval items) {
  auto sink = [&](Size, int, T value) {
    range.include(value);
    ++range.terms;
  };
  source.visit(items, sink);
}

template <class T>
void include_items(ExponentRange<T>& range, const Array<const T>& values, Interval items) {
  if (values.is_contiguous()) {
    ExponentRange<T> local = range;  // stays in registers, so that the compiler can use SIMD
    for (Size i = items.begin * values.columns; i < items.end * values.columns; ++i) local.include(values.data[i]);
    range = local;
  } else {
    for (Size row = items.begin; row < items.end; ++row) {
      for (int c = 0; c < values.columns; ++c) range.include(values(row, c));
    }
  }
}

template <class T, class Values>
struct ExponentKernel {
  Values values;
  ExponentRange<T>* of_team;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    [[maybe_unused]] const Size threads = Size{team.league_size()} * team.size();
    [[maybe_unused]] const Size thread = Size{team.league_rank()} * team.size() + team.rank();
    ExponentRange<T> range;
    if constexpr (std::is_same_v<Values, Array<const T>>) {
      stream(team, values, [&](const auto& batch) {
        TALLY_UNROLL
        for (const T value : batch) range.include(value);
      });
    } else if constexpr (BatchedSource<Values>) {
      constexpr int width = 4;
      auto sink = [&](const Size(&bins)[width], const T(&terms)[width]) {
        TALLY_UNROLL
        for (int j = 0; j < width; ++j) {
          range.include(terms[j]);
          range.terms += bins[j] >= 0 ? 1 : 0;
        }
      };
      for (Size i = (thread - team.lane()) * width + team.lane(); i < values.size(); i += threads * width) {
        values.template visit_batch<width>({i, values.size()}, Team::warp_size, sink);
      }
    } else {
      for (Size i = thread; i < values.size(); i += threads) include_items(range, values, {i, i + 1});
    }
    team_reduce(team, range, [](ExponentRange<T>& a, const ExponentRange<T>& b) { a.merge(b); });
    if (team.rank() == 0) of_team[team.league_rank()] = range;
  }
};

inline constexpr int exponent_threads = 512;

template <class Exec>
int exponent_teams(const Exec& exec, Size items) {
  constexpr int per_multiprocessor = 4;  // fills it
  return static_cast<int>(std::min<Size>(
      resident_teams<Exec>(backend::limits(exec), exponent_threads, per_multiprocessor), items / exponent_threads + 1));
}

/// Leaves a range for each team. Those of an array source do not count its terms.
template <class Exec, UpdateSource Source, class T>
void launch_exponent_pass(const Exec& exec, const Source& source, int teams, ExponentRange<T>* of_team) {
  const std::size_t scratch = exponent_threads / backend::limits(exec).warp_size * sizeof(ExponentRange<T>);
  backend::launch<exponent_threads, 2>("tally::scatter::exact::exponents", exec, {teams, exponent_threads, scratch},
                                       ExponentKernel<T, decltype(values_of(source))>{values_of(source), of_team});
}

/// It fences, to hand the result back. A dry run gets the range of ordinary data.
template <class Exec, UpdateSource Source>
ExponentRange<typename Source::Value> find_exponents(Context<Exec> context, const Source& source) {
  using T = typename Source::Value;
  std::vector<ExponentRange<T>> parts;
  const auto ordinary = [&] { return ExponentRange<T>::ordinary(source.size()); };
  if constexpr (on_host<Exec>) {
    if (context.measuring()) return ordinary();
    const int threads = threads_for(context.exec, source.size());
    parts.resize(threads);
    run_tasks("tally::scatter::exact::exponents", context.exec, threads, [&](int thread) {
      ExponentRange<T> range;
      include_items(range, values_of(source), share(source.size(), thread, threads));
      parts[thread] = range;
    });
  } else {
    const Size affordable = std::max<Size>(context.available() / sizeof(ExponentRange<T>), 1);
    const int teams = static_cast<int>(std::min<Size>(exponent_teams(context.exec, source.size()), affordable));
    parts.resize(teams);
    ExponentRange<T>* of_team = context.template take<ExponentRange<T>>(teams);
    if (context.measuring()) return ordinary();
    launch_exponent_pass(context.exec, source, teams, of_team);
    copy_to_host(context.exec, parts.data(), of_team, teams);
  }
  ExponentRange<T> range;
  for (const ExponentRange<T>& part : parts) range.merge(part);
  if (is_array_source<Source>) range.terms = source.size();
  return range;
}

}  // namespace tally::detail
