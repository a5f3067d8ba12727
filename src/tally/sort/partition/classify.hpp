// Step 2: each team reads its stripes and gathers the keys by bucket in scratch. A buffer that fills is written
// back as a block to the front of the stripe, over keys already read. What is left at the end is saved as loose.
#pragma once

#include <cstdint>

#include "tally/core/teams.hpp"
#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

/// The bucket whose floor is node `node` (from 1) of a binary search tree stored level by level.
KOKKOS_INLINE_FUNCTION int bucket_at_node(int node, int bucket_bits) {
  const int depth = bits_for(node + 1) - 1;
  return (2 * (node - (1 << depth)) + 1) << (bucket_bits - 1 - depth);
}

template <class I>
struct ClassifyKernel {
  using Key = typename I::Key;
  static constexpr int threads = 512, teams_per_multiprocessor = 2;  // one team loads while the other searches
  static constexpr int per_thread = I::bytes <= 8 ? 8 : 4;           // as many items as 64 registers hold
  Batch<I> batch;

  struct Scratch {
    Store<I> buffers;
    Key* tree;
    std::uint32_t* filled;   ///< by bucket: the keys in its buffer, and beyond it in registers
    std::uint32_t* output;   ///< by bucket: this turn's first block << 16 | its number of blocks
    std::uint32_t* flushes;  ///< for each buffer that filled this turn: its block << 16 | its bucket
    std::uint32_t* cursor;   ///< this turn's blocks << 16 | its flushes

    KOKKOS_FUNCTION Scratch(std::byte* memory, int buckets, int block)
        : buffers(Store<I>::at(memory, buckets * block)),
          tree(reinterpret_cast<Key*>(memory + Store<I>::bytes(buckets * block))),
          filled(reinterpret_cast<std::uint32_t*>(tree + buckets)),
          output(filled + buckets),
          flushes(output + buckets),
          cursor(flushes + buckets) {}

