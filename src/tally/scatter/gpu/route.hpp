// How `auto` chooses a GPU's path from the indices, with no wait for the host. Every team of `cached` probes the same
// few thousand, so they all reach the same verdict without communicating. They then privatize, or send plain atomics,
// or leave the updates to `partition`, whose launches follow and otherwise end at once.
#pragma once

#include "tally/scatter/gpu/partition/buckets.hpp"
#include "tally/scatter/gpu/sample.hpp"

namespace tally::detail {

struct Router {
  static constexpr int pairs = 32;  ///< that each thread compares, to find how often bins repeat

  bool probes = false;        ///< if not, the route is `cached`
  float least_repeats = 0;    ///< the chance that two updates share a bin, from which atomics wait for each other
  float least_runs = 0;       ///< the chance that neighbours do, from which aggregating them pays
  Position window = 0;        ///< the bins that a team can privatize with a profit; 0 if the updates are too few
  Position least_spread = 0;  ///< bins that lie closer together stay in the L2 cache
  bool partitions = false, partitions_hot = false;  ///< whether a partition follows, and takes skewed indices too
  bool orders = false;                              ///< whether AtomicsInOrder follows
  bool dense = false;  ///< whether updates within a sector of each other count as near, or only adjacent ones
  PartitionCounters* counters = nullptr;  ///< for the verdict, if either does

  /// The whole team calls this, and it overwrites scratch. There are at least a few thousand indices.
  template <TeamHandle Team, class Index>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Route choose(const Team& team, const Array<const Index>& indices) const {
    constexpr Size soon = 64, most_later = 65536;  // beyond a short run, and about a round of `cached`
    constexpr Position sector = 8;                 // in elements of four bytes
    constexpr int lanes = Team::warp_size;
    const auto later = static_cast<Position>(Kokkos::min(most_later, indices.rows / 4));
    const Size own =
        sampled_item({0, indices.rows - later - lanes}, team.rank() / lanes, team.size() / lanes) + team.lane();
    const auto bin = static_cast<Position>(indices(own)), next = static_cast<Position>(indices(own + 1));
    const auto soon_bin = static_cast<Position>(indices(own + soon)),
               later_bin = static_cast<Position>(indices(own + later));
    const auto apart = [bin](Position other) { return Kokkos::max(bin, other) - Kokkos::min(bin, other); };

    const bool in_window = Kokkos::max(apart(soon_bin), apart(later_bin)) < Kokkos::min(window, later / 2);

    // Five counts in one word, so that they are summed together.
    enum Count { runs, near, windowed, scattered, repeats };
    constexpr int bits = 12;
    const auto one = [](Count count, bool holds) { return std::uint64_t{holds} << count * bits; };
    std::uint64_t counts = one(runs, next == bin) + one(near, apart(next) <= (dense ? sector / 2 : 1)) +
                           one(windowed, in_window) +
                           one(scattered, apart(soon_bin) >= least_spread / 64 && apart(later_bin) >= least_spread / 8);
    if (!team.all(in_window)) {  // or else a window will do, whatever repeats
      std::uint32_t equal = 0;
      TALLY_UNROLL
      for (int k = 0; k < pairs; ++k) equal += team.shuffle(soon_bin, team.lane() + k) == bin ? 1 : 0;
      counts += std::uint64_t{equal} << repeats * bits;
    }
    counts = team_sum(team, counts, team.template scratch<std::uint64_t>());
    const float each = 1 / static_cast<float>(team.size());
    const auto share_of = [&](Count count) {
      return static_cast<float>(counts >> count * bits & (count == repeats ? ~0U : (1U << bits) - 1)) * each;
    };

    const bool hot = share_of(repeats) >= least_repeats * pairs;
    if (share_of(windowed) > 0.875F || (window > 0 && share_of(runs) > least_runs)) return Route::cached;
    // Three in four of uniform bins lie further apart than an eighth of their range.
    if (partitions && share_of(near) < 0.25F && share_of(scattered) > 0.4F && (!hot || partitions_hot))
      return Route::partition;
    if (hot) return Route::cached;
    return orders && share_of(near) <= 0.75F ? Route::in_order : Route::atomic;
  }
};

/// Atomics for the updates at first, first + step and so on, with all their loads in flight together.
template <int Batch, class Index, ReductionOp Op, class T>
KOKKOS_FORCEINLINE_FUNCTION void add_atomically(const ArraySource<Index, T>& source, const PlainTarget<Op, T>& target,
                                                Size first, Size step) {
  Index bins[Batch];
  T terms[Batch];
  TALLY_UNROLL
  for (int k = 0; k < Batch; ++k) {
    const Size i = Kokkos::min(first + k * step, source.size() - 1);
    if (k > 0 && first + k * step > i) break;
    bins[k] = backend::load_once(&source.indices(i));
    terms[k] = backend::load_once(&source.values(i));
  }
  TALLY_UNROLL
  for (int k = 0; k < Batch; ++k) {
    if (first + k * step >= source.size()) break;
    const auto bin = static_cast<Size>(bins[k]);
    if (target.out.has_row(bin)) update_atomically<Op>(&target.out(bin), terms[k]);
  }
}

/// For an output beyond the L2 cache. Persistent teams with fixed shares would drift apart, and fetch a bin that
/// neighbouring updates share once each. These take the next tile from a counter.
template <class Index, ReductionOp Op, class T>
struct AtomicsInOrder {
  static constexpr int threads = 512, teams_per_processor = 2, batch = 2;
  ArraySource<Index, T> source;
  PlainTarget<Op, T> target;
  PartitionCounters* counters;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (counters->route != Route::in_order) return;
    auto* const tickets = team.template scratch<Position>();  // two, so that one barrier will do
    Position tile = team.league_rank();
    for (int turn = 0; Size{tile} * team.size() * batch < source.size(); turn ^= 1) {
      const Position taken = team.rank() == 0 ? Kokkos::atomic_fetch_add(&counters->tiles, 1U) : 0;
      add_atomically<batch>(source, target, Size{tile} * team.size() * batch + team.rank(), team.size());
      if (team.rank() == 0) tickets[turn] = taken;
      team.barrier();
      tile = team.league_size() + tickets[turn];
    }
  }
};

}  // namespace tally::detail
