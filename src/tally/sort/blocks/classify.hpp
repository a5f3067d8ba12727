// IPS4o's local classification. A thread walks its stripe, finds each key's bucket and adds the key to that bucket's
// buffer. A full buffer is flushed, as one block, to the front of the stripe. What remains are the stripe's leftovers.
//
// Invariant: a thread has always read at least as many keys as it has written, so no block overwrites an unread key.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "tally/backend/unroll.hpp"
#include "tally/primitives/warp.hpp"
#include "tally/sort/blocks/batch.hpp"
#include "tally/sort/host/groups.hpp"
#include "tally/sort/partition/splitter_index.hpp"

namespace tally::detail::sorting {

/// Adds N items to their buffers; or none, where a buffer would fill.
template <int N, class I>
bool put_together(const Buffer<I> buffers, std::uint32_t* next, const I* items, const int* buckets) {
  constexpr std::uint32_t block = 1 << block_bits_of<I>;
  std::uint32_t bucket[N], place[N], carries = 0;
  TALLY_UNROLL_8
  for (int i = 0; i < N; ++i) bucket[i] = buckets[i];
  TALLY_UNROLL_8
  for (int i = 0; i < N; ++i) {
    place[i] = next[bucket[i]]++;
    carries |= place[i] ^ (place[i] + 1);
  }
  if (carries >= block) {
    for (int i = 0; i < N; ++i) --next[buckets[i]];
    return false;
  }
  TALLY_UNROLL_8
  for (int i = 0; i < N; ++i) buffers.set(place[i], items[i]);
  return true;
}

template <class I>
TALLY_COLD void write_block(const Records<I> to, const Buffer<I> from) {
  constexpr Size block = 1 << block_bits_of<I>;
  if (to.contiguous()) {
    std::memcpy(to.keys, from.keys, block * sizeof(*from.keys));
    if constexpr (I::has_payload) std::memcpy(to.payload, from.payload, block * sizeof(*from.payload));
  } else {
    for (Size i = 0; i < block; ++i) to.set(i, from.get(i));
  }
}

template <class I>
void classify_stripe(const BlockBatch<I>& batch, const Stripe& stripe) {
  using Key = typename I::Key;
  constexpr std::uint32_t block = 1 << block_bits_of<I>;
  constexpr int tile = 64;  // keys whose buckets are found together, which SIMD can do
  const Records<I> records = batch.records.slice(stripe.keys);
  const Size first_count = Size{stripe.id} << batch.bucket_bits;
  const Buffer<I> buffers = batch.leftover.from(first_count * block);
  typename SplitterIndex<Key>::Tables tables{};
  const SplitterIndex<Key> index(SingleLane{}, tables,
                                 batch.splitters.lowest + (Size{stripe.task} << batch.bucket_bits), batch.bucket_bits);
  std::array<std::uint32_t, SplitterIndex<Key>::most_buckets> next, blocks{};
  for (int b = 0; b < batch.buckets(); ++b) next[b] = b * block;

  Size written = 0;
  const auto put = [&](const I& item, int b) {
    buffers.set(next[b]++, item);
    if (next[b] % block != 0) return;
    next[b] -= block;
    ++blocks[b];
    write_block(records.from(written * block), buffers.from(next[b]));
    batch.target[stripe.first_slot + written++] = b;
  };
  for (Size done = 0; done < records.size; done += tile) {
    const int count = static_cast<int>(std::min<Size>(tile, records.size - done));
    I items[tile];
    Key codes[tile];
    int buckets[tile];
    records.template get_all<1>(items, done, count);
    records.encode_all(items, codes);
    index.find(codes, buckets);
    in_groups(count, [&]<int N>(Size first) {
      if (put_together<N>(buffers, next.data(), items + first, buckets + first)) return;
      for (Size i = first; i < first + N; ++i) put(items[i], buckets[i]);
    });
  }
  for (int b = 0; b < batch.buckets(); ++b) batch.counts[first_count + b] = {blocks[b], next[b] % block};
  batch.written[stripe.id] = static_cast<Slot>(written);
}

}  // namespace tally::detail::sorting
