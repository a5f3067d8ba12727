// Narrow rows whose runs are all short, as at the nodes of a mesh: a thread for each run and pack of columns.
#pragma once

#include "tally/segment/gpu/row_access.hpp"

namespace tally::detail {

/// Up to this length, a thread's run does not hold up its warp for long.
inline constexpr int longest_short_run = 48;

/// The runs are a plan's, so their offsets are Positions and are right.
template <class Totals, int N>
struct SumShortRuns {
  using T = typename Totals::Value;
  Runs runs;
  Rows<T> rows;
  RowOutput<T, N> output;
  Tiling tiling;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr int batch = 4;
    const int group = team.rank() / tiling.lanes;
    const Columns columns = tiling.columns(0, team.rank() % tiling.lanes);
    const Size run = Size{team.league_rank()} * tiling.groups + group;
    if (group >= tiling.groups || run >= runs.segments()) return;
    const auto* const starts = static_cast<const Position*>(runs.offsets.data);
    const Position begin = starts[run], length = starts[run + 1] - begin, bin = runs.bin_of_segment(run);
    auto total = Totals::template Total<N>::identity();
    for (Position first = 0; first < length; first += batch) {
      Position positions[batch], sources[batch];
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) positions[k] = first + k < length ? begin + first + k : no_position;
      runs.load_updates(sources, positions);
      T terms[batch][N], weights[batch];
      rows.resolve(sources, weights, positions);
      load_rows<false>(terms, rows.values, sources, columns, tiling.vector, false, Totals::Op::template identity<T>());
      if (rows.weighted) scale_rows<typename Totals::Op>(terms, weights);
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) total.add(terms[k]);
    }
    if (output.template add<Totals>(bin, total, columns, false)) return;
    if constexpr (Totals::exact) output.redo(runs, rows, bin, columns);
  }
};

}  // namespace tally::detail
