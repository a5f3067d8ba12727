// The in-place block permutation, by following cycles.
//
// A thread lifts a block and leaves the slot vacant. It carries the block to its target, exchanges it for the one
// there, and goes on until it reaches a vacant slot. Each thread starts such chains from its own share of the slots.
//
// Invariant: one atomic both claims a slot and reads its target, so each block is picked up once. A thread waits only
// for one that has claimed a slot to lift from it. That one is running and waits for nothing, so there is no deadlock.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/sort/blocks/batch.hpp"

namespace tally::detail::sorting {

/// Takes the block at `place`, and with `put` leaves the carried one there. It prefetches `next` meanwhile.
template <class I, int N>
void exchange_block(const Records<I> place, I (&carried)[N], bool put, const Records<I> next) {
  constexpr int in_flight = 8;
  for (int first = 0; first < N; first += in_flight) {
    backend::prefetch(next.from(first).keys);
    if (I::has_payload) backend::prefetch(next.from(first).payload);
    I taken[in_flight];
    TALLY_UNROLL_8
    for (int i = 0; i < in_flight; ++i) taken[i] = place.get(first + i);
    TALLY_UNROLL_8
    for (int i = 0; i < in_flight; ++i) {
      if (put) place.set(first + i, carried[first + i]);
      carried[first + i] = taken[i];
    }
  }
}

/// Sees to it that the blocks in these slots move.
template <class I>
void permute_blocks(const BlockBatch<I>& batch, Interval slots) {
  constexpr int block = 1 << block_bits_of<I>;
  const auto claim = [&](Slot slot) { return Kokkos::atomic_fetch_max(&batch.target[slot], claimed); };
  I carried[block] = {};
  for (auto start = static_cast<Slot>(slots.begin); start < slots.end; ++start) {
    Slot found = Kokkos::atomic_load(&batch.target[start]) < claimed ? claim(start) : vacant;
    if (found >= claimed) continue;
    const Size origin = batch.origin(task_of(batch.task, batch.tasks, start));
    const auto block_at = [&](Slot slot) { return batch.records.from(origin + Size{slot} * block); };
    Slot slot = start;
    for (bool carrying = false;; carrying = true) {
      while (found == claimed) found = claim(slot);
      // The next slot is claimed first, so that the walk of its page overlaps this exchange.
      const Slot next = found == vacant ? slot : found, after = found == vacant ? vacant : claim(next);
      if (after < claimed) backend::prefetch(block_at(after).keys);
      exchange_block(block_at(slot), carried, carrying, block_at(next));
      if (found == vacant) break;
      if (!carrying) {
        Kokkos::memory_fence();
        Kokkos::atomic_max(&batch.target[slot], vacant);
      }
      slot = next;
      found = after;
    }
  }
}

}  // namespace tally::detail::sorting
