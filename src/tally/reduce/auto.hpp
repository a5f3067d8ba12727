// auto: the tuned path. A GPU thread keeps four 16-byte loads in flight, a host thread uses SIMD, and both
// add short stretches in the values' type and the rest in double. Each team or thread leaves one partial
// result, and those are added in a fixed order. Extra memory: 8 bytes for each team.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/core/host.hpp"
#include "tally/core/teams.hpp"
#include "tally/primitives/stream.hpp"
#include "tally/primitives/team.hpp"
#include "tally/primitives/thread_reduce.hpp"

namespace tally::detail {

template <class Op, class In, class Out>
struct StreamKernel {
  Array<const In> values;
  Out* of_team;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Total = Wide<Op, In>;
    auto total = Op::template identity<Total>();
    stream(team, values, [&](auto& batch) { update<Op, Total>(total, fold_batch<Op>(batch)); });
    team_reduce(team, total, [](Total& a, Total b) { update<Op>(a, b); });
    if (team.rank() == 0) of_team[team.league_rank()] = static_cast<Out>(total);
  }
};

/// The teams for one pass over `bytes`, where each leaves `partial_bytes` behind. One leaves nothing.
template <class Exec>
int streaming_teams(const Context<Exec>& context, const backend::Limits& limits, int team_size, Size bytes,
                    Size partial_bytes, int per_multiprocessor) {
  constexpr Size one_team_bytes = 256 << 10;  // one team reads this in the time of a second launch
  constexpr Size bytes_per_thread = 64;       // one round of loads
  if (bytes <= one_team_bytes) return 1;
  const Size teams = std::min<Size>(resident_teams<Exec>(limits, team_size, per_multiprocessor),
                                    bytes / (team_size * bytes_per_thread));
  return static_cast<int>(std::max<Size>(std::min<Size>(teams, context.available() / partial_bytes), 1));
}

template <class Op, class Exec, class T>
void reduce_in_teams(Context<Exec> context, Array<const T> values, T* result) {
  using Total = Wide<Op, T>;
  constexpr int per_multiprocessor = 2;
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, backend::largest_team);
  const int teams = streaming_teams(context, limits, team_size, values.bytes(), sizeof(Total), per_multiprocessor);
  const auto launch = [&]<class In, class Out>(const char* label, int count, Array<const In> in, Out* out) {
    backend::launch<backend::largest_team, per_multiprocessor>(
        label, context.exec, {count, team_size, team_size / limits.warp_size * sizeof(Total)},
        StreamKernel<Op, In, Out>{in, out});
  };
  if (teams == 1) return launch("tally::reduce::auto", 1, values, result);
  Total* partials = context.template take<Total>(teams);
  launch("tally::reduce::auto", teams, values, partials);
  launch("tally::reduce::auto::merge", 1, packed<const Total>(partials, teams), result);
}

template <class Op, class Exec, class T>
void reduce_on_host(const Context<Exec>& context, Array<const T> values, T* result) {
  const int threads = threads_for(context.exec, values.rows);
  std::vector<Wide<Op, T>> partials(threads);
  run_tasks("tally::reduce::auto", context.exec, threads, [&](int thread) {
    const Interval mine = share(values.rows, thread, threads, 64);
    partials[thread] = with_stride(values.row_stride, [&](auto stride) {
      return fold<Op, T>(mine.begin, mine.end, [data = values.data, stride](Size i) { return data[i * stride]; });
    });
  });
  for (int thread = 1; thread < threads; ++thread) update<Op>(partials[0], partials[thread]);
  *result = static_cast<T>(partials[0]);
}

template <class Op, class Exec, class T>
void run_reduce(Auto, Context<Exec> context, Array<const T> values, T* result) {
  if constexpr (on_host<Exec>) {
    reduce_on_host<Op>(context, values, result);
  } else {
    reduce_in_teams<Op>(context, values, result);
  }
}

}  // namespace tally::detail
