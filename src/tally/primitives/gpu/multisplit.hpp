// A stable multisplit on a GPU, by reduce-then-scan. Each team counts the digits of its share, a scan turns the
// counts into each team's first place for each digit, and the team then ranks one tile after another: a warp
// matches equal digits by votes, and the tile is put in digit order in scratch so that the writes coalesce.
//
// A vendor's sort cannot stand in for it, because these kernels read the first pass's verdict from device memory
// and return at once for ordered indices. The host never waits to hear it.
#pragma once

#include <cstdint>

#include "tally/backend/launch.hpp"
#include "tally/backend/vector_ops.hpp"
#include "tally/primitives/gpu/warp_rank.hpp"
#include "tally/primitives/pairs.hpp"
#include "tally/primitives/team.hpp"

namespace tally::detail {

inline constexpr int multisplit_threads = 512;
/// Pairs that a thread ranks at a time: as many as fit its registers, for long coalesced writes.
inline constexpr int multisplit_items = 12;
/// Up to this many teams, each adds up the others' counts itself, which saves a launch.
inline constexpr int multisplit_few_parts = 24;

struct CountDigits {
  Multisplit split;
  Size tile;

  static std::size_t scratch_bytes(int bits) { return ((std::size_t{1} << bits) + 3) * sizeof(Position); }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (split.from && *split.order != IndexOrder::shuffled) return;
    Position* const counts = team.template scratch<Position>();
    Position* const descends = counts + split.digits();
    for (int d = team.rank(); d < split.digits() + 3; d += team.size()) counts[d] = 0;
    team.barrier();
    if (!split.from) {
      const bool clustered = split.clustered_will_do && looks_clustered(team, descends + 1);
      if (team.league_rank() == 0 && team.rank() == 0)
        *split.order = clustered ? IndexOrder::clustered : IndexOrder::shuffled;
      if (clustered) return;
    }

    const Interval own = share(split.indices.count, team.league_rank(), split.parts, tile);
    bool falls = false;
    for (Size first = own.begin + team.rank(); first < own.end; first += tile) {
      Position bins[multisplit_items], next[multisplit_items], unused[multisplit_items];
      split.load(bins, unused, first, team.size(), own.end);
      if (!split.from && !falls) {
        split.load(next, unused, first + 1, team.size(), Kokkos::min(own.end + 1, split.indices.count));
        TALLY_UNROLL
        for (int k = 0; k < multisplit_items; ++k) falls |= next[k] < bins[k];
      }
      TALLY_UNROLL
      for (const Position bin : bins) {
        if (bin != no_position) team.add(counts + split.digit(bin), Position{1});
      }
    }
    if (falls) team.add(descends, Position{1});
    team.barrier();
    for (int d = team.rank(); d < split.digits(); d += team.size()) split.counts_of(team.league_rank())[d] = counts[d];
    if (!split.from && team.rank() == 0) split.descents()[team.league_rank()] = *descends;
  }

 private:
  /// Whether seven in eight of a sample of the indices ascend, or equal their neighbours. A sort would then save less
  /// than it costs. Every team takes the same sample.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool looks_clustered(const Team& team, Position* tallies) const {
    const Size count = split.indices.count, stratum = divide_up(count, team.size());
    const Size first = team.rank() * stratum + (team.rank() * 0x9e3779b9U >> 8) % static_cast<Position>(stratum);
    const auto at = [&](Size i) { return static_cast<Position>(Kokkos::min(i, count - 1)); };
    const Position positions[] = {at(first), at(first + 1), at(first + stratum), at(first + count / 2)};
    Position bins[4];
    split.indices.load(bins, positions);
    if (bins[0] > bins[1] || bins[0] > bins[2] || bins[0] > bins[3]) team.add(tallies, Position{1});
    if (bins[0] != bins[1]) team.add(tallies + 1, Position{1});
    team.barrier();
    return Kokkos::min(tallies[0], tallies[1]) * 8 <= Position(team.size());
  }
};

