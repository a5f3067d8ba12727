// How a team reads updates that are computed, by a user's functor or by a grid, into its cache.
#pragma once

#include "tally/scatter/gpu/aggregate.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

/// An item's next update often goes to the bin after its last, and global atomics coalesce only within one instruction
/// of a warp. So two lanes transpose their pairs of updates: together they add the even lane's, then the odd lane's.
template <TeamHandle Team, UpdateTarget Target, UpdateSource Source>
KOKKOS_FORCEINLINE_FUNCTION void read_in_pairs(const CacheWriter<Team, Target>& writer, const Source& source,
                                               Interval items) {
  const Team& team = writer.team;
  using T = typename Source::Value;
  const bool odd = (team.lane() & 1) != 0;
  const auto transpose = [&](auto& pair) {
    const auto received = team.shuffle(odd ? pair[0] : pair[1], team.lane() ^ 1);
    pair[0] = odd ? received : pair[0];
    pair[1] = odd ? pair[1] : received;
  };
  for (Size first = items.begin; first < items.end; first += team.size()) {
    Key held_key[1] = {};
    T held[1] = {};
    bool holding = false;
    auto sink = [&](Size bin, int c, T value) {
      if (holding) {
        Key keys[2] = {held_key[0], key_of(writer.target, bin, c)};
        T terms[2] = {held[0], value};
        if (team.converged()) {
          transpose(keys);
          transpose(terms);
        }
        writer.add_each(keys, terms);
      } else {
        held_key[0] = key_of(writer.target, bin, c);
        held[0] = value;
      }
      holding = !holding;
    };
    team.warp_barrier();
    if (first + team.rank() < items.end) source.visit(first + team.rank(), sink);
    if (holding) writer.add_each(held_key, held);
  }
}

/// A thread takes one item at a time. A functor may diverge, so a warp aggregates only when it arrives converged.
template <TeamHandle Team, UpdateTarget Target, UpdateSource Source>
KOKKOS_FORCEINLINE_FUNCTION void read_updates(const CacheWriter<Team, Target>& writer, const Source& source,
                                              Interval items, bool has_runs) {
  using T = typename Source::Value;
  const Team& team = writer.team;
  if constexpr (Team::warp_size > 1) {
    if (!has_runs && writer.cache.table != TableState::closed) return read_in_pairs(writer, source, items);
  }
  auto sink = [&](Size bin, int c, T value) {
    const Key keys[1] = {key_of(writer.target, bin, c)};
    const T terms[1] = {value};
    writer.add(keys, terms, has_runs && team.converged());
  };
  for (Size first = items.begin; first < items.end; first += team.size()) {
    team.warp_barrier();
    if (first + team.rank() < items.end) source.visit(first + team.rank(), sink);
  }
}

/// A thread takes several items at a time, blocked or warp-striped as in read_arrays.hpp.
template <TeamHandle Team, UpdateTarget Target, BatchedSource Source>
KOKKOS_FORCEINLINE_FUNCTION void read_updates(const CacheWriter<Team, Target>& writer, const Source& source,
                                              Interval items, bool has_runs) {
  constexpr int width = updates_per_thread;
  const Team& team = writer.team;
  auto sink = [&](const Size(&bins)[width], const typename Source::Value(&terms)[width]) {
    Key keys[width];
    TALLY_UNROLL
    for (int j = 0; j < width; ++j) keys[j] = key_of(writer.target, bins[j], 0);
    writer.add(keys, terms, has_runs);
  };
  const int stride = has_runs ? 1 : Team::warp_size, lane = team.lane() * (has_runs ? width : 1);
  for (Size tile = items.begin + (team.rank() - team.lane()) * width; tile < items.end; tile += team.size() * width) {
    source.template visit_batch<width>({tile + lane, items.end}, stride, sink);
  }
}

}  // namespace tally::detail
