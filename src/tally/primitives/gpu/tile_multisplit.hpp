// A multisplit of one tile, by one team: a counting sort in scratch. The tile is written back whole and in bucket
// order, beside the offsets of its buckets. So every write coalesces however many buckets there are, no pass has to
// count first, and teams never communicate. It is not stable, since a record's place comes from a scratch atomic.
//
// A bucket is then one short piece of every tile. A warp reads the pieces of as many tiles as it has lanes, as one
// list: it scans their lengths, and each lane finds the piece that holds its position by a binary search in shuffles.
#pragma once

#include <cstdint>

#include "tally/backend/bulk_copy.hpp"
#include "tally/primitives/indices.hpp"
#include "tally/primitives/team.hpp"

namespace tally::detail {

template <class Record>
struct SplitTiles {
  using Offset = std::uint16_t;

  Record* records;
  Offset* offsets;  ///< for each tile, where each bucket begins, and where the last ends
  int tile;         ///< the most records in one; a multiple of 4
  int buckets;

  [[nodiscard]] KOKKOS_FUNCTION Size offsets_per_tile() const { return buckets + 1; }

  /// The tile, and a counter for each bucket, for each warp and for all.
  [[nodiscard]] KOKKOS_FUNCTION int scratch_bytes(int warps) const {
    return static_cast<int>(
        round_up(tile * sizeof(Record) + (buckets + warps + 1) * sizeof(Position), backend::wide_bytes));
  }

  /// The whole team calls this, with N records in each thread. bucket_of(record) is negative for one to leave out.
  /// backend::finish_copy() and a barrier must pass before the scratch is put to another use.
  template <TeamHandle Team, int N, class BucketOf>
  KOKKOS_FORCEINLINE_FUNCTION void split(const Team& team, Position number, const Record (&mine)[N],
                                         const BucketOf& bucket_of) const {
    auto* const staged = team.template scratch<Record>();
    auto* const counters = reinterpret_cast<Position*>(staged + tile);
    Position* const total = counters + buckets + team.size() / Team::warp_size;
    for (int b = team.rank(); b < buckets; b += team.size()) counters[b] = 0;
    team.barrier();
    TALLY_UNROLL
    for (const Record& record : mine) {
      if (const int b = bucket_of(record); b >= 0) team.add(counters + b, Position{1});
    }
    team.barrier();

    const int each = (buckets + team.size() - 1) / team.size();
    const int first = Kokkos::min(team.rank() * each, buckets), end = Kokkos::min(first + each, buckets);
    Position place = 0;
    for (int b = first; b < end; ++b) place += counters[b];
    place = team_exclusive_sum(team, place, counters + buckets);
    for (int b = first; b < end; ++b) {
      const Position count = counters[b];
      counters[b] = place;
      place += count;
    }
    if (first < end && end == buckets) *total = place;
    backend::finish_copy(team);
    team.barrier();
    const int bytes = static_cast<int>(round_up(*total * sizeof(Record), backend::wide_bytes));

    constexpr int batch = 4;  // atomics in flight
    TALLY_UNROLL
    for (int k = 0; k < N; k += batch) {
      Position places[batch];
      TALLY_UNROLL
      for (int j = 0; j < batch; ++j) {
        const int b = bucket_of(mine[k + j]);
        places[j] = b >= 0 ? team.fetch_add(counters + b, 1) : no_position;
      }
      TALLY_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (places[j] != no_position) staged[places[j]] = mine[k + j];
      }
    }
    backend::start_copy(team, records + Size{number} * tile, staged, bytes);

    // A counter is now its bucket's end. The thread that reads it is the one that clears it in the next call.
    Offset* const own = offsets + number * offsets_per_tile();
    if (team.rank() == 0) own[0] = 0;
    for (int b = team.rank(); b < buckets; b += team.size()) own[b + 1] = static_cast<Offset>(counters[b]);
  }

  /// The whole team calls this. Each record of the bucket, in the first `tiles` tiles, goes to one call of
  /// visit(record, true). A warp makes those calls together, and a lane with no record passes false.
  /// A thread has Batch loads in flight.
  template <int Batch, TeamHandle Team, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void read(const Team& team, Position tiles, int bucket, const Visit& visit) const {
    constexpr int lanes = Team::warp_size;
    // Neighbouring tiles go to different warps, in case the bucket lies in only a few.
    const Position own = team.lane() * (team.size() / lanes) + team.rank() / lanes;
    Position next_begin = 0, next_end = 0;
    const auto fetch = [&](Position number) {
      const Offset* const bounds = offsets + number * offsets_per_tile() + bucket;
      next_begin = number < tiles ? bounds[0] : 0;
      next_end = number < tiles ? bounds[1] : 0;
    };
    fetch(own);
    for (Position first = 0; first < tiles; first += team.size()) {
      Position end = next_end - next_begin;  // of this lane's piece, in the warp's list
      warp_inclusive_scan(team, end, [](Position& a, Position b) { a += b; });
      const Position origin = (first + own) * tile + next_end - end, total = team.shuffle(end, lanes - 1);
      fetch(first + own + team.size());
      for (Position done = 0; done < total; done += Batch * lanes) {
        Record batch[Batch] = {};
        TALLY_UNROLL
        for (int k = 0; k < Batch; ++k) {
          const Position position = done + k * lanes + team.lane();
          if (k >= Batch - 2 && done + k * lanes >= total) break;  // the last two are seldom needed
          int holder = 0;
          TALLY_UNROLL
          for (int step = lanes / 2; step > 0; step /= 2)
            holder += team.shuffle(end, holder + step - 1) <= position ? step : 0;
          const Position at = team.shuffle(origin, holder) + position;
          if (position < total) batch[k] = records[at];
        }
        TALLY_UNROLL
        for (int k = 0; k < Batch; ++k) {
          if (done + k * lanes < total) visit(batch[k], done + k * lanes + team.lane() < total);
        }
      }
    }
  }
};

}  // namespace tally::detail
