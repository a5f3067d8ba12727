// Launches a tuned kernel under a Kokkos::TeamPolicy: on hosts, on GPUs of other vendors, and under TALLY_PORTABLE.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>

#include "tally/backend/launcher.hpp"
#include "tally/backend/portable_team.hpp"

namespace tally::backend {

/// A host's threads call a team's kernel through a pointer, so that Kokkos's launch is compiled once for all kernels.
template <class Member>
struct BorrowedKernel {
  const void* kernel;
  void (*call)(const void*, const Member&);
  void operator()(const Member& member) const { call(kernel, member); }
};

template <class Policy>
[[gnu::noinline]] void launch_borrowed(const char* label, const Policy& policy,
                                       BorrowedKernel<typename Policy::member_type> kernel) {
  Kokkos::parallel_for(label, policy, kernel);
  policy.space().fence(label);
}

template <class Policy, class Kernel>
void for_teams(const char* label, const Policy& policy, const Kernel& kernel) {
  if constexpr (Kokkos::SpaceAccessibility<typename Policy::execution_space, Kokkos::HostSpace>::accessible) {
    launch_borrowed(label, policy, {&kernel, [](const void* given, const typename Policy::member_type& member) {
                                      (*static_cast<const Kernel*>(given))(member);
                                    }});
  } else {
    Kokkos::parallel_for(label, policy, kernel);
  }
}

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
      for_teams(label, policy, Adapter<Kernel>{kernel, shape.scratch, slice});
    });
  }
};

}  // namespace tally::backend
