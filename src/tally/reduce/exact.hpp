// exact: the true sum rounded once, in one pass.
//
// A GPU thread adds into two doubles and checks that nothing was rounded away (exact/expansion.hpp). A term
// that they cannot hold goes to integer accumulators in team scratch, as their contents do at the end. A host
// thread cuts each block of terms into integer digits with SIMD (exact/digits.hpp). Extra memory: one
// Accumulator for each team.
#pragma once

#include <numeric>
#include <vector>

#include "tally/exact/digits.hpp"
#include "tally/primitives/all_reduce.hpp"
#include "tally/reduce/auto.hpp"

namespace tally::detail {

template <class T>
struct ExactStreamKernel {
  static constexpr int words = Accumulator<T>::word_count;
  static constexpr int copies = 32;  // of each word, so that the lanes of a warp do not queue for it
  static constexpr std::size_t scratch = sizeof(std::int64_t) * words * copies;
  Array<const T> values;
  std::int64_t* of_team;

  template <class Team>
  TALLY_COLD KOKKOS_FUNCTION static void spill(const Team team, double term) {
    std::int64_t* mine = team.template scratch<std::int64_t>() + team.rank() % copies;
    Accumulator<T>::spread(term, [&](int word, std::int64_t amount) {
      if (amount != 0) team.add(mine + word * copies, amount);
    });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    auto* shared = team.template scratch<std::int64_t>();
    for (int i = team.rank(); i < words * copies; i += team.size()) shared[i] = 0;
    team.barrier();

    Expansion sum;
    stream(team, values, [&](const auto& batch) {
      if (sum.try_add_all(batch)) return;
      TALLY_UNROLL
      for (const T term : batch) spill(team, term);
      spill(team, sum.high);  // start afresh: it may have been these that left no room
      spill(team, sum.low);
      sum = {};
    });
    spill(team, sum.high);
    spill(team, sum.low);
    team.barrier();

    for (int word = team.rank(); word < words; word += team.size()) {
      std::int64_t total = 0;
      for (int c = 0; c < copies; ++c) total += shared[word * copies + (c + word) % copies];
      of_team[team.league_rank() * words + word] = total;
    }
  }
};

/// One team adds the others' words. It stores the rounded sum, or else the sum itself.
template <class T>
struct ExactMergeKernel {
  static constexpr int words = Accumulator<T>::word_count;
  static constexpr std::size_t scratch = sizeof(std::int64_t) * words;
  const std::int64_t* of_team;
  int teams;
  T* result;
  Accumulator<T>* unrounded;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    auto* shared = team.template scratch<std::int64_t>();
    for (int i = team.rank(); i < words; i += team.size()) shared[i] = 0;
    team.barrier();
    const int groups = Kokkos::max(team.size() / words, 1);
    for (int task = team.rank(); task < groups * words; task += team.size()) {
      const int word = task % words;
      const bool carries = word + 1 < Accumulator<T>::digits;  // a team's word may be nearly full
      std::int64_t low = 0, high = 0;
      for (int other = task / words; other < teams; other += groups) {
        const std::int64_t amount = of_team[other * words + word];
        low += carries ? amount & 0xffffffff : amount;
        high += amount >> Accumulator<T>::digit_bits;
      }
      team.add(shared + word, low);
      if (carries) team.add(shared + word + 1, high);
    }
    team.barrier();
    if (team.rank() > 0) return;
    Accumulator<T> sum;
    for (int i = 0; i < words; ++i) sum.words[i] = shared[i];
    if (unrounded) {
      *unrounded = sum;
    } else {
      *result = sum.value();
    }
  }
};

template <class Exec, class T>
void reduce_exactly_in_teams(Context<Exec> context, Array<const T> values, T* result, Accumulator<T>* unrounded) {
  using Kernel = ExactStreamKernel<T>;
  constexpr int most_threads = 512, per_multiprocessor = 2;
  constexpr Size most_terms = Accumulator<T>::capacity / 4;  // of a team, with room for what else it spills
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, most_threads, most_threads);
  const int teams = std::max(
      streaming_teams(context, limits, team_size, values.bytes(), ExactMergeKernel<T>::scratch, per_multiprocessor),
      static_cast<int>(divide_up(values.rows, most_terms)));
  auto* of_team = context.template take<std::int64_t>(teams * Kernel::words);
  backend::launch<most_threads, per_multiprocessor>("tally::reduce::exact", context.exec,
                                                    {teams, team_size, Kernel::scratch}, Kernel{values, of_team});
  backend::launch<most_threads>("tally::reduce::exact::merge", context.exec,
                                {1, team_size, ExactMergeKernel<T>::scratch},
                                ExactMergeKernel<T>{of_team, teams, result, unrounded});
}

template <class T>
Accumulator<T> sum_exactly(const Array<const T>& values, Interval range) {
  constexpr int block = 512;  // long enough to pay for its survey, short enough for L1
  Accumulator<T> sum;
  Size first = range.begin;
  for (; values.row_stride == 1 && first + block <= range.end; first += block) {
    const auto& terms = *reinterpret_cast<const T(*)[block]>(values.data + first);
    Survey<T> survey{.terms = block};
    for (const T term : terms) survey.see(term);
    const Digits<T> digits(survey);
    digits.split(terms, SingleLane{}, [&](int plane, const std::int64_t* words) {
      digits.add_to(sum, plane, std::accumulate(words, words + block, std::int64_t{0}));
    });
  }
  for (; first < range.end; ++first) sum += values(first);
  return sum;
}

/// Fences, to hand the sum back.
template <class Exec, class T>
Accumulator<T> unrounded_sum(Context<Exec> context, Array<const T> values) {
  Accumulator<T> sum;
  if constexpr (on_host<Exec>) {
    const int threads = threads_for(context.exec, values.rows);
    std::vector<Accumulator<T>> partials(threads);
    run_tasks("tally::reduce::exact", context.exec, threads,
              [&](int thread) { partials[thread] = sum_exactly(values, share(values.rows, thread, threads, 512)); });
    for (const Accumulator<T>& partial : partials) sum += partial;
  } else {
    auto* on_device = context.template take<Accumulator<T>>(1);
    reduce_exactly_in_teams<Exec, T>(context, values, nullptr, on_device);
    copy_to_host(context.exec, &sum, on_device, 1);
  }
  return sum;
}

template <class Op, class Exec, class T>
void run_reduce(Exact, Context<Exec> context, Array<const T> values, T* result) {
  if constexpr (!rounds<Op, T>) {
    run_reduce<Op>(Auto{}, context, values, result);  // nothing rounds, so any order is exact
  } else {
    require_strict_arithmetic<T>();
    if constexpr (!on_host<Exec>) {
      if (!context.ranks) return reduce_exactly_in_teams<Exec, T>(context, values, result, nullptr);
    }
    Accumulator<T> sum;
    together(context.ranks, 1, [&] { sum = unrounded_sum(context, values); });
    sum.carry();
    if (context.ranks) merge_host<Sum>(*context.ranks, sum.words, Accumulator<T>::word_count);
    fill("tally::reduce::exact::store", context.exec, result, 1, sum.value());
  }
}

}  // namespace tally::detail
