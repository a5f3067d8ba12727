// The state of one round of partitioning on a host, which its steps share, and its layout in the arena.
//
// A task is cut into *slots* that hold one block of keys each. Each thread takes an equal run of slots; the part of
// that run within one task is a *stripe*. The keys of a stripe and bucket that fill no block are its *leftovers*.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/core/arena.hpp"
#include "tally/sort/partition/task.hpp"

namespace tally::detail::sorting {

using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};
/// In place of a target, `vacant` says that the slot holds nothing to move, and `claimed` that a thread has its block.
inline constexpr Slot vacant = no_slot, claimed = no_slot - 1;

/// Blocks of about 2 KiB: each costs a miss in the TLB, and all buffers must stay near the core.
template <class I>
inline constexpr int block_bits_of = I::bytes == 4   ? 9
                                     : I::bytes == 8 ? 8
                                                     : 7;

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
};

struct BlockGeometry {
  int bucket_bits, block_bits;
  int tasks, threads;
  Slot slots;

  [[nodiscard]] int buckets() const { return 1 << bucket_bits; }
  [[nodiscard]] int block() const { return 1 << block_bits; }
  [[nodiscard]] Slot slots_per_thread() const { return divide_up(slots, threads); }
  [[nodiscard]] Size all_buckets() const { return Size{tasks} << bucket_bits; }
  /// A stripe's id is its thread's number plus its task's, which leaves some ids unused.
  [[nodiscard]] Size stripe_buckets() const { return Size{threads + tasks - 1} << bucket_bits; }
};

/// All that does not depend on the width of the keys.
struct Metadata : BlockGeometry {
  Task* task;      ///< with one more, whose first part is `slots`
  Slot* written;   ///< by stripe: the blocks at its front
  Count* counts;   ///< by stripe and bucket
  Count* offsets;  ///< the exclusive scan of those over the task's stripes
  Bucket* bucket;  ///< by task and bucket
  Slot* target;    ///< by slot: its block's bucket; once routed, the slot where its block belongs

  Metadata(const BlockGeometry& geometry, Arena& arena)
      : BlockGeometry(geometry),
        task(arena.take<Task>(tasks + 1)),
        written(arena.take<Slot>(threads + tasks)),
        counts(arena.take<Count>(stripe_buckets())),
        offsets(arena.take<Count>(stripe_buckets())),
        bucket(arena.take<Bucket>(all_buckets())),
        target(arena.take<Slot>(slots)) {}

  /// Where slot 0 would begin, were all slots in this task.
  [[nodiscard]] Size origin(int t) const { return task[t].keys.begin - (Size{task[t].first_part} << block_bits); }

  /// The ids of a task's stripes.
  [[nodiscard]] Interval stripes_of(int t) const {
    return {Size{task[t].first_part / slots_per_thread()} + t,
            Size{(task[t + 1].first_part - 1) / slots_per_thread()} + t + 1};
  }

  /// Calls body(stripe) for each of a thread's stripes.
  template <class Body>
  void for_stripes(int thread, const Body& body) const {
    const Slot stop = std::min<Slot>((thread + 1) * slots_per_thread(), slots);
    for (Slot first = thread * slots_per_thread(), end = 0; first < stop; first = end) {
      const int t = task_of(task, tasks, first);
      end = std::min(stop, task[t + 1].first_part);
      const Size last_key = std::min(origin(t) + (Size{end} << block_bits), task[t].keys.end);
      body(Stripe{thread + t, t, first, end, {origin(t) + (Size{first} << block_bits), last_key}});
    }
  }
};

template <class I>
struct BlockBatch : Metadata {
  Records<I> records;
  Splitters<typename I::Key> splitters;
  Buffer<I> leftover;         ///< by stripe and bucket: a block's room for the keys that filled no block
  Buffer<I> overflow_blocks;  ///< by task and bucket: room for the overflow block

  BlockBatch(const BlockGeometry& geometry, const Records<I>& all, Arena& arena)
      : Metadata(geometry, arena),
        records(all),
        splitters(all_buckets(), arena),
        leftover(Buffer<I>::take(arena, stripe_buckets() << block_bits)),
        overflow_blocks(Buffer<I>::take(arena, all_buckets() << block_bits)) {}
};

}  // namespace tally::detail::sorting
