// Step 4: the blocks move to their slots, and the loose keys fill the gaps between them.
//
// Filling a hole with the block that belongs there leaves a new hole, and so on: a chain, which shares no
// slot with any other. So chains need no locks and no waiting. To have many short ones, a random block in every
// few dozen (a cut) is first parked in the workspace. Only cycles too short to meet a cut then remain, and
// each of those is turned by its lowest slot. A few lanes share a chain, each moving its own columns of the blocks.
#pragma once

#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

enum class Move { park, chains, cycles, loose };

template <class I>
struct Mover {
  static constexpr int in_flight_bits = I::bytes == 4 ? 3 : I::bytes == 16 ? 1 : 2;  // 32 bytes or more to a lane
  static constexpr int in_flight = 1 << in_flight_bits;
  static constexpr int slots_per_search = 16;  // most slots are in no cycle, so a thread looks at several
  Batch<I> batch;
  int lane_bits;

  template <class To, class From>
  KOKKOS_FORCEINLINE_FUNCTION void copy_block(int lane, const To& to, Size to_first, const From& from,
                                              Size from_first) const {
    const int lanes = 1 << lane_bits, block = batch.block();
    for (int column = lane; column < block; column += in_flight * lanes) {
      I items[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) items[i] = from.get(from_first + column + i * lanes);
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) to.set(to_first + column + i * lanes, items[i]);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size keys_in(Size blocks) const { return blocks << batch.block_bits; }

  KOKKOS_FUNCTION void park(Size place, int lane) const {
    const Slot slot = batch.hole[place];
    if (slot == no_slot) return;
    copy_block(lane, batch.park, keys_in(place), batch.records, batch.origin(batch.task_of(slot)) + keys_in(slot));
  }

  KOKKOS_FUNCTION void follow_chain(Size hole, int lane) const {
    Slot slot = batch.hole[hole];
    if (slot == no_slot) return;
    const Records<I> records = batch.records;
    const Size origin = batch.origin(batch.task_of(slot));
    Slot from = batch.source[slot];
    while (from < parked_flag) {
      const Slot after = batch.source[from];  // read first, so that its latency overlaps the block's
      copy_block(lane, records, origin + keys_in(slot), records, origin + keys_in(from));
      if (lane == 0) batch.tag[from] = 0;
      slot = from;
      from = after;
    }
    if (from != no_slot) copy_block(lane, records, origin + keys_in(slot), batch.park, keys_in(from - parked_flag));
  }

  KOKKOS_FUNCTION void turn_cycles(Size search, int lane) const {
    const Size end = Kokkos::min<Size>((search + 1) * slots_per_search, batch.slots);
    for (auto first = static_cast<Slot>(search * slots_per_search); first < end; ++first) {
      if (batch.tag[first] == 0) continue;
      Slot slot = batch.source[first];
      while (slot > first) slot = batch.source[slot];
      if (slot == first) turn_cycle(first, lane);
    }
  }

  KOKKOS_FUNCTION void turn_cycle(Slot first, int lane) const {
    const Records<I> records = batch.records;
    const Size origin = batch.origin(batch.task_of(first));
    const int lanes = 1 << lane_bits;
    for (int column = lane; column < batch.block(); column += in_flight * lanes) {
      const auto at = [&](Slot slot, int i) { return origin + keys_in(slot) + column + i * lanes; };
      I kept[in_flight], items[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) kept[i] = records.get(at(first, i));
      Slot slot = first;
      for (Slot from = batch.source[slot]; from != first; slot = from, from = batch.source[slot]) {
        TALLY_UNROLL
        for (int i = 0; i < in_flight; ++i) items[i] = records.get(at(from, i));
        TALLY_UNROLL
        for (int i = 0; i < in_flight; ++i) records.set(at(slot, i), items[i]);
      }
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) records.set(at(slot, i), kept[i]);
    }
  }

  /// Places what one stripe kept back of one bucket. A task's first stripe adds the block that did not fit.
  KOKKOS_FUNCTION void place_loose(Size holding, int lane) const {
    const Size stripe = holding >> batch.bucket_bits;
    int task = 0;
    for (int high = batch.tasks; high - task > 1;) {
      const int middle = (task + high) / 2;
      (batch.stripes_of(middle).begin <= stripe ? task : high) = middle;
    }
    const Interval stripes = batch.stripes_of(task);
    if (stripe >= stripes.end) return;
    const Size index = (Size{task} << batch.bucket_bits) + (holding & (batch.buckets() - 1));
    const Bucket bucket = batch.bucket[index];
    const auto place = [&](const Store<I>& store, Size block, Size count, Size before) {
      for (Size i = lane; i < count; i += Size{1} << lane_bits) {
        const Size skip = before + i < bucket.head ? 0 : keys_in(bucket.placed);
        batch.records.set(bucket.begin + before + i + skip, store.get(keys_in(block) + i));
      }
    };
    place(batch.loose, holding, batch.held[holding].loose, batch.held_before[holding].loose);
    if (stripe == stripes.begin && batch.hole[batch.cuts() + index] != no_slot) {
      place(batch.park, batch.cuts() + index, batch.block(), bucket.loose);
    }
  }
};

template <class I, Move What>
struct MoveKernel {
  Mover<I> mover;

  KOKKOS_FUNCTION void operator()(Size thread) const {
    const Size job = thread >> mover.lane_bits;
    const int lane = static_cast<int>(thread - (job << mover.lane_bits));
    if constexpr (What == Move::park) mover.park(job, lane);
    if constexpr (What == Move::chains) mover.follow_chain(job, lane);
    if constexpr (What == Move::cycles) mover.turn_cycles(job, lane);
    if constexpr (What == Move::loose) mover.place_loose(job, lane);
  }
};

template <Move What, class Exec, class I>
void move(const char* label, const Exec& exec, const Batch<I>& batch, Size jobs) {
  const int lane_bits = on_host<Exec> ? 0 : batch.block_bits - Mover<I>::in_flight_bits;
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for(label, Policy(exec, 0, jobs << lane_bits), MoveKernel<I, What>{{batch, lane_bits}});
}

template <class Exec, class I>
void permute(const Exec& exec, const Batch<I>& batch) {
  move<Move::park>("tally::sort::partition::park", exec, batch, batch.park_places());
  move<Move::chains>("tally::sort::partition::chains", exec, batch, batch.all_holes());
  move<Move::cycles>("tally::sort::partition::cycles", exec, batch, divide_up(batch.slots, Mover<I>::slots_per_search));
  move<Move::loose>("tally::sort::partition::loose", exec, batch, batch.all_holdings());
}

}  // namespace tally::detail::sorting
