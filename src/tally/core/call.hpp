// The frame around every call of the library.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <optional>
#include <type_traits>

#include "tally/core/callback.hpp"
#include "tally/core/context.hpp"
#include "tally/core/ranks.hpp"

namespace tally::detail {

/// The default cap of the summing families, for inputs and output of this many bytes together.
inline std::size_t default_cap(std::size_t problem_bytes) { return std::max(std::size_t{64} << 20, 2 * problem_bytes); }

/// Checks the options and calls body(context) inside a profiling region. With Options::ranks, the body's first
/// collective must be a together(), which a rank with bad options joins from here.
template <class Exec>
[[gnu::noinline]] Report call(const char* label, const Exec& exec, std::string_view strategy, const Options& options,
                              std::size_t default_bytes, std::type_identity_t<Callback<void(Context<Exec>)>> body) {
  static_assert(Kokkos::is_execution_space_v<Exec>, "tally: the first argument must be an execution space instance");
  std::optional<Workspace> own;
  Report report{strategy};
  const Context<Exec> context{exec,
                              options.workspace ? options.workspace : &own.emplace(exec),
                              &report,
                              options.max_bytes.value_or(default_bytes),
                              options.team_size,
                              options.ranks,
                              options.workspace != nullptr};
  try {
    context.begin(label);
  } catch (...) {
    together(options.ranks, 0, [] { throw; });
  }
  struct Region {
    explicit Region(const char* name) { Kokkos::Profiling::pushRegion(name); }
    ~Region() { Kokkos::Profiling::popRegion(); }
  } const region(label);
  body(context);
  return report;
}

}  // namespace tally::detail
