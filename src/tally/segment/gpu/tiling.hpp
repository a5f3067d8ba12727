// How the row kernels map work to threads. A team takes a stretch of positions and a slab of columns, and goes
// through the stretch tile by tile. Its threads form groups: each group has a chunk of the tile's positions, and
// each lane of a group has one pack of the slab's columns.
#pragma once

#include <algorithm>

#include "tally/backend/launch.hpp"
#include "tally/backend/vector_ops.hpp"
#include "tally/core/any_array.hpp"

namespace tally::detail {

inline constexpr int row_threads = 256;
/// Teams that share a multiprocessor. That leaves 80 registers to a thread with a pack of columns, and more for totals
/// of several planes: a load whose register is spilled is waited for at once.
template <class Totals>
constexpr int row_teams_per_processor(int pack = 1) {
  return (Totals::atomic ? 4 : 3) - (pack > 1 ? 1 : 0);
}
/// Teams launched for each that runs at once, so that a slow stretch is made up for.
inline constexpr int row_waves = 2;
/// A slab of this many 16-byte packs is long enough for full memory speed.
inline constexpr int most_lanes = 64;
/// Positions in a tile: enough to pay for its barriers, and few enough for its scratch to leave room for others.
inline constexpr int most_tile = 2048;
/// Unaligned rows up to this wide get a thread for each column, so that a row's atomics travel together.
inline constexpr int widest_narrow_row = 32;

/// Narrower rows of halves need their lanes more than wider loads.
inline constexpr int least_doubled_width = 16;

template <class T>
inline constexpr int wide_pack = backend::wide_bytes / sizeof(T);
/// The rows whose loads a thread keeps in flight.
KOKKOS_INLINE_FUNCTION constexpr int rows_in_flight(int pack) { return pack > 4 ? 4 : 8; }

/// A thread's columns are first, first + step, and so on. Past the end of a row, there are none.
struct Columns {
  int first, step, count;
};

struct Tiling {
  int team_size, width;
  int pack;     ///< the columns of a thread
  bool vector;  ///< whether they are neighbours, and come in one load; otherwise they are `lanes` apart
  bool halves;  ///< whether that load is of 16-bit floats
  bool read_once = false;
  int lanes, groups, slabs;
  int chunk = 0, stretches = 0;
  Size stretch = 0;

  /// Rows of any other narrower type are read a column at a time. `may_double` allows packs of eight halves.
  template <class T>
  Tiling(const AnyArray<const T>& rows, const AnyArray<T>& out, int threads, int lane_limit = most_lanes,
         bool may_double = false)
      : team_size(threads),
        width(rows.columns),
        halves(std::is_same_v<T, float> && rows.converts() && has_packs(rows) && has_packs(out)) {
    const bool plain = !rows.converts() && !out.converts();
    vector = halves || (plain && has_packs(rows));
    pack = vector || (plain && width > widest_narrow_row && rows.column_stride == 1) ? wide_pack<T> : 1;
    if (may_double && halves && width >= least_doubled_width && has_packs(rows, 2 * pack) && has_packs(out, 2 * pack))
      pack *= 2, lane_limit /= 2;
    const Size packs = divide_up(width, pack), limit = std::min(lane_limit, team_size);
    lanes = static_cast<int>(std::min(packs, limit));
    // Of slabs of whole cache lines, the widest that leaves few threads idle.
    constexpr int packs_per_line = 8, idle_percent = 2;
    const auto busy = [&](Size n) { return packs * (team_size / n) * 100 / (divide_up(packs, n) * team_size); };
    for (Size fewer = limit - packs_per_line; lanes < packs && fewer >= std::max<Size>(limit / 2, 1);
         fewer -= packs_per_line) {
      if (busy(fewer) > busy(lanes) + idle_percent) lanes = static_cast<int>(fewer);
    }
    slabs = static_cast<int>(divide_up(packs, lanes));
    groups = team_size / lanes;
  }

  /// Cuts the positions into at most `most_stretches` equal stretches of equal tiles.
  void cut(Size positions, Size most_stretches, int largest_tile) {
    const int batch = rows_in_flight(pack), largest_chunk = std::max(1, largest_tile / groups / batch) * batch;
    const Size of_group = divide_up(divide_up(positions, std::max<Size>(most_stretches, 1)), groups);
    const Size tiles = divide_up(of_group, largest_chunk);
    chunk = static_cast<int>(round_up(divide_up(of_group, tiles), batch));
    stretch = tiles * tile();
    stretches = static_cast<int>(divide_up(positions, stretch));
  }

  [[nodiscard]] KOKKOS_FUNCTION int tile() const { return groups * chunk; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Columns columns(int slab, int lane) const {
    const int first = slab * lanes * pack + (vector ? lane * pack : lane), step = vector ? 1 : lanes;
    return {first, step, Kokkos::clamp((width - first + step - 1) / step, 0, pack)};
  }
};

}  // namespace tally::detail
