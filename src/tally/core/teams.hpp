// Sizing teams, for backend::launch and for Kokkos::TeamPolicy.
#pragma once

#include <algorithm>

#include "tally/backend/launch.hpp"
#include "tally/core/context.hpp"

namespace tally::detail {

/// The threads per team: what the caller asked for, or else `on_gpu` on a GPU and one on a host. It is a
/// whole number of warps and at most `most`, the kernel's launch bound.
template <class Exec>
int team_size_for(const Context<Exec>& context, const backend::Limits& limits, int on_gpu,
                  int most = backend::largest_team) {
  require_all_threads(context);
  const int size = context.choose_team_size(on_host<Exec> ? 1 : on_gpu, std::min(limits.team_size, most));
  return context.report->team_size = static_cast<int>(round_up(size, limits.warp_size));
}

/// The teams that run at once, where up to `per_multiprocessor` share a GPU's multiprocessor.
template <class Exec>
int resident_teams(const backend::Limits& limits, int team_size, int per_multiprocessor) {
  if (on_host<Exec>) return std::max(1, limits.processors / team_size);
  return limits.processors * std::clamp(limits.threads_per_processor / team_size, 1, per_multiprocessor);
}

/// A league size for launch_policy: a thread for each item, up to as many teams as run at once.
template <class Exec>
auto filling(const Exec& exec, Size items) {
  return [threads = exec.concurrency(), items](int team_size) {
    return std::max<Size>(1, std::min<Size>(divide_up(items, team_size), threads / team_size));
  };
}

/// Runs a kernel under a Kokkos::TeamPolicy with this much scratch, in up to league_size(team size) teams.
/// The kernel must cover its work with however many it gets.
template <class Exec, class Kernel, class LeagueSize>
void launch_policy(const char* label, const Context<Exec>& context, const Kernel& kernel, int on_gpu,
                   std::size_t scratch, const LeagueSize& league_size) {
  require_all_threads(context);
  const auto policy = [&](Size teams, int team_size) {
    return Kokkos::TeamPolicy<Exec>(context.exec, static_cast<int>(teams), team_size)
        .set_scratch_size(0, Kokkos::PerTeam(scratch));
  };
  const int limit = policy(1, 1).team_size_max(kernel, Kokkos::ParallelForTag{});
  const int team_size = context.choose_team_size(on_host<Exec> ? 1 : on_gpu, std::min(limit, backend::largest_team));
  const Size teams = std::min<Size>(league_size(team_size), backend::max_launch_threads / team_size);
  backend::for_teams(label, policy(teams, team_size), kernel);
}

}  // namespace tally::detail
