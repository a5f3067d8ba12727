// team_tree: each thread puts its total in team scratch, and half of the threads add in the other half's,
// again and again with a barrier between, until one holds the team's total for one global atomic. There is
// no contention inside a team, so it beats `team_atomic`. No extra memory.
#pragma once

#include "tally/core/fill.hpp"
#include "tally/core/teams.hpp"

namespace tally {

struct TeamTree {
  static constexpr std::string_view name = "team_tree";
};

namespace detail {

template <ReductionOp Op, class Exec, class T>
struct TeamTreeKernel {
  Array<const T> values;
  T* result;

  KOKKOS_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    const int me = team.team_rank(), size = team.team_size();
    T* totals = static_cast<T*>(team.team_scratch(0).get_shmem_aligned(size * sizeof(T), sizeof(T)));
    T total = Op::template identity<T>();
    const Interval mine = share(values.rows, team.league_rank(), team.league_size(), size);
    for (Size i = mine.begin + me; i < mine.end; i += size) update<Op>(total, values(i));
    totals[me] = total;
    for (int left = size; left > 1;) {
      const int half = (left + 1) / 2;  // rounded up, so that a team of any size works
      team.team_barrier();
      if (me + half < left) update<Op>(totals[me], totals[me + half]);
      left = half;
    }
    if (me == 0) update_atomically<Op>(result, totals[0]);
  }
};

template <ReductionOp Op, class Exec, class T>
void run_reduce(TeamTree, Context<Exec> context, Array<const T> values, T* result) {
  require_all_threads(context);
  if (context.measuring()) return;
  fill("tally::reduce::team_tree::clear", context.exec, result, 1, Op::template identity<T>());
  launch_policy("tally::reduce::team_tree", context, TeamTreeKernel<Op, Exec, T>{values, result}, backend::largest_team,
                (backend::largest_team + 1) * sizeof(T), filling(context.exec, values.rows));
}

}  // namespace detail
}  // namespace tally
