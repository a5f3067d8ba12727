// The state of one round of partitioning, shared by its kernels, and how it is laid out in the arena.
//
// A *task* is a range of keys to divide into *buckets*. It is cut into *slots* of one *block* of keys each,
// and the slots of all tasks are numbered through. Each team takes an equal run of slots; the part of that run
// within one task is a *stripe*.
#pragma once

#include <cstdint>

#include "tally/sort/arena.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};
/// In place of a target: the slot holds nothing that has to move; a walker has taken charge of its block.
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
struct Holding {
  std::uint32_t blocks, loose;  ///< full blocks, and keys left in the buffer
};

/// A bucket's keys will lie as: `head` loose keys, `placed` blocks from `first_slot` on, the other loose keys.
struct Bucket {
  Size begin;
  Slot first_slot, placed;
  Slot parked;  ///< where its block lies for which it has no slot, or no_slot
  std::uint32_t head, loose;
  bool all_equal;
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
  [[nodiscard]] KOKKOS_FUNCTION Size all_holdings() const { return Size{teams + tasks - 1} << bucket_bits; }
};

/// All that does not depend on the width of the keys.
struct Ledger : Geometry {
  Task* task;            ///< with one more, whose first_slot is `slots`
  Slot* written;         ///< by stripe: the blocks at its front
  Holding* held;         ///< by stripe and bucket
  Holding* held_before;  ///< the same, summed over the task's earlier stripes
  Bucket* bucket;        ///< by task and bucket
  Interval* unsorted;    ///< by task and bucket: its keys, or nothing where all are equal
  Slot* target;          ///< by slot: its block's bucket; once routed, the slot where its block belongs

  Ledger(const Geometry& geometry, Interval* result, Arena& arena)
      : Geometry(geometry),
        task(arena.take<Task>(tasks + 1)),
        written(arena.take<Slot>(teams + tasks)),
        held(arena.take<Holding>(all_holdings())),
        held_before(arena.take<Holding>(all_holdings())),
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
struct Batch : Ledger {
  Records<I> records;
  typename I::Key* floor;  ///< by task and bucket: the lowest code that belongs in it
  Store<I> loose;          ///< by stripe and bucket: a block's room for the keys that filled no block
  Store<I> park;           ///< by task and bucket: room for the block that has no slot

  Batch(const Geometry& geometry, const Records<I>& all, Interval* result, Arena& arena)
      : Ledger(geometry, result, arena),
        records(all),
        floor(arena.take<typename I::Key>(all_buckets())),
        loose(take_blocks(arena, all_holdings())),
        park(take_blocks(arena, all_buckets())) {}

 private:
  Store<I> take_blocks(Arena& arena, Size blocks) const {
    std::byte* memory = arena.take<std::byte>(Store<I>::bytes(blocks << block_bits));
    return memory ? Store<I>::at(memory, blocks << block_bits) : Store<I>{};
  }
};

}  // namespace tally::detail::sorting
