// A two-pass device reduction. Teams stride over the array in tiles, each thread with four 16-byte loads in flight
// (primitives/stream.hpp). A thread reduces each batch as a tree in the values' type and keeps its total in double.
// Each team stores one partial result, and a second launch of one team reduces those. There are no atomics, so the
// order of the additions is fixed by the launch shape.
#pragma once

#include <algorithm>

#include "tally/core/teams.hpp"
#include "tally/primitives/stream.hpp"
#include "tally/primitives/team.hpp"
#include "tally/primitives/thread_reduce.hpp"

namespace tally::detail {

template <ReductionOp Op, class In, class T, class Out>
struct StreamKernel {
  Array<const In> values;
  Out* of_team;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Total = Wide<Op, T>;
    auto total = Op::template identity<Total>();
    stream_as<T>(team, values, [&](auto& batch) { update<Op, Total>(total, fold_batch<Op>(batch)); });
    team_reduce(team, total, [](Total& a, Total b) { update<Op>(a, b); });
    if (team.rank() == 0) of_team[team.league_rank()] = static_cast<Out>(total);
  }
};

/// The teams for one pass over `bytes`, where each stores a partial result of `partial_bytes`.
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

template <ReductionOp Op, class Exec, class V, class T>
void reduce_in_teams(Context<Exec> context, Array<const V> values, T* result) {
  using Total = Wide<Op, T>;
  constexpr int per_multiprocessor = 2;  // full teams that fill one
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, backend::largest_team);
  const int teams = streaming_teams(context, limits, team_size, values.bytes(), sizeof(Total), per_multiprocessor);
  const auto launch = [&]<class In, class Out>(const char* label, int count, Array<const In> in, Out* out) {
    backend::launch<backend::largest_team, per_multiprocessor>(
        label, context.exec, {count, team_size, team_size / limits.warp_size * sizeof(Total)},
        StreamKernel<Op, In, std::conditional_t<std::is_same_v<In, V>, T, In>, Out>{in, out});
  };
  Total* partials = teams > 1 ? context.template take<Total>(teams) : nullptr;
  if (context.measuring()) return;
  if (teams == 1) return launch("tally::reduce::auto", 1, values, result);
  launch("tally::reduce::auto", teams, values, partials);
  launch("tally::reduce::auto::merge", 1, packed<const Total>(partials, teams), result);
}

}  // namespace tally::detail
