// What a strategy is handed: the instance, the options, and an allowance of extra memory.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "tally/backend/launch.hpp"
#include "tally/core/callback.hpp"
#include "tally/core/errors.hpp"
#include "tally/core/options.hpp"

namespace tally::detail {

using Size = std::int64_t;

template <class Exec>
inline constexpr bool on_host = backend::Launcher<Exec>::on_host;

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;

KOKKOS_INLINE_FUNCTION constexpr Size divide_up(Size a, Size b) { return (a + b - 1) / b; }
KOKKOS_INLINE_FUNCTION constexpr Size round_up(Size a, Size b) { return divide_up(a, b) * b; }

struct Interval {
  Size begin, end;
  [[nodiscard]] KOKKOS_FUNCTION constexpr Size size() const { return end - begin; }
};

/// The part-th of `parts` contiguous shares of [0, n). Each begins at a multiple of `grain`, or is empty.
KOKKOS_INLINE_FUNCTION constexpr Interval share(Size n, Size part, Size parts, Size grain = 1) {
  const Size grains = divide_up(n, grain), each = grains / parts, extra = grains % parts;
  const Size begin = (part * each + (part < extra ? part : extra)) * grain;
  const Size end = begin + (each + (part < extra ? 1 : 0)) * grain;
  return {begin < n ? begin : n, end < n ? end : n};
}

/// The default cap of the summing families, for inputs and output of this many bytes together.
inline std::size_t default_cap(std::size_t problem_bytes) { return std::max(std::size_t{64} << 20, 2 * problem_bytes); }

/// Passed by value: memory taken from a copy is free again once that copy is gone, like a stack.
template <class Exec>
struct Context {
  const Exec& exec;
  Workspace* workspace;
  Report* report;
  std::size_t cap;
  int team_size;  ///< as asked for; 0 leaves the choice to the strategy
  const Ranks* ranks = nullptr;
  std::size_t used = 0;
  std::size_t buffers = 0;

  [[nodiscard]] std::size_t available() const { return cap - used; }

  /// Counts memory against the cap.
  void charge(std::size_t bytes) {
    if (bytes > available()) {
      fail<WorkspaceExceeded>(report->strategy, " needs ", used + bytes, " bytes of extra memory; the cap is ", cap);
    }
    used += bytes;
  }

  /// Uninitialised memory in the instance's space. Take everything before the first write to an output.
  template <class T>
  T* take(Size count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    charge(bytes);
    return reinterpret_cast<T*>(workspace->buffer(buffers++, bytes));
  }

  /// The team size to launch with, given the strategy's preference and the backend's limit.
  int choose_team_size(int preferred, int limit) const {
    return report->team_size = std::max(1, std::min(team_size > 0 ? team_size : preferred, limit));
  }
};

/// Calls body(context) as one call of the library, inside a profiling region.
template <class Exec>
[[gnu::noinline]] Report call(const char* label, const Exec& exec, std::string_view strategy, const Options& options,
                              std::size_t default_bytes, std::type_identity_t<Callback<void(Context<Exec>)>> body) {
  static_assert(Kokkos::is_execution_space_v<Exec>, "tally: the first argument must be an execution space instance");
  if (options.team_size < 0) fail(label, ": team_size is ", options.team_size, "; it must be 0 or more");
  std::optional<Workspace> own;
  Workspace* workspace = options.workspace ? options.workspace : &own.emplace(exec);
  if (workspace->memory_space() != Exec::memory_space::name()) {
    fail(label, ": the workspace is in ", workspace->memory_space(), " memory; this instance needs ",
         Exec::memory_space::name());
  }
  struct Region {
    explicit Region(const char* name) { Kokkos::Profiling::pushRegion(name); }
    ~Region() { Kokkos::Profiling::popRegion(); }
  } const region(label);
  Report report{strategy};
  body(Context<Exec>{exec, workspace, &report, options.max_bytes.value_or(default_bytes), options.team_size,
                     options.ranks});
  return report;
}

}  // namespace tally::detail
