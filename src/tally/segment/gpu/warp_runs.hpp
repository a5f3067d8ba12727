// Narrow rows with no hot bins, by warp-aggregated atomics. They are too short to pay for staging a tile. A warp
// reads neighbouring rows, with lanes across their columns. Each thread sums the runs among a few rows of its own, a
// segmented scan joins the threads' last runs, and the warp's last run is carried on to its next rows.
#pragma once

#include "tally/primitives/warp.hpp"
#include "tally/segment/gpu/row_access.hpp"

namespace tally::detail {

/// Adds those of the `stretch` of updates whose bins lie in `window`. A row takes tiling.lanes lanes.
template <class Totals, class Team, class T, int N, bool Converts>
KOKKOS_FORCEINLINE_FUNCTION void add_by_warps(const Team& team, const Tiling& tiling, const AnyIndices& indices,
                                              const Rows<T>& rows, const RowOutput<T, N, Converts>& output,
                                              Interval stretch, Interval window) {
  using Total = typename Totals::template Total<N>;
  using Mask = typename Team::Mask;
  constexpr int batch = N == 1 ? 8 : 4;
  const int lanes = tiling.lanes, groups = Team::warp_size / lanes, group = team.lane() / lanes;
  const Columns columns = tiling.columns(0, team.lane() % lanes);
  const bool last = group == groups - 1, windowed = window.size() < indices.bins;
  const int before = group == 0 ? team.lane() + (groups - 1) * lanes : team.lane() - lanes;
  const Interval own =
      share(stretch.size(), team.rank() / Team::warp_size, team.size() / Team::warp_size, groups * batch);
  const Size end = stretch.begin + own.end;

  Position open_bin = no_position;  // these two are kept by the last group
  Total open = Total::identity();
  for (Size next = stretch.begin + own.begin; next < end; next += groups * batch) {
    const Size first = next + group * batch;
    const int count = group < groups ? static_cast<int>(Kokkos::clamp<Size>(end - first, 0, batch)) : 0;
    Position sources[batch], bins[batch + 1];
    indices.load_run(bins, first);
    TALLY_UNROLL
    for (int k = 0; k < batch; ++k) {
      sources[k] = k < count ? static_cast<Position>(first + k) : no_position;
      if (k >= count) bins[k] = no_position;
    }
    if (windowed) {
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (bins[k] - Position(window.begin) >= Position(window.size())) bins[k] = sources[k] = no_position;
      }
    }
    T terms[batch][N], weights[batch];
    rows.resolve(sources, weights, sources);
    load_rows<Converts>(terms, rows.values, sources, columns, tiling.vector, tiling.read_once && lanes > 1,
                        Totals::Op::template identity<T>());
    if (rows.weighted) scale_rows<typename Totals::Op>(terms, weights);

    Total total = Total::identity();
    TALLY_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (k > 0 && bins[k] != bins[k - 1]) {
        output.template add<Totals>(bins[k - 1], total, columns, true);
        total = Total::identity();
      }
      total.add(terms[k]);
    }

    const Position bin = bins[batch - 1];
    const Mask heads = team.ballot(team.shuffle(last ? open_bin : bin, before) != bin || group >= groups);
    if (~heads != 0) {
      const Total carried = team.shuffle(open, before);
      if (group == 0 && (heads & 1) == 0) total.merge(carried);
      const int reach =
          (heads >> team.lane() & 1) != 0 ? 0 : Kokkos::min(lanes_since_head(team, heads | 1) + lanes - 1, team.lane());
      for (int step = lanes; step < groups * lanes; step *= 2) {
        const Total other = team.shuffle(total, team.lane() - step);
        if (step <= reach) total.merge(other);
      }
    }
    if (group < groups && (heads >> (last ? 0 : team.lane() + lanes) & 1) != 0) {
      Total closed = last ? open : total;
      output.template add<Totals>(last ? open_bin : bin, closed, columns, true);
    }
    open_bin = bin;
    open = total;
  }
  if (last) output.template add<Totals>(open_bin, open, columns, true);
}

}  // namespace tally::detail
