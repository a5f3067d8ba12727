// Step 2: each team reads its stripes and gathers the keys by bucket in scratch. A buffer that fills is written
// back as a block to the front of the stripe, over keys already read. What is left at the end is saved as loose.
#pragma once

#include <cstdint>

#include "tally/core/teams.hpp"
#include "tally/sort/partition/batch.hpp"
#include "tally/sort/partition/finder.hpp"

namespace tally::detail::sorting {

template <class I>
struct ClassifyKernel {
  using Key = typename I::Key;
  static constexpr int threads = 512, teams_per_multiprocessor = 2;  // one team works while the other waits
  static constexpr int per_thread = I::bytes <= 8 ? 8 : 4;           // as many items as 64 registers hold
  /// Blocks of at least 256 bytes move at full speed, and keep their bookkeeping to 1.6% of the array.
  static constexpr int block_bits = I::bytes == 4 ? 6 : I::bytes == 16 ? 4 : 5, block = 1 << block_bits;
  Batch<I> batch;

  /// At the start of scratch. The buffers follow.
  struct alignas(16) Books {
    static constexpr int buckets = Finder<Key>::most_buckets;
    typename Finder<Key>::Tables tables;
    std::uint32_t filled[buckets];   ///< by bucket: the keys in its buffer, and beyond it in registers
    std::uint32_t blocks[buckets];   ///< by bucket: the blocks written so far
    std::uint32_t output[buckets];   ///< by bucket: this turn's first block << 16 | its number of blocks
    std::uint32_t flushes[buckets];  ///< for each buffer that filled this turn: its block << 16 | its bucket
    std::uint32_t cursor;            ///< this turn's blocks << 16 | its flushes
  };

  static std::size_t scratch(int bucket_bits) { return sizeof(Books) + Store<I>::bytes(block << bucket_bits); }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    Books& books = *team.template scratch<Books>();
    const auto buffers = Store<I>::at(team.template scratch<std::byte>(sizeof(Books)), block << batch.bucket_bits);
    const Interval tasks = batch.tasks_of(team.league_rank());
    for (int task = static_cast<int>(tasks.begin); task < tasks.end; ++task) {
      for (int b = team.rank(); b < batch.buckets(); b += team.size()) books.filled[b] = books.blocks[b] = 0;
      if (team.rank() == 0) books.cursor = 0;
      const Finder<Key> finder(team, books.tables, batch.floor + (Size{task} << batch.bucket_bits), batch.bucket_bits);
      const Stripe stripe = batch.stripe(team.league_rank(), task);
      const Slot written = gather(team, books, buffers, finder, stripe);
      team.barrier();
      save_loose(team, books, buffers, stripe.id);
      if (team.rank() == 0) batch.written[stripe.id] = written;
      team.barrier();
    }
  }

