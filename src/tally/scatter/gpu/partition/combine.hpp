// The second half of a partitioned scatter. A team takes one bucket after another, combines its updates in scratch, and
// flushes that with coalesced atomics. A bucket with more bins than scratch holds is read once for each window of them.
//
// Invariant: the true value of a bin is global memory combined with its words in scratch, so an update that loses a
// race in scratch can go straight to global memory, and never spins.
#pragma once

#include "tally/scatter/gpu/aggregate.hpp"
#include "tally/scatter/gpu/float_scale.hpp"
#include "tally/scatter/gpu/partition/buckets.hpp"
#include "tally/scatter/gpu/sample.hpp"

namespace tally::detail {

template <ReductionOp Op, class T>
struct CombineKernel {
  static constexpr int header_bytes = 128;  // so that even a tiny window leaves a word for each warp
  SplitUpdates<T> partition;
  Array<T> out;
  Position window;  ///< the slots that scratch holds at once
  int log2_replicas;
  Array<const T> scaled;  ///< the terms, if scratch has room for their sums in fixed point; or else empty

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (partition.counters->route != Route::partition) return;
    if constexpr (GainsByFixedPoint<Op, T, Team>) {
      if (scaled.rows > 0) {
        const FloatScale scale(team, scaled(sampled_item({0, scaled.rows}, team.rank(), team.size())),
                               floor_log2(2 * scaled.rows - 1));
        if (scale.usable()) {
          return combine<FloatScale::Stored>(
              team, 0,
              [&](FloatScale::Stored* place, const Update<T>& update, bool valid) {
                if (!valid) return;
                if (scale.can_store(update.term())) return team.add(place, scale.to_stored(update.term()));
                update_atomically<Op>(&out(update.bin), update.term());
              },
              [&](FloatScale::Stored sum) { return scale.from_stored(sum); });
        }
      }
    }
    combine<T>(
        team, log2_replicas,
        [&](T* place, const Update<T>& update, bool valid) {
          add_losers(team, valid && !try_update(team, place, update.term()), update);
        },
        [](T sum) { return sum; });
  }

 private:
  /// The whole warp calls add(Stored*, update, valid) together. to_term(Stored) reads a sum.
  template <class Stored, TeamHandle Team, class Add, class ToTerm>
  KOKKOS_FORCEINLINE_FUNCTION void combine(const Team& team, int log2_copies, const Add& add,
                                           const ToTerm& to_term) const {
    const Position tiles = partition.counters->tiles, replicas = Position{1} << log2_copies;
    auto* const words = team.template scratch<Stored>(header_bytes);
    Stored* const replica = words + (team.rank() & (replicas - 1));
    for (Position i = team.rank(); i < window * replicas; i += team.size()) words[i] = Op::template identity<Stored>();
    team.barrier();
    partition.for_buckets(team, team.template scratch<Position>(), [&](int bucket) {
      for (Position first = 0; first < partition.map.slots; first += window) {
        if (first > 0) team.barrier();
        partition.tiles.template read<SplitUpdates<T>::read_items>(
            team, tiles, bucket, [&](const Update<T>& update, bool valid) {
              const Position slot = partition.map.slot(update.bin) - first;
              add(replica + (slot << log2_copies), update, valid && slot < window);
            });
        team.barrier();
        for (Position slot = team.rank(); slot < window; slot += team.size()) {
          const Stored total = fold_replicas<Op, Stored, Stored>(replicas, slot, [&](Position r) {
            Stored& word = words[(slot << log2_copies) + r];
            const Stored held = word;
            word = Op::template identity<Stored>();
            return held;
          });
          if (!is_identity<Op>(total))
            update_atomically<Op>(&out(partition.map.bin(bucket, first + slot)), to_term(total));
        }
      }
    });
  }

  /// The whole warp calls this. Where many lanes lost, they are likely to share a bin, and are combined first.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_losers(const Team& team, bool lost, const Update<T>& update) const {
    constexpr int many = 4;
    T term = update.term();
    const auto losers = team.ballot(lost);
    if (Kokkos::Experimental::popcount_builtin(losers) >= many)
      combine_into_first<Op>(team, losers, update.bin, term, lost);
    if (lost) update_atomically<Op>(&out(update.bin), term);
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION static bool try_update(const Team& team, T* place, T term) {
    if constexpr (is_sum<Op> && std::is_integral_v<T>) {
      team.add(place, term);
      return true;
    } else {
      auto* const word = reinterpret_cast<Bits<T>*>(place);
      const Bits<T> seen = team.load(word), wanted = to_bits(Op::combine(from_bits<T>(seen), term));
      return wanted == seen || team.compare_exchange(word, seen, wanted) == seen;
    }
  }
};

}  // namespace tally::detail
