// Step 2 on a host: as classify.hpp, but a stripe has one thread, which needs no atomics and no barriers, and
// gathers its keys straight in the room for the loose ones.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tally/backend/unroll.hpp"
#include "tally/sort/partition/batch.hpp"
#include "tally/sort/partition/finder.hpp"
#include "tally/sort/partition/host_groups.hpp"

namespace tally::detail::sorting {

template <class Exec, class I>
class HostClassifier {
  using Key = typename I::Key;
  static constexpr int most_buckets = Finder<Key>::most_buckets;
  static constexpr int turn = 64;  // keys whose buckets are found together, which SIMD can do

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
  static constexpr std::uint32_t block = 1 << block_bits;

  /// Adds N items to their buffers; or none, where a buffer would fill.
  template <int N>
  static bool put_together(const Store<I> buffers, std::uint32_t* next, const I* items, const int* buckets) {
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

  TALLY_COLD static void write_block(const Records<I> to, const Store<I> from) {
    if (to.contiguous()) {
      std::copy_n(from.keys, block, to.as_store().keys);
      if constexpr (I::has_payload) std::copy_n(from.payload, block, to.as_store().payload);
    } else {
      for (Size i = 0; i < block; ++i) to.set(i, from.get(i));
    }
  }

  static void classify_stripe(const Batch<I>& batch, const Stripe& stripe) {
    const Records<I> records = batch.records.slice(stripe.keys);
    const Size holdings = Size{stripe.id} << batch.bucket_bits;
    const Store<I> buffers = batch.loose.from(holdings * block);
    typename Finder<Key>::Tables tables{};
    const Finder<Key> finder(Alone{}, tables, batch.floor + (Size{stripe.task} << batch.bucket_bits),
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
    for (Size done = 0; done < records.size; done += turn) {
      const int count = static_cast<int>(std::min<Size>(turn, records.size - done));
      I items[turn];
      Key codes[turn];
      int buckets[turn];
      records.template get_all<1>(items, done, count);
      records.order.encode_all(items, codes);
      finder.find(codes, buckets);
      in_groups(count, [&]<int N>(Size first) {
        if (put_together<N>(buffers, next.data(), items + first, buckets + first)) return;
        for (Size i = first; i < first + N; ++i) put(items[i], buckets[i]);
      });
    }
    for (int b = 0; b < batch.buckets(); ++b) batch.held[holdings + b] = {blocks[b], next[b] % block};
    batch.written[stripe.id] = static_cast<Slot>(written);
  }

  Exec exec_;
};

}  // namespace tally::detail::sorting
