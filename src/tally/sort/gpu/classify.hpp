// Step 2 on a GPU: local classification, as in IPS4o, with the buffer blocks in team scratch.
//
// A team walks its stripe in tiles of a few keys to a thread. Each thread finds its keys' buckets, ranks them within
// the buckets by scratch atomics, and stores them in the buckets' buffers. The team then flushes each full buffer, as
// one coalesced block, to the front of the stripe. Keys that found their buffer full are *spilled*: they stay in
// registers until that flush. What remains in the buffers at the end is saved as the stripe's leftovers.
//
// Invariant: a team has always read at least as many keys as it has written, so a block never overwrites an unread key.
#pragma once

#include <cstdint>

#include "tally/core/teams.hpp"
#include "tally/sort/partition/batch.hpp"
#include "tally/sort/partition/splitter_index.hpp"

namespace tally::detail::sorting {

template <class I>
struct ClassifyKernel {
  using Key = typename I::Key;
  static constexpr int threads = 512, teams_per_multiprocessor = 2;  // one team works while the other waits
  static constexpr int per_thread = I::bytes <= 8 ? 8 : 4;           // as many items as 64 registers hold
  /// Blocks of at least 256 bytes move at full speed, and keep their metadata to 1.6% of the array.
  static constexpr int block_bits = I::bytes == 4 ? 6 : I::bytes == 16 ? 4 : 5, block = 1 << block_bits;
  Batch<I> batch;

  /// At the start of scratch. The buffers follow.
  struct alignas(16) TempStorage {
    static constexpr int buckets = SplitterIndex<Key>::most_buckets;
    typename SplitterIndex<Key>::Tables tables;
    std::uint32_t filled[buckets];   ///< by bucket: the keys in its buffer, and beyond it in registers
    std::uint32_t blocks[buckets];   ///< by bucket: the blocks written so far
    std::uint32_t output[buckets];   ///< by bucket: this tile's first block << 16 | its number of blocks
    std::uint32_t flushes[buckets];  ///< for each buffer that filled this tile: its block << 16 | its bucket
    std::uint32_t cursor;            ///< this tile's blocks << 16 | its flushes
  };

  static std::size_t scratch(int bucket_bits) { return sizeof(TempStorage) + Buffer<I>::bytes(block << bucket_bits); }

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    TempStorage& storage = *team.template scratch<TempStorage>();
    const auto buffers =
        Buffer<I>::at(team.template scratch<std::byte>(sizeof(TempStorage)), block << batch.bucket_bits);
    const Interval tasks = batch.tasks_of(team.league_rank());
    for (int task = static_cast<int>(tasks.begin); task < tasks.end; ++task) {
      for (int b = team.rank(); b < batch.buckets(); b += team.size()) storage.filled[b] = storage.blocks[b] = 0;
      if (team.rank() == 0) storage.cursor = 0;
      const SplitterIndex<Key> index(team, storage.tables, batch.splitters + (Size{task} << batch.bucket_bits),
                                     batch.bucket_bits);
      const Stripe stripe = batch.stripe(team.league_rank(), task);
      const Slot written = gather(team, storage, buffers, index, stripe);
      team.barrier();
      save_leftovers(team, storage, buffers, stripe.id);
      if (team.rank() == 0) batch.written[stripe.id] = written;
      team.barrier();
    }
  }