    static std::size_t bytes(int buckets, int block) {
      return Store<I>::bytes(buckets * block) + buckets * sizeof(Key) + (3 * buckets + 1) * sizeof(std::uint32_t);
    }
  };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Scratch scratch(team.template scratch<std::byte>(), batch.buckets(), batch.block());
    const Interval tasks = batch.tasks_of(team.league_rank());
    for (Size task = tasks.begin; task < tasks.end; ++task) {
      const Stripe stripe = batch.stripe(team.league_rank(), static_cast<int>(task));
      for (int b = team.rank(); b < batch.buckets(); b += team.size()) {
        if (b > 0) scratch.tree[b] = batch.floor[(task << batch.bucket_bits) + bucket_at_node(b, batch.bucket_bits)];
        scratch.filled[b] = 0;
        batch.held[(Size{stripe.id} << batch.bucket_bits) + b].blocks = 0;
      }
      if (team.rank() == 0) *scratch.cursor = 0;
      team.barrier();
      Slot written = 0;
      for (Size next = stripe.keys.begin; next < stripe.keys.end; next += per_thread * team.size()) {
        written += turn(team, scratch, stripe, next, written);
      }
      team.barrier();
      save_loose(team, scratch, stripe);
      if (team.rank() == 0) batch.written[stripe.id] = written;
      team.barrier();
    }
  }

 private:
  /// Takes a place in each lane's bucket. Presorted keys send a whole warp to one counter, so it goes there once.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t take_place(const Team& team, std::uint32_t* filled, int bucket,
                                                              bool valid) {
    const bool as_first_lane = bucket == team.shuffle(bucket, 0);
    if (team.all(valid && as_first_lane)) {
      const std::uint32_t first = team.lane() == 0 ? team.fetch_add(&filled[bucket], Team::warp_size) : 0;
      return team.shuffle(first, 0) + team.lane();
    }
    return valid ? team.fetch_add(&filled[bucket], 1) : 0;
  }

  /// Classifies the keys from `next` on, a few to a thread, and returns the number of blocks that it wrote.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Slot turn(const Team& team, const Scratch& scratch, const Stripe& stripe, Size next,
                                        Slot written) const {
    const int block_bits = batch.block_bits, block = batch.block();
    const int count = static_cast<int>(Kokkos::min<Size>(stripe.keys.end - next, per_thread * team.size()));
    const Records<I> in = batch.records.slice({next, stripe.keys.end});
    const Records<I> out = batch.records.slice({stripe.keys.begin + (Size{written} << block_bits), stripe.keys.end});
    std::uint8_t* const tags = batch.tag + stripe.first_slot + written;

    I items[per_thread];
    int bucket[per_thread], place[per_thread];
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) items[i] = in.get(Kokkos::min(team.rank() + i * team.size(), count - 1));
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) items[i] = in.encoded(items[i]), bucket[i] = 1;
    for (int level = 0; level < batch.bucket_bits; ++level) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) bucket[i] = 2 * bucket[i] + (items[i].key >= scratch.tree[bucket[i]]);
    }
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const bool valid = team.rank() + i * team.size() < count;
      items[i] = in.decoded(items[i]);
      bucket[i] -= batch.buckets();
      place[i] = static_cast<int>(take_place(team, scratch.filled, bucket[i], valid));
      if (valid && place[i] < block) scratch.buffers.set((bucket[i] << block_bits) + place[i], items[i]);
    }
    team.barrier();

    for (int b = team.rank(); b < batch.buckets(); b += team.size()) {
      const std::uint32_t blocks = scratch.filled[b] >> block_bits;
      if (blocks == 0) continue;
      const std::uint32_t before = team.fetch_add(scratch.cursor, blocks << 16 | 1);
      scratch.output[b] = (before & 0xffff0000) | blocks;
      scratch.flushes[before & 0xffff] = (before & 0xffff0000) | b;
      scratch.filled[b] &= block - 1;
      tags[before >> 16] = static_cast<std::uint8_t>(b);
      Kokkos::atomic_add(&batch.held[(Size{stripe.id} << batch.bucket_bits) + b].blocks, blocks);  // no wait for it
    }
    team.barrier();

    const std::uint32_t totals = *scratch.cursor;
    for (int i = team.rank(); i < static_cast<int>(totals & 0xffff) << block_bits; i += team.size()) {
      const int flush = static_cast<int>(scratch.flushes[i >> block_bits]), column = i & (block - 1);
      out.set((flush >> 16 << block_bits) + column, scratch.buffers.get(((flush & 0xffff) << block_bits) + column));
    }
    team.barrier();

    // Keys that found their buffer full start it anew, unless they make up further whole blocks.
    if (team.rank() == 0) *scratch.cursor = 0;
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      if (place[i] < block) continue;
      const int output = static_cast<int>(scratch.output[bucket[i]]), column = place[i] & (block - 1);
      if (place[i] >> block_bits == (output & 0xffff)) {
        scratch.buffers.set((bucket[i] << block_bits) + column, items[i]);
      } else {
        out.set((output >> 16 << block_bits) + place[i], items[i]);
        if (column == 0) tags[(output >> 16) + (place[i] >> block_bits)] = static_cast<std::uint8_t>(bucket[i]);
      }
    }
    return totals >> 16;
  }

  template <class Team>
  KOKKOS_FUNCTION void save_loose(const Team& team, const Scratch& scratch, const Stripe& stripe) const {
    const Size first = Size{stripe.id} << batch.bucket_bits;
    for (int b = team.rank(); b < batch.buckets(); b += team.size()) batch.held[first + b].loose = scratch.filled[b];
    for (int i = team.rank(); i < batch.buckets() << batch.block_bits; i += team.size()) {
      if (static_cast<std::uint32_t>(i & (batch.block() - 1)) >= scratch.filled[i >> batch.block_bits]) continue;
      batch.loose.set((first << batch.block_bits) + i, scratch.buffers.get(i));
    }
  }
};

/// Classifies with teams. HostClassifier has the same members.
template <class Exec, class I>
class TeamClassifier {
  using Kernel = ClassifyKernel<I>;

 public:
  /// Blocks of at least 256 bytes move at full speed, and keep their bookkeeping to 2% of the array.
  static constexpr int block_bits = I::bytes == 4 ? 6 : I::bytes == 16 ? 4 : 5;

  explicit TeamClassifier(const Context<Exec>& context) : context_(context), limits_(backend::limits(context.exec)) {}

  [[nodiscard]] int most_bucket_bits() const {
    int bits = 8;  // a tag is a byte
    while (Kernel::Scratch::bytes(1 << bits, 1 << block_bits) > limits_.scratch) --bits;
    return bits;
  }
  [[nodiscard]] int teams() const {
    return resident_teams<Exec>(limits_, team_size(), Kernel::teams_per_multiprocessor);
  }

  void classify(const Batch<I>& batch) const {
    const backend::Shape shape{batch.teams, team_size(), Kernel::Scratch::bytes(batch.buckets(), batch.block())};
    backend::launch<Kernel::threads, Kernel::teams_per_multiprocessor>("tally::sort::partition::classify",
                                                                       context_.exec, shape, Kernel{batch});
  }

 private:
  [[nodiscard]] int team_size() const { return team_size_for(context_, limits_, Kernel::threads, Kernel::threads); }

  Context<Exec> context_;
  backend::Limits limits_;
};

}  // namespace tally::detail::sorting
