// The permutation of the American flag sort, a tile of keys at a time.
//
// A team holds a tile in registers. It finds the keys' buckets, ranks them by scratch atomics and stages them in bucket
// order. One global atomic for each bucket reserves a run of places at its front. The team loads the keys that lie in
// those runs, which are its next tile, and stores the staged ones over them. A hole has nothing to load, so the tiles
// shrink at the end. Each key is read once and written once, and no team waits for another.
//
// Invariant: the teams hold as many keys as there are unfilled holes. So when every tile is empty, every front has
// passed its region's last hole, and all keys are in their regions.
#pragma once

#include <cstdint>

#include "tally/backend/global_atomics.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/primitives/warp.hpp"
#include "tally/sort/flag/batch.hpp"
#include "tally/sort/partition/splitter_index.hpp"

namespace tally::detail::sorting {

template <class I>
struct ExchangeKernel {
  using Key = typename I::Key;
  static constexpr int threads = 512, teams_per_multiprocessor = 2;  // one team works while the other waits
  static constexpr int per_thread = I::bytes == 4 ? 16 : I::bytes == 8 ? 12 : 8;  // as many items as 64 registers hold
  static constexpr int together = 4;  // the keys whose buckets are found at once; more would spill
  static constexpr int most_buckets = SplitterIndex<Key>::most_buckets, most_lanes = 64;
  FlagBatch<I> batch;

  /// Where one bucket's staged keys go.
  struct alignas(8) Run {
    std::uint32_t bias;  ///< the low word, which serves the first 2^32 keys
    int first_hole;      ///< the staged place from which the run lies over holes
  };

  /// At the start of scratch. The staged items follow, and then their buckets.
  struct alignas(16) TempStorage {
    typename SplitterIndex<Key>::Tables tables;
    Size first_hole[most_buckets];
    Size bias[most_buckets];  ///< from a staged place to one in the array
    Run runs[most_buckets];
    /// By bucket, and then a dummy for each lane, so that a missing key needs no branch. `starts` are staged places.
    std::uint32_t counts[most_buckets + most_lanes], starts[most_buckets + most_lanes];
    int keys;  ///< in the tile
  };

  static std::size_t scratch(int team_size) {
    const int tile = per_thread * team_size;
    return sizeof(TempStorage) + Buffer<I>::bytes(tile) + tile;
  }

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int lanes = Team::warp_size;
    const int buckets = batch.buckets(), lifted = batch.lifted[team.league_rank()];
    if (lifted == 0) return;
    const Assignment job = batch.assignment(team.league_rank());
    TempStorage& storage = *team.template scratch<TempStorage>();
    Stage<lanes> stage(team, batch.records, job.keys);

    I items[per_thread] = {};
    std::uint32_t ranks[per_thread];
    const Buffer<I> spare = batch.spare.from(Size{team.league_rank()} * batch.load + stage.offset);
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      ranks[i] = stage.offset + i * lanes < lifted ? 0 : stage.dummy;
      if (ranks[i] == 0) items[i] = spare.get(i * lanes);
    }
    for (int b = team.rank(); b < buckets; b += team.size()) {
      storage.counts[b] = 0;
      storage.first_hole[b] = batch.first_hole[job.first_bucket + b];
    }
    const SplitterIndex<Key> index(team, storage.tables, batch.splitters.lowest + job.first_bucket, batch.bucket_bits);
    const auto reserve = [&](int b) {
      const Size count = storage.counts[b];
      return count > 0 ? backend::global_fetch_add(&batch.front[job.first_bucket + b], count) : 0;
    };

