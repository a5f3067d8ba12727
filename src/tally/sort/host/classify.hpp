// Step 2 on a host: IPS4o's local classification. As in gpu/classify.hpp, full buffers are flushed over keys already
// read. But a stripe has one thread, which needs no atomics or barriers, and its buffers are the room for its
// leftovers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "tally/backend/unroll.hpp"
#include "tally/primitives/warp.hpp"
#include "tally/sort/host/groups.hpp"
#include "tally/sort/partition/batch.hpp"
#include "tally/sort/partition/splitter_index.hpp"

namespace tally::detail::sorting {

template <class Exec, class I>
class HostClassifier {
  using Key = typename I::Key;
  static constexpr int most_buckets = SplitterIndex<Key>::most_buckets;
  static constexpr int tile = 64;  // keys whose buckets are found together, which SIMD can do

 public:
  /// Blocks of about 2 KiB: each costs a miss in the TLB, and all buffers must stay near the core.
  static constexpr int block_bits = I::bytes == 4 ? 9 : I::bytes == 8 ? 8 : 7;

  explicit HostClassifier(const Context<Exec>& context) : exec_(context.exec) {}

  [[nodiscard]] int most_bucket_bits() const { return SplitterIndex<Key>::most_bucket_bits; }
  [[nodiscard]] int teams() const { return exec_.concurrency(); }

  void classify(const Batch<I>& batch) const {
    Kokkos::parallel_for("tally::sort::partition::classify", Range<Exec>(exec_, 0, batch.teams), [batch](Size team) {
      const Interval tasks = batch.tasks_of(static_cast<int>(team));
      for (Size task = tasks.begin; task < tasks.end; ++task) {
        classify_stripe(batch, batch.stripe(static_cast<int>(team), static_cast<int>(task)));
      }
    });
  }

 private:
  static constexpr std::uint32_t block = 1 << block_bits;

  /// Adds N items to their buffers; or none, where a buffer would fill.
  template <int N>
  static bool put_together(const Buffer<I> buffers, std::uint32_t* next, const I* items, const int* buckets) {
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

  TALLY_COLD static void write_block(const Records<I> to, const Buffer<I> from) {
    if (to.contiguous()) {
      std::memcpy(to.keys, from.keys, block * sizeof(Key));
      if constexpr (I::has_payload) std::memcpy(to.payload, from.payload, block * sizeof(*from.payload));
    } else {
      for (Size i = 0; i < block; ++i) to.set(i, from.get(i));
    }
  }

  static void classify_stripe(const Batch<I>& batch, const Stripe& stripe) {
    const Records<I> records = batch.records.slice(stripe.keys);
    const Size first_count = Size{stripe.id} << batch.bucket_bits;
    const Buffer<I> buffers = batch.leftover.from(first_count * block);
    typename SplitterIndex<Key>::Tables tables{};
    const SplitterIndex<Key> index(SingleLane{}, tables, batch.splitters + (Size{stripe.task} << batch.bucket_bits),
                                   batch.bucket_bits);
    std::array<std::uint32_t, most_buckets> next, blocks{};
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

  Exec exec_;
};

}  // namespace tally::detail::sorting
