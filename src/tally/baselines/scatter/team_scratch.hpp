// team_scratch: each team adds into its own copy of the bins in team scratch, then adds that copy to the
// output with one atomic for each bin it touched. Wins over `atomic` when the bins are few, and cannot run
// when they do not fit in level-0 scratch. No extra memory. A functor is called once for each item.
#pragma once

#include "tally/core/operations.hpp"
#include "tally/core/teams.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
struct TeamScratchKernel {
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;
  Source source;
  Array<T> out;

  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const int count = static_cast<int>(out.size());
    T* bins = static_cast<T*>(team.team_scratch(0).get_shmem_aligned(count * sizeof(T), sizeof(T)));
    for (int i = team.team_rank(); i < count; i += team.team_size()) bins[i] = Op::template identity<T>();
    team.team_barrier();

    auto sink = [&](Size bin, int c, T value) {
      if (out.has_row(bin)) update_atomically<Op>(&bins[bin * out.columns + c], value);
    };
    const Interval mine = share(source.size(), team.league_rank(), team.league_size(), team.team_size());
    for (Size i = mine.begin + team.team_rank(); i < mine.end; i += team.team_size()) source.visit(i, sink);
    team.team_barrier();

    for (int i = team.team_rank(); i < count; i += team.team_size()) {
      if (!is_identity<Op>(bins[i])) update_atomically<Op>(&out(i / out.columns, i % out.columns), bins[i]);
    }
  }
};

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(TeamScratch, Context<Exec> context, const Source& source, Array<T> out) {
  const std::size_t bytes = out.bytes() + sizeof(T);  // room to align
  const auto limit = static_cast<std::size_t>(Kokkos::TeamPolicy<Exec>::scratch_size_max(0));
  if (bytes > limit) fail<Unsupported>("team_scratch needs ", bytes, " bytes of team scratch; the limit is ", limit);
  if (context.measuring()) return;

  const TeamScratchKernel<Op, Exec, Source, T> kernel{source, out};
  constexpr int gpu_team_size = 512;  // four such teams, each with its scratch, fill a multiprocessor
  launch_policy("tally::scatter::team_scratch", context, kernel, gpu_team_size, bytes,
                filling(context.exec, source.size()));
}

}  // namespace tally::detail