/// Replaces each count by the sum of those of earlier parts, and writes each digit's total. A team takes `columns`
/// digits, and its threads share out the parts.
struct ScanCounts {
  Multisplit split;
  int columns;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (*split.order != IndexOrder::shuffled) return;
    const int column = team.rank() % columns, band = team.rank() / columns, bands = team.size() / columns;
    const int digit = team.league_rank() * columns + column;
    const Interval parts = share(split.parts, band, bands);
    Position* sums = team.template scratch<Position>();
    Position sum = 0;
    for (int part = parts.begin; part < parts.end; ++part) sum += split.counts_of(part)[digit];
    sums[team.rank()] = sum;
    team.barrier();
    sum = 0;
    for (int earlier = 0; earlier < band; ++earlier) sum += sums[earlier * columns + column];
    for (int part = parts.begin; part < parts.end; ++part) {
      const Position count = split.counts_of(part)[digit];
      split.counts_of(part)[digit] = sum;
      sum += count;
    }
    if (band == bands - 1) split.counts_of(split.parts)[digit] = sum;
  }
};

struct PlacePairs {
  /// With more digits than this, a tile has too few pairs of each for its writes to coalesce.
  static constexpr int most_bits = 11;
  Multisplit split;

  static std::size_t scratch_bytes(int threads, int warp_size, int bits) {
    const std::size_t warps = threads / warp_size, digits = std::size_t{1} << bits;
    return threads * multisplit_items * sizeof(BinAndPosition) + (2 * digits + 2 + warps) * sizeof(Position) +
           (warps * digits + 2) * sizeof(std::uint16_t);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int tile = team.size() * multisplit_items, digits = split.digits(), warps = team.size() / Team::warp_size;
    auto* const staged = team.template scratch<BinAndPosition>();
    auto* const next = reinterpret_cast<Position*>(staged + tile);  // the team's next place for each digit
    Position* const bias = next + digits;                           // from a place in the tile to one in the output
    Position* const disorder = bias + digits;
    Position* const warp_totals = disorder + 2;
    auto* const counters = reinterpret_cast<std::uint16_t*>(warp_totals + warps);  // for each warp and digit
    std::uint16_t* const my_counters = counters + team.rank() / Team::warp_size * digits;

    if (find_order(team, disorder) != IndexOrder::shuffled) return;
    const int each = static_cast<int>(divide_up(digits, team.size()));
    const int first_digit = Kokkos::min(team.rank() * each, digits),
              end_digit = Kokkos::min(first_digit + each, digits);
    find_first_places(team, first_digit, end_digit, next, bias, warp_totals);

    const Interval own = share(split.indices.count, team.league_rank(), split.parts, tile);
    for (Size begin = own.begin; begin < own.end; begin += tile) {
      const int count = static_cast<int>(Kokkos::min<Size>(tile, own.end - begin));
      const int mine = (team.rank() - team.lane()) * multisplit_items + team.lane();
      Position bins[multisplit_items], updates[multisplit_items];
      split.load(bins, updates, begin + mine, Team::warp_size, begin + count);  // the padding sorts last
      for (int d = 2 * team.lane(); d < digits; d += 2 * Team::warp_size)
        backend::store_vector(my_counters + d, {std::uint16_t{0}, std::uint16_t{0}});
      team.warp_barrier();
      std::uint16_t ranks[multisplit_items];
      TALLY_UNROLL
      for (int k = 0; k < multisplit_items; ++k)
        ranks[k] = rank_in_warp<most_bits>(team, split.digit(bins[k]), my_counters, split.bits);
      team.barrier();

      Position total = 0;
      for (int d = first_digit; d < end_digit; ++d) {
        for (int warp = 0; warp < warps; ++warp) total += counters[warp * digits + d];
      }
      Position place = team_exclusive_sum(team, total, warp_totals);
      for (int d = first_digit; d < end_digit; ++d) {
        bias[d] = next[d] - place;
        for (int warp = 0; warp < warps; ++warp) {
          const Position in_warp = counters[warp * digits + d];
          counters[warp * digits + d] = static_cast<std::uint16_t>(place);
          place += in_warp;
        }
        next[d] = bias[d] + place;
      }
      team.barrier();

      TALLY_UNROLL
      for (int k = 0; k < multisplit_items; ++k)
        staged[my_counters[split.digit(bins[k])] + ranks[k]] = {bins[k], updates[k]};
      team.barrier();
      for (int i = team.rank(); i < count; i += team.size()) {
        const BinAndPosition pair = staged[i];
        split.to[bias[split.digit(pair.bin)] + Position(i)] = pair;
      }
    }
  }

