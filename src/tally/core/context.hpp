// What a strategy is handed: the instance, the options, and an allowance of extra memory.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "tally/backend/launch.hpp"
#include "tally/backend/threads.hpp"
#include "tally/core/bits.hpp"
#include "tally/core/errors.hpp"
#include "tally/core/options.hpp"
#include "tally/core/size.hpp"

namespace tally::detail {

using backend::TeamHandle;
using backend::WarpHandle;

/// Whether calls on this execution space take the paths that are tuned for a CPU.
template <class Exec>
inline constexpr bool on_host = backend::Launcher<Exec>::on_host;

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;

/// Passed by value: memory taken from a copy is free again once that copy is gone, like a stack.
template <class Exec>
struct Context {
  const Exec& exec;
  Workspace* workspace;
  Report* report;
  std::size_t cap;
  int team_size;  ///< as asked for; 0 leaves the choice to the strategy
  const Ranks* ranks = nullptr;
  bool has_workspace = false;  ///< of the caller's; without one, taking memory costs an allocation and a wait
  std::size_t used = 0;
  Workspace::Top top = {};
  Rounding rounding = Rounding::to_nearest;  ///< of an exact sum

  /// Whether this is the dry run of workspace_bytes(). A strategy then takes what it would need for any data of these
  /// sizes, gets null pointers, and returns before it launches, reads or writes anything.
  [[nodiscard]] bool measuring() const { return workspace->measuring_; }

  /// The most that one take() can give. In a wrapped buffer each take is padded, as Arena::bytes_for says.
  [[nodiscard]] std::size_t available() const { return std::min<std::size_t>(cap - used, workspace->room(top)); }

  /// Counts memory against the cap.
  [[gnu::noinline]] void charge(std::size_t bytes) {
    if (bytes > cap - used) {
      fail<WorkspaceExceeded>(report->strategy, " needs ", used + bytes, " bytes of extra memory; the cap is ", cap);
    }
    used += bytes;
  }

  /// Uninitialised memory in the instance's space, for this call. Take everything before the first write to an output.
  template <class T>
  T* take(Size count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    charge(bytes);
    return reinterpret_cast<T*>(workspace->take(report->strategy, top, bytes));
  }

  /// One block, for the steps of a strategy to divide in different ways.
  Arena take_arena(Size bytes) { return {take<std::byte>(bytes), bytes}; }

  /// Memory that outlives the call, such as a plan's. It is never part of what later calls reuse.
  Allocation allocate(std::size_t bytes) {
    charge(bytes);
    return workspace->allocate(report->strategy, bytes);
  }

  /// Throws unless the workspace can serve this instance, and readies it for a new call.
  void begin(const char* label) const {
    if (team_size < 0) fail(label, ": team_size is ", team_size, "; it must be 0 or more");
    if (!measuring() && workspace->memory_space() != Exec::memory_space::name()) {
      fail(label, ": the workspace is in ", workspace->memory_space(), " memory; this instance needs ",
           Exec::memory_space::name());
    }
    workspace->arena_.used = 0;
  }

  /// The team size to launch with, given the strategy's preference and the backend's limit.
  int choose_team_size(int preferred, int limit) const {
    return report->team_size = std::max(1, std::min(team_size > 0 ? team_size : preferred, limit));
  }
};

template <class Exec>
void require_host(const Context<Exec>& context) {
  if (!on_host<Exec>) fail<Unsupported>(context.report->strategy, " runs on host backends only");
}

/// Call this before Kokkos's teams, scans or reductions. A plain parallel_for needs no such check.
template <class Exec>
void require_all_threads(const Context<Exec>& context) {
  if (const char* setting = backend::thread_shortage(context.exec)) {
    fail<Unsupported>(context.report->strategy, " needs all ", context.exec.concurrency(),
                      " threads of the instance, but OpenMP's ", setting, " setting allows fewer");
  }
}

}  // namespace tally::detail
