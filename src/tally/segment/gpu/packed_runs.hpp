// Narrow rows that come in runs and are no whole number of 16-byte packs, such as sorted forces. Four neighbouring rows
// are, so a thread takes those in wide loads. A segmented scan joins the threads' runs, and a run costs one atomic for
// each column.
#pragma once

#include "tally/primitives/gpu/run_scan.hpp"
#include "tally/segment/gpu/row_access.hpp"

namespace tally::detail {

/// The widest row of which a thread's registers hold four.
inline constexpr int widest_packed_bytes = 28;

template <class Totals, int Width, class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION void add_packed_runs(const Team& team, const AnyIndices& indices, const T* values,
                                                 const Array<T>& out, Interval stretch) {
  using Total = typename Totals::template Total<Width>;
  constexpr int items = 4, tile = items * Team::warp_size;
  const Interval own = share(stretch.size(), team.rank() / Team::warp_size, team.size() / Team::warp_size, tile);
  const auto end = static_cast<Position>(stretch.begin + own.end);
  Total carry = Total::identity();
  for (Size next = stretch.begin + own.begin; next < end; next += tile) {
    const Size first = next + team.lane() * items;
    T loaded[items * Width], terms[items][Width];
    if (first + items <= end) {
      backend::load_vector(loaded, values + first * Width);
    } else {
      TALLY_UNROLL
      for (int j = 0; j < items * Width; ++j) loaded[j] = first + j / Width < end ? values[first * Width + j] : T{0};
    }
    Position bins[items + 1];
    indices.load_run(bins, first);
    TALLY_UNROLL
    for (int j = 0; j <= items; ++j) bins[j] = first + j < end ? bins[j] : no_position;
    TALLY_UNROLL
    for (int j = 0; j < items * Width; ++j) terms[j / Width][j % Width] = loaded[j];

    Total total = carried_in(team, bins, terms, carry);
    TALLY_UNROLL
    for (int j = 0; j < items; ++j) {
      total.add(terms[j]);
      if (bins[j] == bins[j + 1]) continue;
      TALLY_UNROLL
      for (int c = 0; c < Width; ++c) {
        if (out.has_row(bins[j])) update_atomically<Sum>(&out(bins[j], c), total.plane[0][c]);
      }
      total = Total::identity();
    }
    carry = team.shuffle(total, Team::warp_size - 1);
  }
}

/// Returns whether the rows are such, and then adds them. The stretch begins at a multiple of four.
template <class Totals, int Width = 2, class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION bool try_packed_runs(const Team& team, const AnyIndices& indices, const Rows<T>& rows,
                                                 const AnyArray<T>& out, Interval stretch) {
  if constexpr (Width * sizeof(T) > widest_packed_bytes || !std::is_floating_point_v<T> ||
                !is_sum<typename Totals::Op>) {
    return false;
  } else {
    if constexpr (Width % wide_pack<T> != 0) {
      const Array<const T> values = rows.values.plain();
      if (values.columns == Width) {
        if (rows.gathers || rows.weighted || rows.values.converts() || out.converts() || values.row_stride != Width ||
            values.column_stride != 1 || !backend::is_wide_aligned(values.data)) {
          return false;
        }
        add_packed_runs<Totals, Width>(team, indices, values.data, out.plain(), stretch);
        return true;
      }
    }
    return try_packed_runs<Totals, Width + 1>(team, indices, rows, out, stretch);
  }
}

}  // namespace tally::detail