 private:
  /// Classifies a stripe tile by tile, and returns the number of blocks that it wrote.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION Slot gather(const Team& team, TempStorage& storage, const Buffer<I>& buffers,
                                          const SplitterIndex<Key>& index, const Stripe& stripe) const {
    const int tile = per_thread * team.size(), offset = (team.rank() - team.lane()) * per_thread + team.lane();
    Slot slot = stripe.first_slot;
    for (Size first = stripe.keys.begin; first < stripe.keys.end; first += tile) {
      I items[per_thread];
      Key codes[per_thread];
      int ranks[per_thread];
      // A warp reads neighbouring keys. `count` runs from this thread's first key to the end of the tile.
      const int count = static_cast<int>(Kokkos::min<Size>(stripe.keys.end - first, tile)) - offset;
      batch.records.template get_all<Team::warp_size>(items, count > 0 ? first + offset : first, count > 0 ? count : 1);
      batch.records.encode_all(items, codes);
      index.find(codes, ranks);
      rank_keys(team, storage, ranks, count);
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (ranks[i] >= 0 && ranks[i] < first_spilled) buffers.set(index_of(ranks[i]), items[i]);
      }
      team.barrier();
      list_full_buffers(team, storage, slot);
      team.barrier();
      const std::uint32_t blocks = storage.cursor >> 16, flushes = storage.cursor & 0xffff;
      const Records<I> out = batch.records.from(stripe.keys.begin + (Size{slot - stripe.first_slot} << block_bits));
      flush(team, storage, buffers, flushes, out);
      team.barrier();
      if (team.rank() == 0) storage.cursor = 0;
      if (blocks == flushes) {  // no bucket filled its buffer twice
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          if (ranks[i] >= first_spilled) buffers.set(index_of(ranks[i]) - block, items[i]);
        }
      } else {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          if (ranks[i] >= first_spilled) place_spilled(storage, buffers, items[i], ranks[i], out, slot);
        }
      }
      slot += blocks;
    }
    return slot - stripe.first_slot;
  }

  /// A packed rank is a key's place in its bucket << 16 | its index in the buffers.
  static constexpr int no_rank = -1, first_spilled = block << 16;
  KOKKOS_FORCEINLINE_FUNCTION static int pack_rank(int bucket, int place) { return place * 0x10001 + bucket * block; }
  KOKKOS_FORCEINLINE_FUNCTION static int index_of(int rank) { return rank & 0xffff; }

  /// Turns buckets into packed ranks. Presorted keys send a whole warp to one counter, so that atomic is aggregated.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION static void rank_keys(const Team& team, TempStorage& storage, int (&ranks)[per_thread],
                                                    int count) {
    const int common = team.shuffle(ranks[0], 0);
    int differences = count > (per_thread - 1) * Team::warp_size ? 0 : 1;
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) differences |= ranks[i] ^ common;
    if (team.all(differences == 0)) {
      const int taken = team.lane() == 0 ? team.fetch_add(&storage.filled[common], per_thread * Team::warp_size) : 0;
      const int first = team.shuffle(taken, 0) + team.lane();
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) ranks[i] = pack_rank(common, first + i * Team::warp_size);
    } else {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        ranks[i] =
            i * Team::warp_size < count ? pack_rank(ranks[i], team.fetch_add(&storage.filled[ranks[i]], 1)) : no_rank;
      }
    }
  }

  /// Gives each bucket that has whole blocks their slots, from `slot` on.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void list_full_buffers(const Team& team, TempStorage& storage, Slot slot) const {
    for (int b = team.rank(); b < batch.buckets(); b += team.size()) {
      const std::uint32_t blocks = storage.filled[b] >> block_bits;
      if (blocks == 0) continue;
      const std::uint32_t before = team.fetch_add(&storage.cursor, blocks << 16 | 1);
      storage.output[b] = (before & 0xffff0000) | blocks;
      storage.flushes[before & 0xffff] = (before & 0xffff0000) | b;
      storage.filled[b] &= block - 1;
      storage.blocks[b] += blocks;
      batch.target[slot + (before >> 16)] = b;
    }
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION static void flush(const Team& team, const TempStorage& storage, const Buffer<I>& buffers,
                                                std::uint32_t count, const Records<I>& out) {
    constexpr std::uint32_t lanes = Team::warp_size < block / 2 ? Team::warp_size : block / 2;  // share a block
    const std::uint32_t thread = team.rank(), lane = thread % lanes;
    for (std::uint32_t f = thread / lanes; f < count; f += team.size() / lanes) {
      const std::uint32_t entry = storage.flushes[f];
      const Records<I> to = out.from((entry >> 16) * block + lane, lanes);
      TALLY_UNROLL
      for (std::uint32_t i = 0; i < block / lanes; ++i)
        to.set(i, buffers.get((entry & 0xffff) * block + lane + i * lanes));
    }
  }

  /// A spilled key goes into its emptied buffer, unless it is part of a further whole block.
  KOKKOS_FORCEINLINE_FUNCTION void place_spilled(const TempStorage& storage, const Buffer<I>& buffers, const I& item,
                                                 int rank, const Records<I>& out, Slot slot) const {
    const std::uint32_t place = rank >> 16, bucket = (index_of(rank) - place) / block, output = storage.output[bucket];
    if (place / block == (output & 0xffff)) return buffers.set(bucket * block + place % block, item);
    out.set((output >> 16) * block + place, item);
    if (place % block == 0) batch.target[slot + (output >> 16) + place / block] = bucket;
  }

  template <TeamHandle Team>
  KOKKOS_FUNCTION void save_leftovers(const Team& team, const TempStorage& storage, const Buffer<I>& buffers,
                                      int stripe) const {
    const Size first = Size{stripe} << batch.bucket_bits;
    for (int b = team.rank(); b < batch.buckets(); b += team.size()) {
      batch.counts[first + b] = {storage.blocks[b], storage.filled[b]};
    }
    for (std::uint32_t i = team.rank(); i < std::uint32_t{block} << batch.bucket_bits; i += team.size()) {
      if (i % block < storage.filled[i / block]) batch.leftover.set(first * block + i, buffers.get(i));
    }
  }
};

/// HostClassifier has the same members.
template <class Exec, class I>
class TeamClassifier {
  using Kernel = ClassifyKernel<I>;

 public:
  static constexpr int block_bits = Kernel::block_bits;

  explicit TeamClassifier(const Context<Exec>& context) : context_(context), limits_(backend::limits(context.exec)) {}

  [[nodiscard]] int most_bucket_bits() const {
    int bits = SplitterIndex<typename I::Key>::most_bucket_bits;
    while (Kernel::scratch(bits) > limits_.scratch) --bits;
    return bits;
  }
  [[nodiscard]] int teams() const {
    return resident_teams<Exec>(limits_, team_size(), Kernel::teams_per_multiprocessor);
  }

  void classify(const Batch<I>& batch) const {
    const backend::Shape shape{batch.teams, team_size(), Kernel::scratch(batch.bucket_bits)};
    backend::launch<Kernel::threads, Kernel::teams_per_multiprocessor>("tally::sort::partition::classify",
                                                                       context_.exec, shape, Kernel{batch});
  }

 private:
  [[nodiscard]] int team_size() const { return team_size_for(context_, limits_, Kernel::threads, Kernel::threads); }

  Context<Exec> context_;
  backend::Limits limits_;
};

}  // namespace tally::detail::sorting
