// Step 3: the counts give each bucket its range, and each block the slot where it belongs. No key moves.
#pragma once

#include <cstdint>

#include "tally/core/teams.hpp"
#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

/// One team to a task.
struct MeasureBuckets {
  Ledger ledger;

  /// Sums a bucket's holdings over the stripes, with several loads in flight.
  [[nodiscard]] KOKKOS_FUNCTION Holding sum_holdings(Interval stripes, int b) const {
    constexpr int in_flight = 16;
    Holding sum{0, 0};
    for (Size first = stripes.begin; first < stripes.end; first += in_flight) {
      Holding held[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        held[i] = ledger.held[(Kokkos::min(first + i, stripes.end - 1) << ledger.bucket_bits) + b];
      }
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (first + i >= stripes.end) continue;
        ledger.held_before[((first + i) << ledger.bucket_bits) + b] = sum;
        sum = {sum.blocks + held[i].blocks, sum.loose + held[i].loose};
      }
    }
    return sum;
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int t = team.league_rank(), block_bits = ledger.block_bits;
    const Task task = ledger.task[t];
    auto* const totals = team.template scratch<Holding>();
    const auto size_of = [&](int b) { return (Size{totals[b].blocks} << block_bits) + totals[b].loose; };
    for (int b = team.rank(); b < ledger.buckets(); b += team.size()) totals[b] = sum_holdings(ledger.stripes_of(t), b);
    team.barrier();
    Size begin = 0;
    for (int b = team.rank(), summed = 0; b < ledger.buckets(); b += team.size()) {
      for (; summed < b; ++summed) begin += size_of(summed);
      const Size first = divide_up(begin, ledger.block()), end = begin + size_of(b);
      const Size index = (Size{t} << ledger.bucket_bits) + b;
      Bucket& bucket = ledger.bucket[index];
      bucket.begin = task.keys.begin + begin;
      bucket.first_slot = static_cast<Slot>(task.first_slot + first);
      // A bucket that begins within a slot may have room for one whole block less than it has.
      bucket.placed = static_cast<Slot>(Kokkos::clamp<Size>((end >> block_bits) - first, 0, totals[b].blocks));
      bucket.parked = no_slot;
      bucket.head = static_cast<std::uint32_t>((first << block_bits) - begin);
      bucket.loose = totals[b].loose;
      ledger.unsorted[index] = {bucket.begin, bucket.all_equal ? bucket.begin : task.keys.begin + end};
    }
  }
};

/// The teams and stripes are those that classified.
struct RouteBlocks {
  static constexpr int in_flight = 4;
  Ledger ledger;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const next = team.template scratch<Slot>();
    auto* const end = next + ledger.buckets();
    const Interval tasks = ledger.tasks_of(team.league_rank());
    for (Size task = tasks.begin; task < tasks.end; ++task) {
      const Stripe stripe = ledger.stripe(team.league_rank(), static_cast<int>(task));
      const Size holdings = Size{stripe.id} << ledger.bucket_bits, buckets = task << ledger.bucket_bits;
      const Slot first_empty = stripe.first_slot + ledger.written[stripe.id];
      for (int b = team.rank(); b < ledger.buckets(); b += team.size()) {
        const Bucket& bucket = ledger.bucket[buckets + b];
        next[b] = bucket.first_slot + ledger.held_before[holdings + b].blocks;
        end[b] = bucket.first_slot + bucket.placed;
      }
      team.barrier();
      for (Slot first = stripe.first_slot + team.rank(); first < stripe.end_slot; first += in_flight * team.size()) {
        Slot bucket[in_flight];
        TALLY_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const Slot slot = first + i * team.size();
          bucket[i] = slot < first_empty ? ledger.target[slot] : no_slot;
        }
        TALLY_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const Slot slot = first + i * team.size(), b = bucket[i];
          Slot target = b == no_slot ? slot : team.fetch_add(&next[b], 1);
          if (b != no_slot && target >= end[b]) target = ledger.bucket[buckets + b].parked = slot;
          if (slot < stripe.end_slot) ledger.target[slot] = target == slot ? vacant : target;
        }
      }
      team.barrier();
    }
  }
};

template <class Exec>
void route(const Context<Exec>& context, const Ledger& ledger) {
  constexpr int measuring_threads = 256;  // one to a bucket
  const backend::Limits limits = backend::limits(context.exec);
  const std::size_t buckets = ledger.buckets();
  backend::launch<measuring_threads>(
      "tally::sort::partition::measure", context.exec,
      {ledger.tasks, team_size_for(context, limits, measuring_threads, measuring_threads), buckets * sizeof(Holding)},
      MeasureBuckets{ledger});
  backend::launch("tally::sort::partition::route", context.exec,
                  {ledger.teams, team_size_for(context, limits, backend::largest_team), 2 * buckets * sizeof(Slot)},
                  RouteBlocks{ledger});
}

}  // namespace tally::detail::sorting
