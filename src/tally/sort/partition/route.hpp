// Step 3: prefix sums of the counts give each bucket its range, and each block its target slot. No key moves.
//
// The first kernel has a team for each task and a thread for each bucket. The second has the teams of step 2, and each
// hands out its stripes' slots from counters in scratch. Afterwards no two blocks have the same target.
#pragma once

#include <cstdint>

#include "tally/core/teams.hpp"
#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

/// One team to a task.
struct ScanBuckets {
  Metadata meta;

  /// Scans a bucket's counts over the stripes, with several loads in flight.
  [[nodiscard]] KOKKOS_FUNCTION Count scan_counts(Interval stripes, int b) const {
    constexpr int in_flight = 16;
    Count sum{0, 0};
    for (Size first = stripes.begin; first < stripes.end; first += in_flight) {
      Count loaded[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        loaded[i] = meta.counts[(Kokkos::min(first + i, stripes.end - 1) << meta.bucket_bits) + b];
      }
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (first + i >= stripes.end) continue;
        meta.offsets[((first + i) << meta.bucket_bits) + b] = sum;
        sum = {sum.blocks + loaded[i].blocks, sum.leftover + loaded[i].leftover};
      }
    }
    return sum;
  }

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int t = team.league_rank(), block_bits = meta.block_bits;
    const Task task = meta.task[t];
    auto* const totals = team.template scratch<Count>();
    const auto size_of = [&](int b) { return (Size{totals[b].blocks} << block_bits) + totals[b].leftover; };
    for (int b = team.rank(); b < meta.buckets(); b += team.size()) totals[b] = scan_counts(meta.stripes_of(t), b);
    team.barrier();
    Size begin = 0;
    for (int b = team.rank(), summed = 0; b < meta.buckets(); b += team.size()) {
      for (; summed < b; ++summed) begin += size_of(summed);
      const Size first = divide_up(begin, meta.block()), end = begin + size_of(b);
      const Size index = (Size{t} << meta.bucket_bits) + b;
      Bucket& bucket = meta.bucket[index];
      bucket.begin = task.keys.begin + begin;
      bucket.first_slot = static_cast<Slot>(task.first_slot + first);
      // A bucket that begins within a slot may have room for one whole block less than it has.
      bucket.placed = static_cast<Slot>(Kokkos::clamp<Size>((end >> block_bits) - first, 0, totals[b].blocks));
      bucket.overflow = no_slot;
      bucket.head = static_cast<std::uint32_t>((first << block_bits) - begin);
      bucket.leftover = totals[b].leftover;
      meta.unsorted[index] = {bucket.begin, bucket.all_equal ? bucket.begin : task.keys.begin + end};
    }
  }
};

/// The teams and stripes are those that classified.
struct RouteBlocks {
  static constexpr int in_flight = 4;
  Metadata meta;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const next = team.template scratch<Slot>();
    auto* const end = next + meta.buckets();
    const Interval tasks = meta.tasks_of(team.league_rank());
    for (Size task = tasks.begin; task < tasks.end; ++task) {
      const Stripe stripe = meta.stripe(team.league_rank(), static_cast<int>(task));
      const Size first_count = Size{stripe.id} << meta.bucket_bits, buckets = task << meta.bucket_bits;
      const Slot first_empty = stripe.first_slot + meta.written[stripe.id];
      for (int b = team.rank(); b < meta.buckets(); b += team.size()) {
        const Bucket& bucket = meta.bucket[buckets + b];
        next[b] = bucket.first_slot + meta.offsets[first_count + b].blocks;
        end[b] = bucket.first_slot + bucket.placed;
      }
      team.barrier();
      for (Slot first = stripe.first_slot + team.rank(); first < stripe.end_slot; first += in_flight * team.size()) {
        Slot bucket[in_flight];
        TALLY_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const Slot slot = first + i * team.size();
          bucket[i] = slot < first_empty ? meta.target[slot] : no_slot;
        }
        TALLY_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const Slot slot = first + i * team.size(), b = bucket[i];
          Slot target = b == no_slot ? slot : team.fetch_add(&next[b], 1);
          if (b != no_slot && target >= end[b]) target = meta.bucket[buckets + b].overflow = slot;
          if (slot < stripe.end_slot) meta.target[slot] = target == slot ? vacant : target;
        }
      }
      team.barrier();
    }
  }
};

template <class Exec>
void route(const Context<Exec>& context, const Metadata& meta) {
  constexpr int scan_threads = 256;  // one to a bucket
  const backend::Limits limits = backend::limits(context.exec);
  const std::size_t buckets = meta.buckets();
  backend::launch<scan_threads>(
      "tally::sort::partition::scan", context.exec,
      {meta.tasks, team_size_for(context, limits, scan_threads, scan_threads), buckets * sizeof(Count)},
      ScanBuckets{meta});
  backend::launch("tally::sort::partition::route", context.exec,
                  {meta.teams, team_size_for(context, limits, backend::largest_team), 2 * buckets * sizeof(Slot)},
                  RouteBlocks{meta});
}

}  // namespace tally::detail::sorting
