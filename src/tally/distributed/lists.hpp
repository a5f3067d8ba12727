// The owner and ghost lists of an exchange, which depend on the indices alone.
#pragma once

#include <cstdint>
#include <vector>

#include "tally/core/array.hpp"
#include "tally/distributed/messenger.hpp"

namespace tally::detail {

/// Positions in an array, kept in 32 bits where they fit.
struct IndexList {
  void* data = nullptr;
  Size count = 0;
  bool wide = false;

  KOKKOS_FORCEINLINE_FUNCTION Size operator()(Size i) const {
    return wide ? static_cast<const std::int64_t*>(data)[i] : static_cast<const std::int32_t*>(data)[i];
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(Size i, Size value) const {
    if (wide) {
      static_cast<std::int64_t*>(data)[i] = value;
    } else {
      static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(value);
    }
  }
  /// Calls visitor(Array<const Index>) with the type that it is kept in.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    if (wide) return visitor(packed(static_cast<const std::int64_t*>(data), count));
    visitor(packed(static_cast<const std::int32_t*>(data), count));
  }
};

/// A binary search: how many of the first `count` positions hold, given that none does after one that does not.
template <class Holds>
KOKKOS_FORCEINLINE_FUNCTION Size count_leading(Size count, const Holds& holds) {
  Size found = 0;
  for (; count > 0; count /= 2) found += holds(found + count / 2) ? count - count / 2 : 0;
  return found;
}

/// How one host thread walks the updates. A boundary stretch may name ghosts, and an interior one names none.
struct Schedule {
  std::vector<Interval> boundary, interior;
  bool scattered = false;  ///< whether most updates miss the cache, so that prefetching pays
};

/// A rank numbers what its updates name as *slots*: its own bins, then one slot for updates that are out of range,
/// then its ghosts.
struct ExchangeLists {
  /// Valid entries past the end of `slots` and `shared`, for a loop that looks ahead.
  static constexpr Size padding = 64;

  const Network* network = nullptr;
  Interval owned = {};
  Size bins = 0;   ///< of all ranks
  Size terms = 0;  ///< at least as many as any one bin takes from all ranks

  IndexList slots;                 ///< of each update
  IndexList ghost_bins;            ///< ascending, and always wide
  std::vector<Neighbour> owners;   ///< of the ghosts
  IndexList shared;                ///< the slots of this rank's bins that are other ranks' ghosts, rank after rank
  std::vector<Neighbour> sharers;  ///< those ranks

  /// Whether every rank is one host thread. It then has a schedule, and otherwise the two lists after that.
  bool sequential = false;
  Schedule schedule;
  IndexList ghost_updates, ghost_numbers;  ///< each update that names a ghost, and which

  std::vector<Allocation> memory;

  [[nodiscard]] Size first_ghost_slot() const { return owned.size() + 1; }
  [[nodiscard]] Size ghosts() const { return ghost_bins.count; }
};

}  // namespace tally::detail
