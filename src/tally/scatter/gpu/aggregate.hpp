// Warp-aggregated atomics: a run of consecutive updates with equal keys is reduced in registers and added once.
//
// Each lane holds N consecutive updates (a blocked arrangement). It reduces the runs among its own, and a segmented
// scan carries a run's total from lane to lane. Invariant: only the lane that holds a run's last update adds it.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>

#include "tally/primitives/warp.hpp"
#include "tally/scatter/gpu/bin_cache.hpp"

namespace tally::detail {

/// The updates that a thread holds at once: one 16-byte load of 32-bit indices.
inline constexpr int updates_per_thread = 4;

/// Where runs cross lanes. The whole warp builds this, each lane from its first and last key and whether all its keys
/// are equal.
template <TeamHandle Team>
struct WarpRuns {
  using Mask = typename Team::Mask;
  /// A scan costs about as much as the atomics of a third of the lanes, so it must save more than those.
  static constexpr int break_even_joins = Team::warp_size / 3;

  bool use_scan = false;       ///< the same in every lane; if false, so are the next two
  bool from_previous = false;  ///< this lane's first run began in the lane before
  bool into_next = false;      ///< its last run continues in the lane after
  int reach = 0;               ///< the lanes before this one that its last run covers

  KOKKOS_FORCEINLINE_FUNCTION WarpRuns(const Team& team, Key first, Key last, bool all_equal) {
    if constexpr (Team::warp_size > 1) {
      const int lane = team.lane();
      const bool joined = (team.shuffle(last, lane - 1) == first) && lane > 0;
      const Mask joins = team.ballot(joined);
      use_scan = Kokkos::Experimental::popcount_builtin(joins) > break_even_joins;
      if (!use_scan) return;
      from_previous = joined;
      into_next = ((joins >> lane) & 2) != 0;
      reach = lanes_since_head(team, team.ballot(!(joined && all_equal)));
    }
  }
};

/// The first of `lanes`, which is pending, takes the terms of all pending lanes that share its bin. The whole warp
/// calls this.
template <ReductionOp Op, TeamHandle Team, class Bin, class T>
KOKKOS_FORCEINLINE_FUNCTION void combine_into_first(const Team& team, typename Team::Mask lanes, Bin bin, T& term,
                                                    bool& pending) {
  const int leader = Kokkos::Experimental::countr_zero_builtin(lanes);
  const bool joins = team.shuffle(bin, leader) == bin && pending;
  T total = joins ? term : Op::template identity<T>();
  warp_reduce(team, total, [](T& a, T b) { a = Op::combine(a, b); });
  if (joins) term = total, pending = team.lane() == leader;
}

/// Takes updates from a thread's registers into the team's cache.
template <TeamHandle Team, UpdateTarget Target>
struct CacheWriter {
  using Op = typename Target::Op;
  using Word = typename Target::Word;
  using Cache = BinCache<Target, Team>;

  const Team& team;
  const Target& target;
  Cache& cache;

  /// One atomic for each update. Lanes may call this on their own.
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_each(const Key (&keys)[N], const T (&terms)[N]) const {
    unsigned left = (1U << N) - 1;
    if constexpr (Target::splits) {
      const auto usual = target.usual;
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        Word digits[Digits<T>::Usual::planes];
        if (usual.split(terms[j], digits) && cache.try_add_digits(usual.first_plane, keys[j], digits)) left -= 1U << j;
      }
      if (left == 0) return;
    } else if constexpr (rounds<Op, typename Target::Stored>) {
      if (cache.has_hot_keys()) {
        TALLY_UNROLL
        for (int j = 0; j < N; ++j) cache.template add<true>(keys[j], terms[j]);
        return;
      }
    }
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      if ((left >> j & 1) != 0) target.split_one(terms[j], [&](int plane, Word word) { put(plane, keys[j], word); });
    }
  }

  /// One atomic for each run. The whole warp calls this together.
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_runs(const Key (&keys)[N], const T (&terms)[N]) const {
    bool all_equal = true;
    TALLY_UNROLL
    for (int j = 1; j < N; ++j) all_equal = all_equal && keys[j] == keys[0];
    const WarpRuns<Team> runs(team, keys[0], keys[N - 1], all_equal);
    target.split(terms, team, [&](int plane, const Word(&words)[N]) {
      Word total = words[0];
      if (runs.use_scan) {
        Word last = words[0];
        TALLY_UNROLL
        for (int j = 1; j < N; ++j) last = keys[j] == keys[j - 1] ? Op::combine(last, words[j]) : words[j];
        warp_inclusive_scan(team, last, [](Word& a, Word b) { update<Op>(a, b); }, runs.reach);
        const Word before = team.shuffle(last, team.lane() - 1);
        if (runs.from_previous) update<Op>(total, before);
      }
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        const int next = j + 1 < N ? j + 1 : j;
        const bool ends = j + 1 < N ? keys[next] != keys[j] : !runs.into_next;
        if (ends) put(plane, keys[j], total);
        total = ends ? words[next] : Op::combine(total, words[next]);
      }
    });
  }

  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Key (&keys)[N], const T (&terms)[N], bool aggregate) const {
    if (aggregate) {
      add_runs(keys, terms);
    } else {
      add_each(keys, terms);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void put(int plane, Key key, Word word) const {
    if constexpr (Target::splits) {
      if (word != 0) cache.add_digit(plane, key, word);
    } else {
      cache.add(key, word);
    }
  }
};

}  // namespace tally::detail
