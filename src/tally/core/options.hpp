// The last two arguments of every call, and what a call returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tally/core/workspace.hpp"

namespace tally {

class Ranks;

struct Options {
  /// Memory to reuse. Without it, a call that needs extra memory allocates, fences and frees.
  Workspace* workspace = nullptr;
  /// The most extra memory the call may use. The default is the larger of 64 MiB and twice the inputs
  /// and output together; for a sort that can work in place, the larger of 16 MiB and 5% of the keys and payload.
  /// Other sorts take what they need.
  std::optional<std::size_t> max_bytes = std::nullopt;
  /// Threads per team, or 0 to let the strategy choose. More than the backend allows is lowered to that.
  int team_size = 0;
  /// A tally::Communicator (tally/mpi.hpp). Every rank then makes the call with its own terms, and gets the
  /// result over all of them. Sorts do not look at it.
  const Ranks* ranks = nullptr;
  /// For sorts: equal keys keep their order. With a payload, this needs memory for a second copy.
  bool stable = false;
  /// For sorts: the largest key comes first. NaNs stay last.
  bool descending = false;
  /// A counter in the instance's memory, to which the call adds the number of indices that are out of range.
  std::int64_t* count_bad_indices = nullptr;
  /// Throws std::out_of_range, naming the first such index, before the output is touched. The call waits to find out.
  bool check_indices = false;
};

/// The bytes of a buffer that lets a Workspace serve a call, whatever the data. `call(options)` must make the call, or
/// several one after another, with the options that it is given. They run dry: nothing is launched, read or written.
template <class Call>
std::size_t workspace_bytes(const Call& call, Options options = {}) {
  Workspace counter{detail::DryRun{}};
  options.workspace = &counter;
  call(options);
  return counter.bytes();
}

/// What a call did.
struct Report {
  std::string_view strategy;  ///< the strategy that ran; for Auto, the one it chose
  int team_size = 0;          ///< the threads per team, or 0 where it used no teams
  /// How many indices are known to be in range. A host's tuned scatters of scalars find that out at no cost.
  std::int64_t known_in_range = 0;
};

// Strategies that several families offer. The others are declared in their own headers.
struct Auto {
  static constexpr std::string_view name = "auto";
};
struct Exact {
  static constexpr std::string_view name = "exact";
};
struct Serial {
  static constexpr std::string_view name = "serial";
};
struct Atomic {
  static constexpr std::string_view name = "atomic";
};
struct ScatterView {
  static constexpr std::string_view name = "scatter_view";
};
struct TeamScratch {
  static constexpr std::string_view name = "team_scratch";
};
struct Partition {
  static constexpr std::string_view name = "partition";
};
struct Racy {
  static constexpr std::string_view name = "racy";
};

}  // namespace tally
