// Around step 4: the keys outside the placed blocks. Before the blocks move, each bucket's block that has no slot
// is parked in the workspace. Afterwards, those and the loose keys fill the gaps at the ends of their buckets.
#pragma once

#include "tally/sort/partition/batch.hpp"

namespace tally::detail::sorting {

/// The threads that copy one block together.
template <class Exec>
inline constexpr int copying_lanes = on_host<Exec> ? 1 : 8;

template <class I, int Lanes>
struct ParkKernel {
  Batch<I> batch;

  KOKKOS_FUNCTION void operator()(Size thread) const {
    const Size index = thread / Lanes;
    const Slot slot = batch.bucket[index].parked;
    if (slot == no_slot) return;
    const Size first = batch.origin(static_cast<int>(index >> batch.bucket_bits)) + (Size{slot} << batch.block_bits);
    for (Size i = thread % Lanes; i < batch.block(); i += Lanes) {
      batch.park.set((index << batch.block_bits) + i, batch.records.get(first + i));
    }
  }
};

/// Places what one stripe kept back of one bucket. A task's first stripe adds the parked block.
template <class I, int Lanes>
struct LooseKernel {
  Batch<I> batch;

  KOKKOS_FUNCTION void operator()(Size thread) const {
    const Size holding = thread / Lanes, stripe = holding >> batch.bucket_bits;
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
      for (Size i = thread % Lanes; i < count; i += Lanes) {
        const Size skip = before + i < bucket.head ? 0 : Size{bucket.placed} << batch.block_bits;
        batch.records.set(bucket.begin + before + i + skip, store.get((block << batch.block_bits) + i));
      }
    };
    place(batch.loose, holding, batch.held[holding].loose, batch.held_before[holding].loose);
    if (stripe == stripes.begin && bucket.parked != no_slot) place(batch.park, index, batch.block(), bucket.loose);
  }
};

template <class Exec, class I>
void park(const Exec& exec, const Batch<I>& batch) {
  constexpr int lanes = copying_lanes<Exec>;
  Kokkos::parallel_for("tally::sort::partition::park", Range<Exec>(exec, 0, batch.all_buckets() * lanes),
                       ParkKernel<I, lanes>{batch});
}

template <class Exec, class I>
void place_loose(const Exec& exec, const Batch<I>& batch) {
  constexpr int lanes = copying_lanes<Exec>;
  Kokkos::parallel_for("tally::sort::partition::loose", Range<Exec>(exec, 0, batch.all_holdings() * lanes),
                       LooseKernel<I, lanes>{batch});
}

}  // namespace tally::detail::sorting