 private:
  /// Classifies a stripe in turns of a few keys to a thread, and returns the number of blocks that it wrote.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Slot gather(const Team& team, Books& books, const Store<I>& buffers,
                                          const Finder<Key>& finder, const Stripe& stripe) const {
    const int turn = per_thread * team.size(), offset = (team.rank() - team.lane()) * per_thread + team.lane();
    Slot slot = stripe.first_slot;
    for (Size first = stripe.keys.begin; first < stripe.keys.end; first += turn) {
      I items[per_thread];
      Key codes[per_thread];
      int spots[per_thread];
      // A warp reads neighbouring keys. `count` runs from this thread's first key to the end of the turn.
      const int count = static_cast<int>(Kokkos::min<Size>(stripe.keys.end - first, turn)) - offset;
      batch.records.template get_all<Team::warp_size>(items, count > 0 ? first + offset : first, count > 0 ? count : 1);
      batch.records.order.encode_all(items, codes);
      finder.find(codes, spots);
      take_places(team, books, spots, count);
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (spots[i] >= 0 && spots[i] < first_late_spot) buffers.set(index_of(spots[i]), items[i]);
      }
      team.barrier();
      list_full_buffers(team, books, slot);
      team.barrier();
      const std::uint32_t blocks = books.cursor >> 16, flushes = books.cursor & 0xffff;
      const Records<I> out = batch.records.from(stripe.keys.begin + (Size{slot - stripe.first_slot} << block_bits));
      flush(team, books, buffers, flushes, out);
      team.barrier();
      if (team.rank() == 0) books.cursor = 0;
      if (blocks == flushes) {  // no bucket filled its buffer twice
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          if (spots[i] >= first_late_spot) buffers.set(index_of(spots[i]) - block, items[i]);
        }
      } else {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          if (spots[i] >= first_late_spot) place_late(books, buffers, items[i], spots[i], out, slot);
        }
      }
      slot += blocks;
    }
    return slot - stripe.first_slot;
  }

  /// A spot is a key's place in its bucket << 16 | its index in the buffers. A late one lies beyond its buffer.
  static constexpr int no_spot = -1, first_late_spot = block << 16;
  KOKKOS_FORCEINLINE_FUNCTION static int spot_of(int bucket, int place) { return place * 0x10001 + bucket * block; }
  KOKKOS_FORCEINLINE_FUNCTION static int index_of(int spot) { return spot & 0xffff; }

  /// Turns buckets into spots. Presorted keys send a whole warp to one counter, so it goes there once.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void take_places(const Team& team, Books& books, int (&spots)[per_thread],
                                                      int count) {
    const int common = team.shuffle(spots[0], 0);
    int differences = count > (per_thread - 1) * Team::warp_size ? 0 : 1;
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) differences |= spots[i] ^ common;
    if (team.all(differences == 0)) {
      const int taken = team.lane() == 0 ? team.fetch_add(&books.filled[common], per_thread * Team::warp_size) : 0;
      const int first = team.shuffle(taken, 0) + team.lane();
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) spots[i] = spot_of(common, first + i * Team::warp_size);
    } else {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        spots[i] =
            i * Team::warp_size < count ? spot_of(spots[i], team.fetch_add(&books.filled[spots[i]], 1)) : no_spot;
      }
    }
  }

  /// Gives each bucket that has whole blocks their slots, from `slot` on.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void list_full_buffers(const Team& team, Books& books, Slot slot) const {
    for (int b = team.rank(); b < batch.buckets(); b += team.size()) {
      const std::uint32_t blocks = books.filled[b] >> block_bits;
      if (blocks == 0) continue;
      const std::uint32_t before = team.fetch_add(&books.cursor, blocks << 16 | 1);
      books.output[b] = (before & 0xffff0000) | blocks;
      books.flushes[before & 0xffff] = (before & 0xffff0000) | b;
      books.filled[b] &= block - 1;
      books.blocks[b] += blocks;
      batch.target[slot + (before >> 16)] = b;
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void flush(const Team& team, const Books& books, const Store<I>& buffers,
                                                std::uint32_t count, const Records<I>& out) {
    constexpr std::uint32_t lanes = Team::warp_size < block / 2 ? Team::warp_size : block / 2;  // share a block
    const std::uint32_t rank = team.rank(), lane = rank % lanes;
    for (std::uint32_t f = rank / lanes; f < count; f += team.size() / lanes) {
      const std::uint32_t entry = books.flushes[f];
      const Records<I> to = out.from((entry >> 16) * block + lane, lanes);
      TALLY_UNROLL
      for (std::uint32_t i = 0; i < block / lanes; ++i)
        to.set(i, buffers.get((entry & 0xffff) * block + lane + i * lanes));
    }
  }

  /// A key that found its buffer full starts it anew, unless it is part of a further whole block.
  KOKKOS_FORCEINLINE_FUNCTION void place_late(const Books& books, const Store<I>& buffers, const I& item, int spot,
                                              const Records<I>& out, Slot slot) const {
    const std::uint32_t place = spot >> 16, bucket = (index_of(spot) - place) / block, output = books.output[bucket];
    if (place / block == (output & 0xffff)) return buffers.set(bucket * block + place % block, item);
    out.set((output >> 16) * block + place, item);
    if (place % block == 0) batch.target[slot + (output >> 16) + place / block] = bucket;
  }

  template <class Team>
  KOKKOS_FUNCTION void save_loose(const Team& team, const Books& books, const Store<I>& buffers, int stripe) const {
    const Size first = Size{stripe} << batch.bucket_bits;
    for (int b = team.rank(); b < batch.buckets(); b += team.size()) {
      batch.held[first + b] = {books.blocks[b], books.filled[b]};
    }
    for (std::uint32_t i = team.rank(); i < std::uint32_t{block} << batch.bucket_bits; i += team.size()) {
      if (i % block < books.filled[i / block]) batch.loose.set(first * block + i, buffers.get(i));
    }
  }
};

/// Classifies with teams. HostClassifier has the same members.
template <class Exec, class I>
class TeamClassifier {
  using Kernel = ClassifyKernel<I>;

 public:
  static constexpr int block_bits = Kernel::block_bits;

  explicit TeamClassifier(const Context<Exec>& context) : context_(context), limits_(backend::limits(context.exec)) {}

  [[nodiscard]] int most_bucket_bits() const {
    int bits = Finder<typename I::Key>::most_bucket_bits;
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
