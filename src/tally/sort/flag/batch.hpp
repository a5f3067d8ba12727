// The state of one round of partitioning on a GPU, which its kernels share, and its layout in the arena.
//
// A bucket's *region* is where its keys belong. It is filled from the start, up to its *front*. The last few places of
// each region are *holes*: their keys have been lifted out, and each team of the task starts with a share of those.
#pragma once

#include <cstdint>

#include "tally/core/arena.hpp"
#include "tally/sort/partition/task.hpp"

namespace tally::detail::sorting {

struct FlagGeometry {
  int bucket_bits, tasks, teams;
  int load;  ///< the most keys that a team carries

  [[nodiscard]] KOKKOS_FUNCTION int buckets() const { return 1 << bucket_bits; }
  [[nodiscard]] KOKKOS_FUNCTION Size all_buckets() const { return Size{tasks} << bucket_bits; }
};

/// A team's place in its task.
struct Assignment {
  Interval keys;
  Size first_bucket;  ///< the task's, in the arrays by task and bucket
  int number, teams;
};

/// All that does not depend on the payload.
template <class Key>
struct Regions : FlagGeometry {
  Task* task;  ///< with one more, whose first part is `teams`
  Splitters<Key> splitters;
  Size *size, *front, *first_hole;  ///< by task and bucket
  int* lifted;                      ///< by team: the keys that it starts with

  Regions(const FlagGeometry& geometry, Arena& arena)
      : FlagGeometry(geometry),
        task(arena.take<Task>(tasks + 1)),
        splitters(all_buckets(), arena),
        size(arena.take<Size>(all_buckets())),
        front(arena.take<Size>(all_buckets())),
        first_hole(arena.take<Size>(all_buckets())),
        lifted(arena.take<int>(teams)) {}

  [[nodiscard]] KOKKOS_FUNCTION Assignment assignment(int team) const {
    const int t = task_of(task, tasks, team), first = static_cast<int>(task[t].first_part);
    return {task[t].keys, Size{t} << bucket_bits, team - first, static_cast<int>(task[t + 1].first_part) - first};
  }
};

template <class I>
struct FlagBatch : Regions<typename I::Key> {
  Records<I> records;
  Buffer<I> spare;  ///< by team: room for its load

  FlagBatch(const FlagGeometry& geometry, const Records<I>& all, Arena& arena)
      : Regions<typename I::Key>(geometry, arena),
        records(all),
        spare(Buffer<I>::take(arena, Size{geometry.teams} * geometry.load)) {}
};

}  // namespace tally::detail::sorting
