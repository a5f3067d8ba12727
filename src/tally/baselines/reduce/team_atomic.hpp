// team_atomic: atomics into one word of team scratch, a barrier, and one global atomic for each team. Only
// one team contends for each word, on the chip, so it beats `atomic` once there are many teams. No extra memory.
#pragma once

#include "tally/core/fill.hpp"
#include "tally/core/teams.hpp"

namespace tally {

struct TeamAtomic {
  static constexpr std::string_view name = "team_atomic";
};

namespace detail {

template <ReductionOp Op, class Exec, class T>
struct TeamAtomicKernel {
  Array<const T> values;
  T* result;

  KOKKOS_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    T* total = static_cast<T*>(team.team_scratch(0).get_shmem_aligned(sizeof(T), sizeof(T)));
    if (team.team_rank() == 0) *total = Op::template identity<T>();
    team.team_barrier();
    const Interval mine = share(values.rows, team.league_rank(), team.league_size(), team.team_size());
    for (Size i = mine.begin + team.team_rank(); i < mine.end; i += team.team_size()) {
      update_atomically<Op>(total, values(i));
    }
    team.team_barrier();
    if (team.team_rank() == 0) update_atomically<Op>(result, *total);
  }
};

template <ReductionOp Op, class Exec, class T>
void run_reduce(TeamAtomic, Context<Exec> context, Array<const T> values, T* result) {
  require_all_threads(context);
  if (context.measuring()) return;
  fill("tally::reduce::team_atomic::clear", context.exec, result, 1, Op::template identity<T>());
  launch_policy("tally::reduce::team_atomic", context, TeamAtomicKernel<Op, Exec, T>{values, result},
                backend::largest_team, 2 * sizeof(T), filling(context.exec, values.rows));
}

}  // namespace detail
}  // namespace tally
