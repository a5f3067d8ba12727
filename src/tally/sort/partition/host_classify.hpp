// Step 2 on a host: as classify.hpp, but a stripe has one thread, which needs no atomics and no barriers, and
// gathers its keys straight in the room for the loose ones.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tally/sort/partition/batch.hpp"
#include "tally/sort/partition/finder.hpp"

namespace tally::detail::sorting {

template <class Exec, class I>
class HostClassifier {
  using Key = typename I::Key;
  static constexpr int most_buckets = Finder<Key>::most_buckets;
  static constexpr int group = 64;  // keys whose buckets are found together, which SIMD can do

  /// A team of one.
  struct Alone {
    static constexpr int warp_size = 1;
    KOKKOS_FUNCTION static int rank() { return 0; }
    KOKKOS_FUNCTION static int lane() { return 0; }
    KOKKOS_FUNCTION static int size() { return 1; }
    KOKKOS_FUNCTION static void barrier() {}
    KOKKOS_FUNCTION static bool any(bool vote) { return vote; }
  };

 public:
  /// Blocks of about 2 KiB: each costs a miss in the TLB, and all buffers must stay near the core.
  static constexpr int block_bits = I::bytes == 4 ? 9 : I::bytes == 8 ? 8 : 7;

  explicit HostClassifier(const Context<Exec>& context) : exec_(context.exec) {}

  [[nodiscard]] int most_bucket_bits() const { return Finder<Key>::most_bucket_bits; }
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
  TALLY_COLD static void write_block(const Records<I> to, const Store<I> from) {
    constexpr int block = 1 << block_bits;
    if (to.contiguous()) {
      std::copy_n(from.keys, block, to.as_store().keys);
      if constexpr (I::has_payload) std::copy_n(from.payload, block, to.as_store().payload);
    } else {
      for (int i = 0; i < block; ++i) to.set(i, from.get(i));
    }
  }

  static void classify_stripe(const Batch<I>& batch, const Stripe& stripe) {
    constexpr std::uint32_t block = 1 << block_bits;
    const Records<I> records = batch.records.slice(stripe.keys);
    const Size holdings = Size{stripe.id} << batch.bucket_bits;
    const Store<I> buffers = batch.loose.from(holdings * block);
    typename Finder<Key>::Tables tables{};
    const Finder<Key> finder(Alone{}, tables, batch.floor + (Size{stripe.task} << batch.bucket_bits),
                             batch.bucket_bits);
    std::array<std::uint32_t, most_buckets> next, blocks{};
    for (int b = 0; b < batch.buckets(); ++b) next[b] = b * block;

    Size written = 0;
    for (Size done = 0; done < records.size; done += group) {
      const int count = static_cast<int>(std::min<Size>(group, records.size - done));
      I items[group];
      Key codes[group];
      int buckets[group];
      records.template get_all<1>(items, done, count);
      records.order.encode_all(items, codes);
      finder.find(codes, buckets);
      // Places first, then keys: some processors hold back every load until the stores before it have addresses.
      for (int first = 0, end = 0; first < count; first = end) {
        std::uint32_t places[group];
        bool full = false;
        for (; end < count && !full; ++end) {
          places[end] = next[buckets[end]]++;
          full = (places[end] + 1) % block == 0;
        }
        for (int i = first; i < end; ++i) buffers.set(places[i], items[i]);
        if (!full) break;
        const int b = buckets[end - 1];
        next[b] -= block;
        ++blocks[b];
        write_block(records.from(written * block), buffers.from(next[b]));
        batch.target[stripe.first_slot + written++] = b;
      }
    }
    for (int b = 0; b < batch.buckets(); ++b) batch.held[holdings + b] = {blocks[b], next[b] % block};
    batch.written[stripe.id] = static_cast<Slot>(written);
  }

  Exec exec_;
};

}  // namespace tally::detail::sorting
