// What a backend supplies for the tuned kernels: a Launcher, and the team that it hands to a kernel.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tally::backend {

/// Lanes that run in lockstep and exchange values: a warp, a part of one, or a single thread.
template <class Warp>
concept WarpHandle = requires(const Warp& warp) {
  { Warp::warp_size } -> std::convertible_to<int>;
  { warp.lane() } -> std::same_as<int>;
  { warp.any(true) } -> std::same_as<bool>;
  { warp.all(true) } -> std::same_as<bool>;
  { warp.shuffle(0.0, 0) } -> std::same_as<double>;
};

/// A thread block, as one of its threads sees it. PortableTeam documents the members.
template <class Team>
concept TeamHandle = WarpHandle<Team> && requires(const Team& team, std::uint32_t* word) {
  { team.rank() + team.size() + team.league_rank() + team.league_size() } -> std::same_as<int>;
  { team.template scratch<int>(0) } -> std::same_as<int*>;
  { team.ballot(true) } -> std::same_as<typename Team::Mask>;
  { team.converged() } -> std::same_as<bool>;
  team.barrier();
  team.warp_barrier();
  team.add(word, *word);
  team.fetch_add(word, *word);
  team.compare_exchange(word, *word, *word);
  team.load(word);
};

/// Of the device that an instance runs on.
struct Limits {
  int processors;                    ///< multiprocessors of a GPU, or threads of a host
  int warp_size;                     ///< a team's size must be a multiple of this
  int team_size;                     ///< the largest team
  std::size_t scratch;               ///< the most scratch one team may have, in bytes
  int threads_per_processor = 2048;  ///< resident on one multiprocessor
};

struct Shape {
  int teams;
  int team_size;
  std::size_t scratch = 0;
  bool follows = false;  ///< the launch before is tally's, and this one may be made ready while that runs
};

inline constexpr int largest_team = 1024;

/// HIP counts the threads of one launch in 32 bits.
inline constexpr std::int64_t max_launch_threads = (std::int64_t{1} << 32) - 1;

/// Where the teams of one launch stand in a league that may take several launches.
struct LeagueSlice {
  int first_team, league_size;
};

/// Calls launch(slice, teams) for consecutive parts of the league, each of at most `max_threads` threads.
template <class Launch>
void for_each_slice(Shape shape, const Launch& launch, std::int64_t max_threads = max_launch_threads) {
  const std::int64_t max_teams = max_threads / shape.team_size;
  for (std::int64_t first = 0; first < shape.teams; first += max_teams) {
    launch(LeagueSlice{static_cast<int>(first), shape.teams},
           static_cast<int>(std::min(max_teams, shape.teams - first)));
  }
}

/// Makes a launch that bypasses Kokkos visible to Kokkos Tools.
template <class Exec, class Launch>
void with_profiling(const char* label, const Exec& exec, const Launch& launch) {
  if (!Kokkos::Tools::profileLibraryLoaded()) return launch();
  std::uint64_t id = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id);
  launch();
  Kokkos::Tools::endParallelFor(id);
}

/// Has `on_host`, limits() and launch(), as in portable_launcher.hpp, and `max_kernel_bytes` if launch parameters
/// are limited. Specialise it for a new backend.
template <class Exec>
struct Launcher;

}  // namespace tally::backend
