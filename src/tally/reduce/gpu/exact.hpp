// An exact device sum: floating-point expansions in front of a superaccumulator.
//
// Teams read the array as in two_pass.hpp. A thread adds into an expansion of two doubles (exact/expansion.hpp). A
// batch that would lose a bit is spilled into the team's superaccumulator in scratch, as the expansion itself is at the
// end. Invariant: the expansions and the scratch together hold the exact sum of the terms read. A second launch adds
// the teams' superaccumulators and rounds.
#pragma once

#include "tally/exact/expansion.hpp"
#include "tally/reduce/gpu/two_pass.hpp"

namespace tally::detail {

template <class V, class T>
struct ExactStreamKernel {
  static constexpr int words = Accumulator<T>::word_count;
  static constexpr int copies = 32;  // of each word, so that the lanes of a warp do not contend for it
  static constexpr std::size_t scratch = sizeof(std::int64_t) * words * copies;
  Array<const V> values;
  std::int64_t* of_team;

  template <TeamHandle Team>
  TALLY_COLD KOKKOS_FUNCTION static void spill(const Team team, double term) {
    std::int64_t* mine = team.template scratch<std::int64_t>() + team.rank() % copies;
    Accumulator<T>::spread(term, [&](int word, std::int64_t amount) {
      if (amount != 0) team.add(mine + word * copies, amount);
    });
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    auto* shared = team.template scratch<std::int64_t>();
    for (int i = team.rank(); i < words * copies; i += team.size()) shared[i] = 0;
    team.barrier();

    Expansion sum;
    stream_as<T>(team, values, [&](const auto& batch) {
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
  Rounding rounding;

  template <TeamHandle Team>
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
      *result = sum.value(rounding);
    }
  }
};

template <class T, class Exec, class Values>
void reduce_exactly_in_teams(Context<Exec> context, const Values& values, T* result, Accumulator<T>* unrounded) {
  using Kernel = ExactStreamKernel<T, T>;
  constexpr int max_threads = 512, per_multiprocessor = 2;  // leaves 64 registers for each thread
  constexpr Size max_terms = Accumulator<T>::capacity / 4;  // of a team, with room for what else it spills
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, max_threads, max_threads);
  const int teams = std::max(
      streaming_teams(context, limits, team_size, values.bytes(), ExactMergeKernel<T>::scratch, per_multiprocessor),
      static_cast<int>(divide_up(values.rows, max_terms)));
  auto* of_team = context.template take<std::int64_t>(teams * Kernel::words);
  if (context.measuring()) return;
  visit_stored(values, [&]<class V>(const Array<const V>& stored) {
    backend::launch<max_threads, per_multiprocessor>("tally::reduce::exact", context.exec,
                                                     {teams, team_size, Kernel::scratch},
                                                     ExactStreamKernel<V, T>{stored, of_team});
  });
  backend::launch<max_threads>("tally::reduce::exact::merge", context.exec,
                               {1, team_size, ExactMergeKernel<T>::scratch},
                               ExactMergeKernel<T>{of_team, teams, result, unrounded, context.rounding});
}

}  // namespace tally::detail
