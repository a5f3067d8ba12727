// Step 2 on a host: as classify.hpp, but a stripe has one thread, which needs no atomics and no barriers, and
// gathers its keys straight in the room for the loose ones.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tally/sort/partition/classify.hpp"

namespace tally::detail::sorting {

template <class Exec, class I>
class HostClassifier {
  using Key = typename I::Key;
  static constexpr int most_buckets = 256;  // a tag is a byte
  static constexpr int group = 8;           // searches in flight: enough to hide the latency of the cache

 public:
  /// Blocks of about 1 KiB: long enough for the prefetcher, and all buffers stay in a core's L2 cache.
  static constexpr int block_bits = I::bytes == 4 ? 8 : I::bytes == 8 ? 7 : 6;

  explicit HostClassifier(const Context<Exec>& context) : exec_(context.exec) {}

  [[nodiscard]] int most_bucket_bits() const { return bits_for(most_buckets); }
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
  static void classify_stripe(const Batch<I>& batch, const Stripe& stripe) {
    constexpr std::uint32_t block = 1 << block_bits;
    const int bucket_bits = batch.bucket_bits, buckets = batch.buckets();
    const Records<I> records = batch.records.slice(stripe.keys);
    const Store<I> buffers = batch.loose;
    const Size holdings = Size{stripe.id} << bucket_bits;
    std::array<Key, most_buckets> tree{};
    std::array<Holding, most_buckets> held{};
    for (int node = 1; node < buckets; ++node) {
      tree[node] = batch.floor[(Size{stripe.task} << bucket_bits) + bucket_at_node(node, bucket_bits)];
    }

    Size written = 0;
    for (Size next = 0; next < records.size; next += group) {
      const int count = static_cast<int>(std::min<Size>(group, records.size - next));
      Key codes[group];
      std::size_t nodes[group];
      for (int i = 0; i < group; ++i) {
        codes[i] = records.order.encode(records.get(next + std::min(i, count - 1)).key);
        nodes[i] = 1;
      }
      for (int level = 0; level < bucket_bits; ++level) {
        for (int i = 0; i < group; ++i) nodes[i] = 2 * nodes[i] + (codes[i] >= tree[nodes[i]]);
      }
      for (int i = 0; i < count; ++i) {
        const Size b = static_cast<Size>(nodes[i]) - buckets, buffer = (holdings + b) << block_bits;
        buffers.set(buffer + held[b].loose, records.get(next + i));
        if (++held[b].loose < block) continue;
        for (Size j = 0; j < block; ++j) records.set((written << block_bits) + j, buffers.get(buffer + j));
        batch.tag[stripe.first_slot + written++] = static_cast<std::uint8_t>(b);
        held[b] = {held[b].blocks + 1, 0};
      }
    }
    std::copy_n(held.begin(), buckets, batch.held + holdings);
    batch.written[stripe.id] = static_cast<Slot>(written);
  }

  Exec exec_;
};

}  // namespace tally::detail::sorting
