// Stages a tile of positions in scratch, with every indirection resolved: for each position the row to read, its
// weight, and its bin. The walk then knows nothing of indices or offsets.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <bit>
#include <cstdint>
#include <utility>

#include "tally/primitives/team.hpp"
#include "tally/segment/gpu/tiling.hpp"
#include "tally/segment/rows.hpp"
#include "tally/segment/runs.hpp"

namespace tally::detail {

/// In place of a bin: the same as at the position before.
inline constexpr Position continues = no_position;

/// Byte offsets in a team's scratch. The tile comes first.
struct TileLayout {
  /// Entries of the hash table that groups a tile's equal bins, for each of its positions.
  static constexpr int slots_per_position = 2;

  int rows = 0, weights = 0, state = 0, slots = 0, leaders = 0, sizes = 0, sums = 0, end = 0;
  int slot_bits = 0;  ///< 0 where tiles are never grouped

  TileLayout() = default;
  TileLayout(const Tiling& tiling, int weight_bytes, Size grouped_bins, int warp_size) {
    const auto take = [&](Size bytes) { return std::exchange(end, end + int(round_up(bytes, backend::wide_bytes))); };
    const Size tile = tiling.tile();
    take(tile * sizeof(Position));
    rows = take(tile * sizeof(Position));
    weights = take(tile * weight_bytes);
    state = take(4 * sizeof(Position));
    if (grouped_bins == 0) return;
    slot_bits = std::bit_width(static_cast<std::uint64_t>(std::min(tile * slots_per_position - 1, grouped_bins)));
    slots = take(sizeof(std::uint16_t) << slot_bits);
    leaders = take(tile * sizeof(Position));
    sizes = take(tile * sizeof(Position));
    sums = take(tiling.team_size / warp_size * sizeof(Position));
  }
};

enum class Contention {
  low,
  in_runs,  ///< equal bins already stand together
  repeated  ///< some bins are hot, or all are few
};

template <class Team, class T>
class TileStager {
 public:
  /// For the stretch that begins at `first`.
  KOKKOS_FORCEINLINE_FUNCTION TileStager(const Team& team, const TileLayout& layout, const Runs& runs,
                                         const Rows<T>& rows, Size first)
      : team_(team), layout_(layout), runs_(runs), rows_(rows) {
    if (runs.by_offsets) segment_ = search_offsets(first);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position* heads() const { return team_.template scratch<Position>(); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position* rows() const {
    return team_.template scratch<Position>(layout_.rows);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* weights() const { return team_.template scratch<T>(layout_.weights); }

  /// The bin of the position before the stretch. To be asked before the first tile.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position bin_before(Size first) const {
    if (runs_.by_offsets) return runs_.bin_of_segment(segment_ - 1);
    return first > 0 ? runs_.bin(first - 1) : static_cast<Position>(runs_.bins);
  }

  /// Looks at the first `count` bins of a stretch. The same bins always give the same answer.
  KOKKOS_FORCEINLINE_FUNCTION Contention probe(Size begin, int count) const {
    auto* const tallies = team_.template scratch<Position>(layout_.state);
    auto* const counts = team_.template scratch<Position>(layout_.leaders);  // and `sizes`, which follows
    const Position slots = 2 * count;
    for (Position i = team_.rank(); i < slots; i += team_.size()) counts[i] = 0;
    if (team_.rank() == 0) tallies[0] = tallies[1] = tallies[2] = 0;
    load_bins(begin, count);
    team_.barrier();
    Position runs = 0, distinct = 0, hot = 0;
    for (int i = team_.rank(); i < count; i += team_.size()) {
      const Position bin = heads()[i];
      if (bin == runs_.bins || (i > 0 && bin == heads()[i - 1])) continue;
      const Position mixed = bin * 0x9e3779b9U;
      const Position rank = team_.fetch_add(counts + (std::uint64_t{mixed} * slots >> 32), 1);
      ++runs;
      distinct += rank == 0 ? 1 : 0;
      hot += rank >= hot_runs ? 1 : 0;
    }
    Position sums[] = {runs, distinct, hot};
    for (int k = 0; k < 3; ++k) {
      warp_reduce(team_, sums[k], [](Position& a, Position b) { a += b; });
      if (team_.lane() == 0) team_.add(tallies + k, sums[k]);
    }
    team_.barrier();
    // Collisions alone leave four slots in use for five distinct bins.
    if (tallies[2] > 0 || tallies[0] * 2 > tallies[1] * 3) return Contention::repeated;
    return tallies[0] * 2 <= Position(count) ? Contention::in_runs : Contention::low;
  }

  /// Stages `count` positions, and pads them to `padded`. It ends with a barrier.
  KOKKOS_FORCEINLINE_FUNCTION void stage(Size begin, int count, int padded, bool grouped) {
    for (int i = count + team_.rank(); i < padded; i += team_.size()) put(i, continues, no_position, T{1});
    if (grouped) return stage_grouped(begin, count);
    for (int first = team_.rank(); first < count; first += batch * team_.size()) {
      Position positions[batch], bins[batch], sources[batch];
      list_positions(positions, begin, first, count);
      if (runs_.pairs) {
        load_pairs(bins, sources, runs_.pairs, positions);
      } else {
        runs_.load_updates(sources, positions);
        TALLY_UNROLL
        for (Position& bin : bins) bin = continues;
        if (!runs_.by_offsets) runs_.indices.load(bins, positions);
      }
      T scales[batch];
      rows_.resolve(sources, scales, positions);
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (positions[k] != no_position) put(first + k * team_.size(), bins[k], sources[k], scales[k]);
      }
    }
    if (runs_.by_offsets) return mark_segments(begin, count);
    team_.barrier();
  }

 private:
  static constexpr int batch = 8;
  /// A bin with this many runs in one tile is hot: its atomics, which take turns, would outlast all the others.
  static constexpr Position hot_runs = 10;
  /// Offsets that a tile reads one by one, for each of its positions. Past that, most segments are empty.
  static constexpr int segments_per_position = 4;

  const Team& team_;
  const TileLayout& layout_;
  const Runs& runs_;
  const Rows<T>& rows_;
  Size segment_ = 0;  ///< the first that begins in the next tile, or later

  KOKKOS_FORCEINLINE_FUNCTION void list_positions(Position (&positions)[batch], Size begin, int first,
                                                  int count) const {
    TALLY_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int i = first + k * team_.size();
      positions[k] = i < count ? static_cast<Position>(begin) + i : no_position;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void load_bins(Size begin, int count) const {
    for (int first = team_.rank(); first < count; first += batch * team_.size()) {
      Position bins[batch];
      list_positions(bins, begin, first, count);
      runs_.indices.load(bins, bins);
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (bins[k] != no_position) heads()[first + k * team_.size()] = bins[k];
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(int i, Position head, Position row, const T& scale) const {
    heads()[i] = head;
    rows()[i] = head == static_cast<Position>(runs_.bins) ? no_position : row;
    if (rows_.weighted) weights()[i] = scale;
  }

  /// Runs::segment_from, with a probe for each lane in every round.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size search_offsets(Size position) const {
    Size low = 0;
    for (Size high = runs_.offsets.count; low < high;) {
      const Size step = divide_up(high - low, Team::warp_size + 1), probe = low + (team_.lane() + 1) * step - 1;
      const int below = Kokkos::popcount(team_.ballot(probe < high && runs_.start(probe) < position));
      low = Kokkos::min(low + below * step, high);
      if (below < Team::warp_size) high = Kokkos::min(high, low + step - 1);
    }
    return low;
  }

  KOKKOS_FORCEINLINE_FUNCTION void mark_segments(Size begin, int count) {
    const Size end = begin + count, limit = segment_ + Size{segments_per_position} * count;
    auto* const passed = team_.template scratch<Position>(layout_.state);
    if (team_.rank() == 0) *passed = 0;
    Size segment = segment_ + team_.rank();
    Interval run = runs_.extent(segment);
    team_.barrier();
    Position mine = 0;
    for (; run.begin < end && segment < limit; run = runs_.extent(segment += team_.size()), ++mine) {
      if (run.begin >= begin && run.end > run.begin) heads()[run.begin - begin] = runs_.bin_of_segment(segment);
    }
    warp_reduce(team_, mine, [](Position& a, Position b) { a += b; });
    if (team_.lane() == 0) team_.add(passed, mine);
    team_.barrier();
    segment_ += *passed;
    if (segment_ < limit) return;

    for (int i = team_.rank(); i < count; i += team_.size()) {
      const Size found = runs_.segment_from(begin + i + 1, segment_) - 1;
      if (runs_.start(found) == begin + i) heads()[i] = runs_.bin_of_segment(found);
    }
    segment_ = search_offsets(end);
    team_.barrier();
  }

  /// Brings the tile's equal bins together, so that each costs one atomic. One position of a bin wins its slot of a
  /// hash table and leads the others; the bins that lose a slot stay as they are.
  KOKKOS_FORCEINLINE_FUNCTION void stage_grouped(Size begin, int count) {
    auto* const slots = team_.template scratch<std::uint16_t>(layout_.slots);
    auto* const leaders = team_.template scratch<Position>(layout_.leaders);  // and, above 16 bits, the rank behind it
    auto* const sizes = team_.template scratch<Position>(layout_.sizes);
    Position* const bins = heads();
    const auto salt = static_cast<Position>(begin) * 0x9e3779b9U | 1U;  // two hot bins never collide for long
    const auto slot = [&](Position bin) {
      return (bin + ((bin >> layout_.slot_bits) * salt >> 16)) & ((1U << layout_.slot_bits) - 1);
    };
    load_bins(begin, count);
    for (int i = team_.rank(); i < count; i += team_.size()) {
      sizes[i] = 0;
      slots[slot(bins[i])] = static_cast<std::uint16_t>(i);  // any of the writers may win
    }
    team_.barrier();
    for (int i = team_.rank(); i < count; i += team_.size()) {
      const Position winner = slots[slot(bins[i])], leader = bins[winner] == bins[i] ? winner : i;
      leaders[i] = leader | team_.fetch_add(sizes + leader, 1) << 16;
    }
    team_.barrier();

    // The groups may lie in any order, so each thread places those of its own positions together.
    Position place = 0;
    for (int i = team_.rank(); i < count; i += team_.size()) place += sizes[i];
    place = team_exclusive_sum(team_, place, team_.template scratch<Position>(layout_.sums));
    for (int i = team_.rank(); i < count; i += team_.size()) place += exchange(sizes[i], place);
    team_.barrier();

    for (int first = team_.rank(); first < count; first += batch * team_.size()) {
      Position positions[batch], loaded[batch], sources[batch];
      list_positions(positions, begin, first, count);
      list_positions(sources, begin, first, count);
      runs_.indices.load(loaded, positions);
      T scales[batch];
      rows_.resolve(sources, scales, positions);
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (positions[k] == no_position) break;
        const Position leader = leaders[first + k * team_.size()];
        put(sizes[leader & 0xffff] + (leader >> 16), loaded[k], sources[k], scales[k]);
      }
    }
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION static Position exchange(Position& place, Position value) {
    const Position old = place;
    place = value;
    return old;
  }
};

}  // namespace tally::detail
