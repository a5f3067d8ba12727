// What a round of the sample sort divides, and by which splitters.
#pragma once

#include <cstdint>

#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// A frequent key needs a bucket between two others.
inline constexpr int fewest_bucket_bits = 2;

/// A range of keys to divide into buckets. The parts of all tasks in a batch, slots or teams, are numbered through.
struct Task {
  Interval keys;
  std::uint32_t first_part;
};

/// The task that has this part.
KOKKOS_INLINE_FUNCTION int task_of(const Task* task, int tasks, std::uint32_t part) {
  int low = 0;
  for (int high = tasks; high - low > 1;) {
    const int middle = (low + high) / 2;
    (task[middle].first_part <= part ? low : high) = middle;
  }
  return low;
}

/// By task and bucket.
template <class Key>
struct Splitters {
  Key* lowest;      ///< the lowest code that belongs in the bucket
  bool* all_equal;  ///< whether it is an equality bucket, which needs no more sorting

  Splitters(Size buckets, Arena& arena) : lowest(arena.take<Key>(buckets)), all_equal(arena.take<bool>(buckets)) {}
};

}  // namespace tally::detail::sorting
