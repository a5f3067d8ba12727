// Step 5, IPS4o's cleanup: the leftovers and the overflow blocks fill the gaps at the two ends of each bucket.
//
// An overflow block is saved to the workspace before step 4 can overwrite it. A few threads copy each block, and the
// scan of step 3 has given every key a place of its own, so no atomics are needed.
#pragma once

#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

template <class I, int Lanes>
struct SaveOverflowKernel {
  Batch<I> batch;

  KOKKOS_FUNCTION void operator()(Size thread) const {
    const Size index = thread / Lanes;
    const Slot slot = batch.bucket[index].overflow;
    if (slot == no_slot) return;
    const Size first = batch.origin(static_cast<int>(index >> batch.bucket_bits)) + (Size{slot} << batch.block_bits);
    for (Size i = thread % Lanes; i < batch.block(); i += Lanes) {
      batch.overflow_blocks.set((index << batch.block_bits) + i, batch.records.get(first + i));
    }
  }
};

/// Places one stripe's leftovers of one bucket. A task's first stripe adds the overflow block.
template <class I, int Lanes>
struct CleanupKernel {
  Batch<I> batch;

  KOKKOS_FUNCTION void operator()(Size thread) const {
    const Size entry = thread / Lanes, stripe = entry >> batch.bucket_bits;
    int task = 0;
    for (int high = batch.tasks; high - task > 1;) {
      const int middle = (task + high) / 2;
      (batch.stripes_of(middle).begin <= stripe ? task : high) = middle;
    }
    const Interval stripes = batch.stripes_of(task);
    if (stripe >= stripes.end) return;
    const Size index = (Size{task} << batch.bucket_bits) + (entry & (batch.buckets() - 1));
    const Bucket bucket = batch.bucket[index];
    const auto place = [&](const Buffer<I>& buffer, Size block, Size count, Size before) {
      for (Size i = thread % Lanes; i < count; i += Lanes) {
        const Size skip = before + i < bucket.head ? 0 : Size{bucket.placed} << batch.block_bits;
        batch.records.set(bucket.begin + before + i + skip, buffer.get((block << batch.block_bits) + i));
      }
    };
    place(batch.leftover, entry, batch.counts[entry].leftover, batch.offsets[entry].leftover);
    if (stripe == stripes.begin && bucket.overflow != no_slot)
      place(batch.overflow_blocks, index, batch.block(), bucket.leftover);
  }
};

template <template <class, int> class Kernel, class Exec, class I>
void copy_blocks(const char* label, const Exec& exec, const Batch<I>& batch, Size blocks) {
  constexpr int lanes = on_host<Exec> ? 1 : 8;  // for each block: enough for an access to fill a memory sector
  Kokkos::parallel_for(label, Range<Exec>(exec, 0, blocks * lanes), Kernel<I, lanes>{batch});
}

}  // namespace tally::detail::sorting
