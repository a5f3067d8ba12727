// team_reduce: Kokkos's hierarchical parallelism. One team takes each output, and its threads share the
// points that go to it in a nested parallel_reduce. No atomics and no extra memory. Wins when there are
// many outputs and the last axis is summed; a few outputs leave most of the device idle. A functor is called
// once for each point.
#pragma once

#include "tally/core/array.hpp"
#include "tally/core/teams.hpp"
#include "tally/grid/terms.hpp"

namespace tally {

struct TeamReduce {
  static constexpr std::string_view name = "team_reduce";
};

namespace detail {

template <ReductionOp Op, class Exec, class Terms, class T>
struct TeamReduceKernel {
  using Point = typename Terms::Point;
  using Total = Components<T, Terms::components>;
  Terms terms;
  Nest kept, summed;
  bool last_is_kept;
  Size component_step;
  Array<T> out;

  /// Moves to the place with this number in a nest, and returns how far the output moves.
  KOKKOS_FORCEINLINE_FUNCTION static Size enter(const Nest& nest, bool has_last, Point& point, Size number) {
    const Size outer = nest.outer_axes > 0 ? number / nest.inner.extent : 0, index = number - outer * nest.inner.extent;
    point = has_last ? Terms::template moved<true>(point, nest.inner.step, index)
                     // NOLINTNEXTLINE(misc-redundant-expression): the two differ in a template argument
                     : Terms::template moved<false>(point, nest.inner.step, index);
    return nest.enter<Terms>(point, outer) + index * nest.inner.out_step;
  }

  KOKKOS_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    for (Size output = team.league_rank(); output < kept.size(); output += team.league_size()) {
      Point start{};
      const Size offset = enter(kept, last_is_kept, start, output);
      const auto add = [&](Size number, Total& sum) {
        Point point = start;
        enter(summed, !last_is_kept, point, number);
        sum.template take<Op>(terms(point));
      };
      Total total;
      Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, summed.size()), add,
                              Reducer<Op, T, Terms::components>{&total});
      if (team.team_rank() > 0) continue;
      for (int c = 0; c < Terms::components; ++c) deliver<Op>(out(offset + c * component_step), total[c]);
    }
  }
};

template <ReductionOp Op, class Exec, class Terms, class T>
void run_grid(TeamReduce, Context<Exec> context, const Grid& grid, const Terms& terms, Array<T> out) {
  if (context.measuring()) return;
  const TeamReduceKernel<Op, Exec, Terms, T> kernel{
      terms, Nest(grid, true), Nest(grid, false), grid.last().out_step != 0, grid.component_step, out};
  const int gpu_team_size = kernel.summed.size() >= 1024 ? 256 : 32;  // a short sum would leave a large team idle
  constexpr Size max_teams = Size{1} << 30;
  launch_policy("tally::grid::team_reduce", context, kernel, gpu_team_size, 0,
                [&](int) { return std::min(kernel.kept.size(), max_teams); });
}

}  // namespace detail
}  // namespace tally
