// Step 4: the in-place block permutation, by following cycles.
//
// A *mover*, which is up to 16 lanes or one host thread, lifts a block into its registers and leaves the slot vacant.
// It carries the block to its target, exchanges it for the one there, and goes on until it reaches a vacant slot. Each
// mover starts such chains from its own share of the slots.
//
// Invariant: one atomic both claims a slot and reads its target, so each block is picked up once. A mover waits only
// for one that has claimed a slot to lift from it. That one is running and waits for nothing, so there is no deadlock.
#pragma once

#include <algorithm>

#include "tally/backend/memory.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/core/teams.hpp"
#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

template <class I, int BlockBits, bool OnHost>
struct PermuteKernel {
  static constexpr int block = 1 << BlockBits;
  static constexpr int most_lanes = 16;  // each access of a mover is 64 or 128 neighbouring bytes
  static constexpr int threads = 256, teams_per_multiprocessor = 8;  // a full multiprocessor hides the latency
  Metadata meta;
  Records<I> records;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int lanes = Team::warp_size < most_lanes ? Team::warp_size : most_lanes;
    const int lane = team.lane() % lanes, leader = team.lane() - lane, movers = team.size() / lanes;
    const Interval mine =
        share(meta.slots, Size{team.league_rank()} * movers + team.rank() / lanes, Size{team.league_size()} * movers);
    Slot unseen = static_cast<Slot>(mine.begin);  // this mover sees to it that the blocks from here to `end` move
    const auto end = static_cast<Slot>(mine.end);

    I carried[block / lanes] = {};
    bool carrying = false;
    Size origin = 0;
    Slot slot = 0, found = vacant;  // where the mover is, and what its claim found there
    while (team.any(carrying || found < claimed || unseen < end)) {
      const bool picks_up = found < claimed, lifts = picks_up && !carrying, idle = !picks_up && !carrying;
      Slot next = picks_up ? found : carrying && found == claimed ? slot : no_slot;

      const auto unmoved = team.ballot(idle && unseen + lane < end && team.load(&meta.target[unseen + lane]) < claimed);
      if (idle && unseen < end) {
        const int skipped = trailing_zeros(static_cast<std::uint32_t>(unmoved >> leader) | 1U << lanes);
        if (skipped < lanes) next = unseen + skipped;
        unseen += skipped < lanes ? skipped + 1 : lanes;
      }

      // The next slot is claimed first, so that the claim and the block are in flight together.
      const Slot claim = lane == 0 && next != no_slot ? Kokkos::atomic_fetch_max(&meta.target[next], claimed) : vacant;
      if (lifts) origin = meta.origin(meta.task_of(slot)) + lane;
      if (picks_up || (carrying && found == vacant)) {
        const auto block_at = [&](Slot where) { return records.from(origin + Size{where} * block, lanes); };
        KOKKOS_IF_ON_HOST((if (claim < claimed) backend::prefetch(block_at(claim).keys);))  // starts the page walk
        exchange(block_at(slot), carried, carrying, block_at(picks_up ? next : slot));
        carrying = picks_up;
      }
      if (team.any(lifts)) {
        Kokkos::memory_fence();
        team.warp_barrier();
        if (lifts && lane == 0) Kokkos::atomic_max(&meta.target[slot], vacant);
      }
      slot = next;
      found = team.shuffle(claim, leader);
    }
  }

 private:
  /// On a GPU the comparison makes the store wait for the load. A store that meets a load of the same line still
  /// in flight holds up the whole multiprocessor.
  KOKKOS_FORCEINLINE_FUNCTION static void replace(const Records<I>& place, int i, const I& old, const I& item) {
    if (OnHost || !same(old, item)) place.set(i, item);
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool same(const I& a, const I& b) {
    if constexpr (I::has_payload) return ((a.key ^ b.key) | (a.payload ^ b.payload)) == 0;
    return a.key == b.key;
  }

  /// A host meanwhile prefetches the next block.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION static void exchange(const Records<I>& place, I (&carried)[N], bool put,
                                                   [[maybe_unused]] const Records<I>& next) {
    constexpr int in_flight = N < 8 ? N : 8;
    for (int first = 0; first < N; first += in_flight) {
      KOKKOS_IF_ON_HOST(
          (backend::prefetch(next.from(first).keys); if (I::has_payload) backend::prefetch(next.from(first).payload);))
      I taken[in_flight];
      TALLY_UNROLL_8
      for (int i = 0; i < in_flight; ++i) taken[i] = place.get(first + i);
      TALLY_UNROLL_8
      for (int i = 0; i < in_flight; ++i) {
        if (put) replace(place, first + i, taken[i], carried[first + i]);
        carried[first + i] = taken[i];
      }
    }
  }
};

template <int BlockBits, class Exec, class I>
void permute(const Context<Exec>& context, const Batch<I>& batch) {
  using Kernel = PermuteKernel<I, BlockBits, on_host<Exec>>;
  const backend::Limits limits = backend::limits(context.exec);
  const int team_size = team_size_for(context, limits, Kernel::threads, Kernel::threads);
  const Size teams = std::min<Size>(divide_up(batch.slots, Kernel::threads / Kernel::most_lanes),
                                    resident_teams<Exec>(limits, team_size, Kernel::teams_per_multiprocessor));
  backend::launch<Kernel::threads, Kernel::teams_per_multiprocessor>("tally::sort::partition::permute", context.exec,
                                                                     {static_cast<int>(teams), team_size},
                                                                     Kernel{batch, batch.records});
}

}  // namespace tally::detail::sorting
