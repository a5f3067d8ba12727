// The histogram of the buckets. Each team reads an equal share of its task's keys and counts in scratch, so it makes
// one global atomic for each bucket. Scratch accesses limit it, so where it can it counts the splitter index's fine
// cells, which saves a look-up for each key.
#pragma once

#include <cstdint>

#include "tally/sort/flag/batch.hpp"
#include "tally/sort/partition/splitter_index.hpp"

namespace tally::detail::sorting {

template <class Key>
struct CountBucketsKernel {
  static constexpr int threads = 512, teams_per_multiprocessor = 2;
  static constexpr int per_thread = 64 / sizeof(Key);  // enough loads in flight for the memory's full speed
  Regions<Key> regions;
  BareKeys<Key> keys;

  /// Most keys fall in every eighth cell, so padding spreads those over the banks.
  KOKKOS_FUNCTION static constexpr std::uint32_t pad(std::uint32_t cell) { return cell + cell / 32; }
  static constexpr int padded_cells = SplitterIndex<Key>::most_cells / 32 * 33;

  struct TempStorage {
    typename SplitterIndex<Key>::Tables tables;
    std::uint32_t counts[SplitterIndex<Key>::most_buckets], by_cell[padded_cells];
  };

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int lanes = Team::warp_size;
    TempStorage& storage = *team.template scratch<TempStorage>();
    const Assignment job = regions.assignment(team.league_rank());
    for (int b = team.rank(); b < regions.buckets(); b += team.size()) storage.counts[b] = 0;
    for (int cell = team.rank(); cell < padded_cells; cell += team.size()) storage.by_cell[cell] = 0;
    const SplitterIndex<Key> index(team, storage.tables, regions.splitters.lowest + job.first_bucket,
                                   regions.bucket_bits);
    const Interval mine = share(job.keys.size(), job.number, job.teams, per_thread * lanes);
    const int tile = per_thread * team.size(), offset = (team.rank() - team.lane()) * per_thread + team.lane();
    for (Size first = mine.begin + offset; first < mine.end; first += tile) {
      const int left = static_cast<int>(Kokkos::min<Size>(mine.end - first, tile));
      Item<Key, NoPayload> items[per_thread];
      Key codes[per_thread];
      int counters[per_thread];
      keys.template get_all<lanes>(items, job.keys.begin + first, left);
      keys.encode_all(items, codes);
      if (index.cells_decide()) {
        index.find_cells(codes, [&](int i, std::uint32_t cell) { counters[i] = static_cast<int>(pad(cell)); });
      } else {
        index.find(codes, counters);
      }
      std::uint32_t* const counts = index.cells_decide() ? storage.by_cell : storage.counts;
      if (left > (per_thread - 1) * lanes) {
        TALLY_UNROLL
        for (const int counter : counters) team.add(&counts[counter], 1U);
      } else {
        TALLY_UNROLL
        for (int i = 0; i < per_thread; ++i) team.add(&counts[counters[i]], i * lanes < left ? 1U : 0U);
      }
    }
    team.barrier();
    for (int cell = team.rank(); cell < index.cells(); cell += team.size()) {
      const std::uint32_t count = storage.by_cell[pad(cell)];
      if (count > 0) team.add(&storage.counts[storage.tables.bucket[cell]], count);
    }
    team.barrier();
    for (int b = team.rank(); b < regions.buckets(); b += team.size()) {
      if (storage.counts[b] > 0) Kokkos::atomic_add(&regions.size[job.first_bucket + b], Size{storage.counts[b]});
    }
  }
};

}  // namespace tally::detail::sorting
