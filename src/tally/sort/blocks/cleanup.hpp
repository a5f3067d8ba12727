// IPS4o's cleanup: the leftovers and the overflow blocks fill the gaps at the two ends of each bucket. The scan has
// given every key a place of its own, so no atomics are needed.
#pragma once

#include "tally/sort/blocks/batch.hpp"

namespace tally::detail::sorting {

/// Saves a bucket's overflow block to the workspace, before the permutation can overwrite it.
template <class I>
void save_overflow(const BlockBatch<I>& batch, Size index) {
  const Slot slot = batch.bucket[index].overflow;
  if (slot == no_slot) return;
  const Records<I> from =
      batch.records.from(batch.origin(static_cast<int>(index >> batch.bucket_bits)) + (Size{slot} << batch.block_bits));
  const Buffer<I> to = batch.overflow_blocks.from(index << batch.block_bits);
  for (Size i = 0, block = batch.block(); i < block; ++i) to.set(i, from.get(i));
}

/// Places the leftovers and the overflow block of one bucket.
template <class I>
void fill_gaps(const BlockBatch<I>& batch, Size index) {
  const Bucket bucket = batch.bucket[index];
  const Records<I> to = batch.records.from(bucket.begin);
  const Size placed = Size{bucket.placed} << batch.block_bits;
  const auto place = [&](const Buffer<I> from, Size count, Size before) {
    for (Size i = 0; i < count; ++i) to.set(before + i + (before + i < bucket.head ? 0 : placed), from.get(i));
  };
  const Interval stripes = batch.stripes_of(static_cast<int>(index >> batch.bucket_bits));
  for (Size stripe = stripes.begin; stripe < stripes.end; ++stripe) {
    const Size entry = (stripe << batch.bucket_bits) + (index & (batch.buckets() - 1));
    place(batch.leftover.from(entry << batch.block_bits), batch.counts[entry].leftover, batch.offsets[entry].leftover);
  }
  if (bucket.overflow != no_slot)
    place(batch.overflow_blocks.from(index << batch.block_bits), batch.block(), bucket.leftover);
}

}  // namespace tally::detail::sorting
