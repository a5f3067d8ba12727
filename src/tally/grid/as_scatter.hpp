// racy, atomic, scatter_view, team_scratch and exact: a grid is a scatter whose bins follow from each point's
// place, so these are the strategies of scatter/, with the same costs and the same extra memory.
#pragma once

#include "tally/baselines/scatter/racy.hpp"
#include "tally/baselines/scatter/scatter_view.hpp"
#include "tally/baselines/scatter/team_scratch.hpp"
#include "tally/grid/terms.hpp"
#include "tally/scatter/atomic.hpp"
#include "tally/scatter/exact.hpp"

namespace tally::detail {

template <class Terms>
struct GridSource {
  using Value = typename Terms::Value;
  static constexpr bool in_batches = true;
  Terms terms;
  Grid grid;
  Size points;

  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return points; }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Size i, Sink& sink) const {
    const Line line = line_of(i);
    put(line, line.index, sink);
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Interval range, Sink& sink) const {
    for (Size i = range.begin; i < range.end;) {
      const Line line = line_of(i);
      const Size count = Kokkos::min(grid.last().extent - line.index, range.end - i);
      for (Size j = line.index; j < line.index + count; ++j) put(line, j, sink);
      i += count;
    }
  }

  /// Finding a point's coordinates takes divisions, which the points of a batch share while they stay on one line.
  template <int N, class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit_batch(Interval items, int stride, Sink& sink) const {
    Size bins[Terms::components][N];
    Value values[Terms::components][N];
    Line line{{}, 0, grid.last().extent};
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      int c = 0;
      auto keep = [&](Size bin, int, Value value) {
        bins[c][j] = bin;
        values[c++][j] = value;
      };
      if (const Size i = items.begin + j * stride; i < items.end) {
        line.index += stride;
        if (line.index >= grid.last().extent) line = line_of(i);
        put(line, line.index, keep);
      } else {
        while (c < Terms::components) keep(-1, 0, 0);
      }
    }
    TALLY_UNROLL
    for (int c = 0; c < Terms::components; ++c) sink(bins[c], values[c]);
  }

 private:
  /// The points that differ only on the last axis, and the index of one of them.
  struct Line {
    typename Terms::Point start;
    Size bin, index;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Line line_of(Size i) const {
    Size number = i / grid.last().extent;
    Line line{{}, 0, i - number * grid.last().extent};
    TALLY_UNROLL
    for (int a = max_axes - 2; a >= 0; --a) {
      if (number == 0) break;
      const Axis& axis = grid.axes[a];
      const Size rest = number < axis.extent ? 0 : number / axis.extent, index = number - rest * axis.extent;
      line.start = Terms::template moved<false>(line.start, axis.step, index);
      line.bin += index * axis.out_step;
      number = rest;
    }
    return line;
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void put(const Line& line, Size index, Sink& sink) const {
    const auto values = terms(Terms::template moved<true>(line.start, grid.last().step, index));
    for (int c = 0; c < Terms::components; ++c) {
      sink(line.bin + index * grid.last().out_step + c * grid.component_step, 0, values[c]);
    }
  }
};

template <ReductionOp Op, class Strategy, class Exec, class Terms, class T>
void run_grid(Strategy strategy, const Context<Exec>& context, const Grid& grid, const Terms& terms,
              const Array<T>& out) {
  if constexpr (std::is_same_v<Strategy, Exact> && !rounds<Op, T>) {
    run_grid<Op>(Auto{}, context, grid, terms, out);  // nothing rounds, so any order is exact
  } else {
    run_scatter<Op>(strategy, context, GridSource<Terms>{terms, grid, grid.points()}, out);
  }
}

}  // namespace tally::detail