    for (bool holds = team.any(stage.offset < lifted);; holds = team.any(stage.left > 0)) {
      if (holds) rank(team, storage, index, items, ranks);
      team.barrier();
      const Size reserved = team.rank() < buckets ? reserve(team.rank()) : 0;  // in flight until the tile is staged
      scan(team, storage);
      // The last tile leaves only now, because a store that meets a load of its line holds up the multiprocessor.
      stage.store();
      team.barrier();
      const int count = storage.keys;
      if (count == 0) return;
      if (holds) stage.fill(items, ranks);
      TALLY_NO_UNROLL
      for (int b = team.rank(); b < buckets; b += team.size()) {
        const Size position = b == team.rank() ? reserved : reserve(b), start = storage.starts[b];
        const Size full = Kokkos::clamp<Size>(storage.first_hole[b] - position, 0, storage.counts[b]);
        storage.bias[b] = position - start;
        storage.runs[b] = {static_cast<std::uint32_t>(position - start), static_cast<int>(start + full)};
        storage.counts[b] = 0;
      }
      team.barrier();
      stage.left = count - stage.offset;
      stage.load(items, ranks);
    }
  }

 private:
  /// A thread's view of the staged tile. Its places lie a warp apart, from `offset` on.
  template <int Lanes>
  struct Stage {
    const Records<I>& records;
    TempStorage& storage;
    Buffer<I> staged;
    std::uint8_t* buckets;
    int offset;
    int left = 0;  ///< the staged keys from `offset` on
    std::uint32_t dummy;
    bool is_plain;  ///< whether positions need no stride, and fit 32 bits

    template <TeamHandle Team>
    KOKKOS_FORCEINLINE_FUNCTION Stage(const Team& team, const Records<I>& all, Interval task)
        : records(all),
          storage(*team.template scratch<TempStorage>()),
          staged(Buffer<I>::at(team.template scratch<std::byte>(sizeof(TempStorage)), per_thread * team.size())),
          buckets(
              team.template scratch<std::uint8_t>(sizeof(TempStorage) + Buffer<I>::bytes(per_thread * team.size()))),
          offset((team.rank() - team.lane()) * per_thread + team.lane()),
          dummy(most_buckets + team.lane()),
          is_plain(Lanes > 1 && all.contiguous() && task.end >> 32 == 0) {
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) buckets[place(i)] = 0;
      if (team.rank() < Lanes) storage.counts[dummy] = storage.starts[dummy] = 0;
    }

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int place(int i) const { return offset + i * Lanes; }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Run run(int i) const { return storage.runs[buckets[place(i)]]; }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size position(int i) const {
      return storage.bias[buckets[place(i)]] + place(i);
    }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Records<I> plain() const {
      return {records.keys, records.payload, records.size, 1, 1, records.order};
    }

    KOKKOS_FORCEINLINE_FUNCTION void fill(const I (&items)[per_thread], std::uint32_t (&ranks)[per_thread]) const {
      TALLY_UNROLL
      for (std::uint32_t& rank : ranks) rank += storage.starts[rank & 0xffff] << 16;
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if ((ranks[i] & most_buckets) != 0) continue;
        staged.set(ranks[i] >> 16, items[i]);
        buckets[ranks[i] >> 16] = static_cast<std::uint8_t>(ranks[i]);
      }
    }

    /// Loads what lies in the runs. A place past the tile's end has a stale bucket, all of whose run lies before it.
    KOKKOS_FORCEINLINE_FUNCTION void load(I (&items)[per_thread], std::uint32_t (&ranks)[per_thread]) const {
      if (left > 0 && is_plain) {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          const Run to = run(i);
          const bool exists = i * Lanes < to.first_hole - offset;
          items[i] = exists ? plain().get(to.bias + place(i)) : I{};
          ranks[i] = exists ? 0 : dummy;
        }
        TALLY_NO_MERGE;
      } else {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          const bool exists = left > 0 && i * Lanes < run(i).first_hole - offset;
          items[i] = exists ? records.get(position(i)) : I{};
          ranks[i] = exists ? 0 : dummy;
        }
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION void store() const {
      if (left > 0 && is_plain) {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          const std::uint32_t to = run(i).bias + place(i);
          const I item = staged.get(place(i));
          if (i * Lanes < left) plain().set(to, item);
        }
      } else {
        TALLY_NO_UNROLL
        for (int i = 0; i < per_thread && i * Lanes < left; ++i) records.set(position(i), staged.get(place(i)));
      }
    }
  };

  /// A rank comes as 0, or as the dummy where there is no key. It leaves as the place within the bucket << 16 | the
  /// bucket. Presorted keys send a whole warp to one counter, so that atomic is aggregated.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void rank(const Team& team, TempStorage& storage, const SplitterIndex<Key>& index,
                                        const I (&items)[per_thread], std::uint32_t (&ranks)[per_thread]) const {
    TALLY_UNROLL
    for (int first = 0; first < per_thread; first += together) {
      I some[together];
      Key codes[together];
      int buckets[together];
      TALLY_UNROLL
      for (int i = 0; i < together; ++i) some[i] = items[first + i];
      batch.records.encode_all(some, codes);
      index.find(codes, buckets);
      const int common = team.shuffle(buckets[0], 0);
      int differences = 0;
      TALLY_UNROLL
      for (int i = 0; i < together; ++i) differences |= (buckets[i] ^ common) | ranks[first + i];
      if (Team::warp_size > 1 && team.all(differences == 0)) {
        const int taken = team.lane() == 0 ? team.fetch_add(&storage.counts[common], together * Team::warp_size) : 0;
        const int place = team.shuffle(taken, 0) + team.lane();
        TALLY_UNROLL
        for (int i = 0; i < together; ++i) ranks[first + i] = (place + i * Team::warp_size) << 16 | common;
      } else {
        TALLY_UNROLL
        for (int i = 0; i < together; ++i) {
          const std::uint32_t bucket = Kokkos::max<std::uint32_t>(buckets[i], ranks[first + i]);
          ranks[first + i] = team.fetch_add(&storage.counts[bucket], 1) << 16 | bucket;
        }
      }
    }
  }

  /// The exclusive scan of the counts. Each warp adds up the buckets below its own, so that it needs no barrier.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void scan(const Team& team, TempStorage& storage) const {
    const auto add = [](std::uint32_t& a, std::uint32_t b) { a += b; };
    const int buckets = batch.buckets();
    std::uint32_t lower = 0;
    TALLY_NO_UNROLL
    for (int b = team.rank(), seen = team.lane(); b - team.lane() < buckets; b += team.size()) {
      TALLY_NO_UNROLL
      for (; seen < b; seen += Team::warp_size) lower += storage.counts[seen];
      const std::uint32_t own = b < buckets ? storage.counts[b] : 0;
      std::uint32_t below = lower, sum = own;
      warp_reduce(team, below, add);
      warp_inclusive_scan(team, sum, add);
      if (b < buckets) storage.starts[b] = below + sum - own;
      if (b == buckets - 1) storage.keys = static_cast<int>(below + sum);
    }
  }
};

}  // namespace tally::detail::sorting
