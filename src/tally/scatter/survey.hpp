// The first pass of an exact scatter: the range of exponents among a source's values.
#pragma once

#include <vector>

#include "tally/core/copy.hpp"
#include "tally/core/host.hpp"
#include "tally/core/teams.hpp"
#include "tally/exact/survey.hpp"
#include "tally/primitives/stream.hpp"
#include "tally/primitives/team.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

/// Only the values of an array source matter, so its two index types share one kernel.
template <class Source>
Source surveyed(const Source& source) {
  return source;
}
template <class Index, class T>
Array<const T> surveyed(const ArraySource<Index, T>& source) {
  return source.values;
}

template <class T, class Source>
KOKKOS_FORCEINLINE_FUNCTION void survey_items(Survey<T>& survey, const Source& source, Interval items) {
  auto sink = [&](Size, int, T value) {
    survey.see(value);
    ++survey.terms;
  };
  source.visit(items, sink);
}

template <class T>
void survey_items(Survey<T>& survey, const Array<const T>& values, Interval items) {
  if (values.is_contiguous()) {
    for (Size i = items.begin * values.columns; i < items.end * values.columns; ++i) survey.see(values.data[i]);
  } else {
    for (Size row = items.begin; row < items.end; ++row) {
      for (int c = 0; c < values.columns; ++c) survey.see(values(row, c));
    }
  }
}

template <class T, class Values>
struct SurveyKernel {
  Values values;
  Survey<T>* of_team;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    [[maybe_unused]] const Size threads = Size{team.league_size()} * team.size();
    [[maybe_unused]] const Size thread = Size{team.league_rank()} * team.size() + team.rank();
    Survey<T> survey;
    if constexpr (std::is_same_v<Values, Array<const T>>) {
      stream(team, values, [&](const auto& batch) {
        TALLY_UNROLL
        for (const T value : batch) survey.see(value);
      });
    } else if constexpr (BatchedSource<Values>) {
      constexpr int width = 4;
      auto sink = [&](const Size(&bins)[width], const T(&terms)[width]) {
        TALLY_UNROLL
        for (int j = 0; j < width; ++j) {
          survey.see(terms[j]);
          survey.terms += bins[j] >= 0 ? 1 : 0;
        }
      };
      for (Size i = (thread - team.lane()) * width + team.lane(); i < values.size(); i += threads * width) {
        values.template visit_batch<width>({i, values.size()}, Team::warp_size, sink);
      }
    } else {
      for (Size i = thread; i < values.size(); i += threads) survey_items(survey, values, {i, i + 1});
    }
    team_reduce(team, survey, [](Survey<T>& a, const Survey<T>& b) { a.merge(b); });
    if (team.rank() == 0) of_team[team.league_rank()] = survey;
  }
};

/// Fences, to hand the result back.
template <class Exec, class Source>
Survey<typename Source::Value> take_survey(Context<Exec> context, const Source& source) {
  using T = typename Source::Value;
  const auto values = surveyed(source);
  std::vector<Survey<T>> parts;
  if constexpr (on_host<Exec>) {
    const int threads = threads_for(context.exec, source.size());
    parts.resize(threads);
    run_tasks("tally::scatter::exact::survey", context.exec, threads, [&](int thread) {
      Survey<T> survey;
      survey_items(survey, values, share(source.size(), thread, threads));
      parts[thread] = survey;
    });
  } else {
    constexpr int team_size = 512, per_multiprocessor = 4;
    const backend::Limits limits = backend::limits(context.exec);
    const Size affordable = std::max<Size>(context.available() / sizeof(Survey<T>), 1);
    parts.resize(std::min({Size{limits.processors} * per_multiprocessor, source.size() / team_size + 1, affordable}));
    const int teams = static_cast<int>(parts.size());
    Survey<T>* of_team = context.template take<Survey<T>>(teams);
    backend::launch<team_size, 2>("tally::scatter::exact::survey", context.exec,
                                  {teams, team_size, team_size / limits.warp_size * sizeof(Survey<T>)},
                                  SurveyKernel<T, std::remove_const_t<decltype(values)>>{values, of_team});
    copy_to_host(context.exec, parts.data(), of_team, teams);
  }
  Survey<T> survey;
  for (const Survey<T>& part : parts) survey.merge(part);
  if (is_array_source<Source>) survey.terms = source.size();
  return survey;
}

}  // namespace tally::detail
