// Prefix sums of the counts give each bucket its range, and each block its target slot. No key moves, and afterwards no
// two blocks have the same target.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tally/sort/blocks/batch.hpp"

namespace tally::detail::sorting {

/// Lays out a task's buckets. `unsorted` gets the keys of each, or nothing where all are equal.
inline void scan_buckets(const Metadata& meta, int t, const bool* all_equal, Interval* unsorted) {
  const Task task = meta.task[t];
  const Interval stripes = meta.stripes_of(t);
  Size begin = 0;
  for (int b = 0; b < meta.buckets(); ++b) {
    Count total{0, 0};
    for (Size stripe = stripes.begin; stripe < stripes.end; ++stripe) {
      const Size entry = (stripe << meta.bucket_bits) + b;
      meta.offsets[entry] = total;
      total = {total.blocks + meta.counts[entry].blocks, total.leftover + meta.counts[entry].leftover};
    }
    const Size first = divide_up(begin, meta.block()),
               end = begin + (Size{total.blocks} << meta.block_bits) + total.leftover;
    const Size index = (Size{t} << meta.bucket_bits) + b;
    Bucket& bucket = meta.bucket[index];
    bucket.begin = task.keys.begin + begin;
    bucket.first_slot = static_cast<Slot>(task.first_part + first);
    // A bucket that begins within a slot may have room for one whole block less than it has.
    bucket.placed = static_cast<Slot>(std::clamp<Size>((end >> meta.block_bits) - first, 0, total.blocks));
    bucket.overflow = no_slot;
    bucket.head = static_cast<std::uint32_t>((first << meta.block_bits) - begin);
    bucket.leftover = total.leftover;
    unsorted[index] = {bucket.begin, all_equal[index] ? bucket.begin : task.keys.begin + end};
    begin = end;
  }
}

inline void route_stripe(const Metadata& meta, const Stripe& stripe) {
  Bucket* const buckets = meta.bucket + (Size{stripe.task} << meta.bucket_bits);
  const Count* const before = meta.offsets + (Size{stripe.id} << meta.bucket_bits);
  std::vector<Slot> next(meta.buckets());
  for (int b = 0; b < meta.buckets(); ++b) next[b] = before[b].blocks;
  const Slot first_empty = stripe.first_slot + meta.written[stripe.id];
  for (Slot slot = stripe.first_slot; slot < first_empty; ++slot) {
    Bucket& bucket = buckets[meta.target[slot]];
    const Slot number = next[meta.target[slot]]++;
    if (number >= bucket.placed) bucket.overflow = slot;
    meta.target[slot] =
        number >= bucket.placed || bucket.first_slot + number == slot ? vacant : bucket.first_slot + number;
  }
  std::fill(meta.target + first_empty, meta.target + stripe.end_slot, vacant);
}

}  // namespace tally::detail::sorting
