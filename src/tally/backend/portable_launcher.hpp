// Launches a tuned kernel under a Kokkos::TeamPolicy: on hosts, on GPUs of other vendors, and under TALLY_PORTABLE.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>

#include "tally/backend/launcher.hpp"
#include "tally/backend/portable_team.hpp"

namespace tally::backend {

template <class Exec>
struct Launcher {
  /// Whether calls take the paths that are tuned for a CPU.
  static constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
  static constexpr std::size_t alignment = 16;
  using Policy = Kokkos::TeamPolicy<Exec>;
  using Member = typename Policy::member_type;

  template <class Kernel>
  struct Adapter {
    Kernel kernel;
    std::size_t bytes;
    LeagueSlice slice;
    KOKKOS_FUNCTION void operator()(const Member& member) const {
      void* scratch = member.team_scratch(0).get_shmem_aligned(bytes, alignment);
      kernel(PortableTeam<Member>(member, static_cast<std::byte*>(scratch), slice));
    }
  };

  struct Empty {
    KOKKOS_FUNCTION void operator()(const Member&) const {}
  };

  static Limits limits(const Exec& exec) {
    const int team = Policy(exec, 1, 1).team_size_max(Empty{}, Kokkos::ParallelForTag{});
    Limits limits{exec.concurrency(), 1, std::min(team, largest_team), Policy::scratch_size_max(0) - 2 * alignment};
    // Kokkos gives only a GPU's resident threads in all, so those are counted in multiprocessors of the usual size.
    if (!on_host) limits.processors = std::max(1, exec.concurrency() / limits.threads_per_processor);
    return limits;
  }

  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const Exec& exec, Shape shape, const Kernel& kernel) {
    for_each_slice(shape, [&](LeagueSlice slice, int teams) {
      Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<MaxThreads, 1>> policy(exec, teams, shape.team_size);
      policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch + alignment));
      Kokkos::parallel_for(label, policy, Adapter<Kernel>{kernel, shape.scratch, slice});
    });
  }
};

}  // namespace tally::backend