 private:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION IndexOrder find_order(const Team& team, Position* disorder) const {
    if (split.from) return *split.order;
    // Team 0 may be replacing `shuffled` by `ascending` meanwhile, which leads to the same verdict below.
    if (team.load(reinterpret_cast<const Position*>(split.order)) == Position(IndexOrder::clustered))
      return IndexOrder::clustered;
    if (team.rank() == 0) *disorder = 0;
    team.barrier();
    for (int part = team.rank(); part < split.parts; part += team.size()) {
      if (split.descents()[part] > 0) team.add(disorder, Position{1});
    }
    team.barrier();
    const IndexOrder order = *disorder > 0 ? IndexOrder::shuffled : IndexOrder::ascending;
    if (team.league_rank() == 0 && team.rank() == 0) *split.order = order;
    return order;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_first_places(const Team& team, int first_digit, int end_digit, Position* next,
                                                     Position* totals, Position* warp_totals) const {
    Position sum = 0;
    for (int d = first_digit; d < end_digit; ++d) {
      Position earlier = 0, total = 0;
      if (split.parts > multisplit_few_parts) {
        earlier = split.counts_of(team.league_rank())[d];
        total = split.counts_of(split.parts)[d];
      } else {
        for (int part = 0; part < split.parts; ++part) {
          const Position count = split.counts_of(part)[d];
          earlier += part < team.league_rank() ? count : 0;
          total += count;
        }
      }
      next[d] = earlier;
      sum += totals[d] = total;
    }
    sum = team_exclusive_sum(team, sum, warp_totals);
    for (int d = first_digit; d < end_digit; ++d) {
      next[d] += sum;
      sum += totals[d];
    }
  }
};

/// The largest team whose tile and counters fit in scratch.
inline int multisplit_team_size(const backend::Limits& limits, int bits) {
  int threads = multisplit_threads;
  while (threads > limits.warp_size &&
         (threads > limits.team_size || PlacePairs::scratch_bytes(threads, limits.warp_size, bits) > limits.scratch)) {
    threads /= 2;
  }
  return threads;
}

template <class Exec>
void count_on_gpu(const Exec& exec, const backend::Limits& limits, const Multisplit& split) {
  const int threads = multisplit_team_size(limits, split.bits);
  backend::launch<multisplit_threads, 2>(
      "tally::multisplit::count", exec,
      {split.parts, threads, CountDigits::scratch_bytes(split.bits), split.from != nullptr},
      CountDigits{split, threads * multisplit_items});
}

template <class Exec>
void place_on_gpu(const Exec& exec, const backend::Limits& limits, const Multisplit& split) {
  const int threads = multisplit_team_size(limits, split.bits);
  if (split.parts > multisplit_few_parts) {
    const int columns = std::min({8, threads, split.digits()});  // a sector of counts
    backend::launch<multisplit_threads>("tally::multisplit::scan", exec,
                                        {split.digits() / columns, threads, threads * sizeof(Position), true},
                                        ScanCounts{split, columns});
  }
  backend::launch<multisplit_threads, 2>(
      "tally::multisplit::place", exec,
      {split.parts, threads, PlacePairs::scratch_bytes(threads, limits.warp_size, split.bits), true},
      PlacePairs{split});
}

}  // namespace tally::detail
