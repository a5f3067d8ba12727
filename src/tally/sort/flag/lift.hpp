// Lays out the regions, and makes the holes: each team copies its share of their keys to the workspace. One warp of
// each team scans the task's histogram, and a binary search then gives each hole its bucket.
//
// Invariant: every region that is not empty has a hole, unless it is the whole task, and they all fit the teams' loads.
// A region's holes are in proportion to its size, so that all fronts reach them at about the same time.
#pragma once

#include "tally/primitives/warp.hpp"
#include "tally/sort/flag/batch.hpp"
#include "tally/sort/partition/splitter_index.hpp"

namespace tally::detail::sorting {

template <class I>
struct LiftKernel {
  static constexpr int threads = 512, teams_per_multiprocessor = 2, in_flight = 6;
  static constexpr int most_buckets = SplitterIndex<typename I::Key>::most_buckets;
  FlagBatch<I> batch;
  Interval* unsorted;  ///< by task and bucket: its keys, or nothing where all are equal

  /// A bucket's keys and holes, and after the scan those up to its end.
  struct Extent {
    Size keys, holes;
  };
  static constexpr std::size_t scratch = most_buckets * sizeof(Extent);

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const ends = team.template scratch<Extent>();
    const Assignment job = batch.assignment(team.league_rank());
    const int buckets = batch.buckets();
    const Size room = Size{job.teams} * batch.load - buckets;
    for (int b = team.rank(); b < buckets; b += team.size()) {
      const Size keys = batch.size[job.first_bucket + b];
      ends[b] = {keys, keys == job.keys.size() ? 0 : Kokkos::min(keys, 1 + keys * room / job.keys.size())};
    }
    team.barrier();
    if (team.rank() < Team::warp_size) scan(team, ends);
    team.barrier();

    for (int b = team.rank(); b < buckets && job.number == 0; b += team.size()) {
      const Extent before = b > 0 ? ends[b - 1] : Extent{};
      const Size index = job.first_bucket + b, begin = job.keys.begin + before.keys,
                 end = job.keys.begin + ends[b].keys;
      batch.front[index] = begin;
      batch.first_hole[index] = end - (ends[b].holes - before.holes);
      unsorted[index] = {begin, batch.splitters.all_equal[index] ? begin : end};
    }

    const Interval mine = share(ends[buckets - 1].holes, job.number, job.teams);
    const int count = static_cast<int>(mine.size());
    const Buffer<I> spare = batch.spare.from(Size{team.league_rank()} * batch.load);
    if (team.rank() == 0) batch.lifted[team.league_rank()] = count;
    for (int first = team.rank(); first < count; first += in_flight * team.size()) {
      I items[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const Size hole = mine.begin + Kokkos::min(first + i * team.size(), count - 1);
        int b = 0;
        TALLY_UNROLL
        for (int step = most_buckets / 2; step > 0; step /= 2) {
          if (step < buckets && ends[b + step - 1].holes <= hole) b += step;
        }
        items[i] = batch.records.get(job.keys.begin + ends[b].keys - (ends[b].holes - hole));
      }
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * team.size() < count) spare.set(first + i * team.size(), items[i]);
      }
    }
  }

 private:
  template <TeamHandle Team>
  KOKKOS_FUNCTION void scan(const Team& team, Extent* extents) const {
    const auto add = [](Extent& a, const Extent& b) { a = {a.keys + b.keys, a.holes + b.holes}; };
    const Interval mine = share(batch.buckets(), team.lane(), Team::warp_size);
    Extent own{};
    for (Size b = mine.begin; b < mine.end; ++b) add(own, extents[b]);
    Extent sum = own;
    warp_inclusive_scan(team, sum, add);
    add(sum, {-own.keys, -own.holes});
    for (Size b = mine.begin; b < mine.end; ++b) {
      add(sum, extents[b]);
      extents[b] = sum;
    }
  }
};

}  // namespace tally::detail::sorting
