// The state of one round of partitioning, which its kernels share, and its layout in the arena.
//
// A *task* is a range of keys to divide into buckets. It is cut into *slots* that hold one block of keys each, and the
// slots of all tasks are numbered through. Each team takes an equal run of slots; the part of that run within one task
// is a *stripe*. The keys of a stripe and bucket that fill no block are its *leftovers*.
#pragma once

#include <cstdint>

#include "tally/core/arena.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};
/// In place of a target, `vacant` says that the slot holds nothing to move, and `claimed` that a mover has its block.
inline constexpr Slot vacant = no_slot, claimed = no_slot - 1;

struct Task {
  Interval keys;
  Slot first_slot;
};

struct Stripe {
  int id, task;
  Slot first_slot, end_slot;
  Interval keys;
};

/// What one stripe holds of one bucket.
struct Count {
  std::uint32_t blocks, leftover;  ///< full blocks, and keys left in the buffer
};

/// A bucket's keys will lie as: `head` leftovers, `placed` blocks from `first_slot` on, and the other leftovers.
struct Bucket {
  Size begin;
  Slot first_slot, placed;
  Slot overflow;  ///< where its overflow block lies (one for which it has no whole slot), or no_slot
  std::uint32_t head, leftover;
  bool all_equal;  ///< an equality bucket, which needs no more sorting
};

struct Geometry {
  int bucket_bits, block_bits;
  int tasks, teams;
  Slot slots;

  [[nodiscard]] KOKKOS_FUNCTION int buckets() const { return 1 << bucket_bits; }
  [[nodiscard]] KOKKOS_FUNCTION int block() const { return 1 << block_bits; }
  [[nodiscard]] KOKKOS_FUNCTION Slot slots_per_team() const { return divide_up(slots, teams); }
  [[nodiscard]] KOKKOS_FUNCTION Size all_buckets() const { return Size{tasks} << bucket_bits; }
  /// A stripe's id is its team's number plus its task's, which leaves some ids unused.
  [[nodiscard]] KOKKOS_FUNCTION Size stripe_buckets() const { return Size{teams + tasks - 1} << bucket_bits; }
};

/// All that does not depend on the width of the keys.
struct Metadata : Geometry {
  Task* task;          ///< with one more, whose first_slot is `slots`
  Slot* written;       ///< by stripe: the blocks at its front
  Count* counts;       ///< by stripe and bucket
  Count* offsets;      ///< the exclusive scan of those over the task's stripes
  Bucket* bucket;      ///< by task and bucket
  Interval* unsorted;  ///< by task and bucket: its keys, or nothing where all are equal
  Slot* target;        ///< by slot: its block's bucket; once routed, the slot where its block belongs

  Metadata(const Geometry& geometry, Interval* result, Arena& arena)
      : Geometry(geometry),
        task(arena.take<Task>(tasks + 1)),
        written(arena.take<Slot>(teams + tasks)),
        counts(arena.take<Count>(stripe_buckets())),
        offsets(arena.take<Count>(stripe_buckets())),
        bucket(arena.take<Bucket>(all_buckets())),
        unsorted(result),
        target(arena.take<Slot>(slots)) {}

  [[nodiscard]] KOKKOS_FUNCTION int task_of(Slot slot) const {
    int low = 0;
    for (int high = tasks; high - low > 1;) {
      const int middle = (low + high) / 2;
      (task[middle].first_slot <= slot ? low : high) = middle;
    }
    return low;
  }

  /// Where slot 0 would begin, were all slots in this task.
  [[nodiscard]] KOKKOS_FUNCTION Size origin(int t) const {
    return task[t].keys.begin - (Size{task[t].first_slot} << block_bits);
  }

  /// The tasks in which a team has a stripe.
  [[nodiscard]] KOKKOS_FUNCTION Interval tasks_of(int team) const {
    const Slot first = team * slots_per_team();
    if (first >= slots) return {0, 0};
    return {task_of(first), task_of(Kokkos::min(first + slots_per_team(), slots) - 1) + 1};
  }

  /// The ids of a task's stripes.
  [[nodiscard]] KOKKOS_FUNCTION Interval stripes_of(int t) const {
    return {Size{task[t].first_slot / slots_per_team()} + t,
            Size{(task[t + 1].first_slot - 1) / slots_per_team()} + t + 1};
  }

  [[nodiscard]] KOKKOS_FUNCTION Stripe stripe(int team, int t) const {
    const Slot first = Kokkos::max<Slot>(team * slots_per_team(), task[t].first_slot);
    const Slot end = Kokkos::min<Slot>((team + 1) * slots_per_team(), task[t + 1].first_slot);
    const Size last_key = Kokkos::min(origin(t) + (Size{end} << block_bits), task[t].keys.end);
    return {team + t, t, first, end, {origin(t) + (Size{first} << block_bits), last_key}};
  }
};

template <class I>
struct Batch : Metadata {
  Records<I> records;
  typename I::Key* splitters;  ///< by task and bucket: the lowest code that belongs in it
  Buffer<I> leftover;          ///< by stripe and bucket: a block's room for the keys that filled no block
  Buffer<I> overflow_blocks;   ///< by task and bucket: room for the overflow block

  Batch(const Geometry& geometry, const Records<I>& all, Interval* result, Arena& arena)
      : Metadata(geometry, result, arena),
        records(all),
        splitters(arena.take<typename I::Key>(all_buckets())),
        leftover(take_blocks(arena, stripe_buckets())),
        overflow_blocks(take_blocks(arena, all_buckets())) {}

 private:
  Buffer<I> take_blocks(Arena& arena, Size blocks) const {
    std::byte* memory = arena.take<std::byte>(Buffer<I>::bytes(blocks << block_bits));
    return memory ? Buffer<I>::at(memory, blocks << block_bits) : Buffer<I>{};
  }
};

}  // namespace tally::detail::sorting
