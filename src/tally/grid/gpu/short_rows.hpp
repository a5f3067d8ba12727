// A thread-per-row reduction, for sums over a short last axis such as a vector's components. A thread of the tiled
// kernel would spend longer on index arithmetic than on loads, so here each takes a few whole rows, a team's width
// apart so that loads coalesce, and no threads communicate.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/core/array.hpp"
#include "tally/core/teams.hpp"
#include "tally/grid/shape.hpp"
#include "tally/primitives/thread_reduce.hpp"

namespace tally::detail {

template <ReductionOp Op, class T, int Width>
struct ShortRowsKernel {
  static constexpr int rows_each = 4;                        // their loads are in flight together
  static constexpr int longest = Width > 1 ? 2 * Width : 8;  // longer rows would no longer coalesce
  Array<const T> values;
  Array<T> out;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Size first = Size{team.league_rank()} * team.size() * rows_each + team.rank();
    T totals[rows_each], outputs[rows_each];
    const auto row_of = [&](int r) { return Kokkos::min(first + r * team.size(), out.rows - 1); };  // no branch to load
    TALLY_UNROLL
    for (int r = 0; r < rows_each; ++r) {
      totals[r] = Op::template identity<T>();
      outputs[r] = first + r * team.size() < out.rows ? out(row_of(r)) : T{};
    }
    for (int c = 0; c < values.columns; c += Width) {
      T packs[rows_each][Width];
      TALLY_UNROLL
      for (int r = 0; r < rows_each; ++r) {
        if constexpr (Width > 1) {
          backend::load_wide(packs[r], &values(row_of(r), c));
        } else {
          packs[r][0] = values(row_of(r), c);
        }
      }
      TALLY_UNROLL
      for (int r = 0; r < rows_each; ++r) update<Op>(totals[r], fold_batch<Op>(packs[r]));
    }
    TALLY_UNROLL
    for (int r = 0; r < rows_each; ++r) {
      deliver<Op>(outputs[r], totals[r]);
      if (first + r * team.size() < out.rows) out(row_of(r)) = outputs[r];
    }
  }
};

/// Does nothing, and returns false, unless the grid is a matrix of short rows that are summed.
template <ReductionOp Op, int Width, class Exec, class T>
bool try_short_rows(const Context<Exec>& context, const Grid& grid, const T* values, const Array<T>& out) {
  using Kernel = ShortRowsKernel<Op, T, Width>;
  constexpr int max_threads = 256;
  const Axis &rows = grid.axes[max_axes - 2], &columns = grid.last();
  if (columns.out_step != 0 || columns.extent > Kernel::longest || rows.extent != out.rows ||
      out.rows * columns.extent != grid.points()) {
    return false;
  }
  if (context.measuring()) return true;
  const int team_size = team_size_for(context, backend::limits(context.exec), max_threads, max_threads);
  const int teams = static_cast<int>(divide_up(out.rows, Size{team_size} * Kernel::rows_each));
  backend::launch<max_threads>(
      "tally::grid::auto::short_rows", context.exec, {teams, team_size},
      Kernel{{values, rows.extent, rows.step, static_cast<int>(columns.extent), columns.step}, out});
  return true;
}

}  // namespace tally::detail
