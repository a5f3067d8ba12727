// A tiled reduction over some axes of a grid: the GPU half of a grid's `auto`.
//
// A team takes a tile of the outputs, and several of its lanes may share each one (mapping.hpp). Neighbouring threads
// always run along the last axis, whether it is kept or summed, so loads coalesce; they are 16 bytes wide where an
// array allows. Each thread sums in registers, and the lanes of an output are reduced through scratch and shuffles.
// Where outputs are too few to fill the device, several teams share each one, as in split-K, and a second launch adds
// their partial results. Invariant: one thread writes each output or partial result, so there are no atomics.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/core/teams.hpp"
#include "tally/grid/gpu/mapping.hpp"
#include "tally/grid/gpu/short_rows.hpp"
#include "tally/grid/terms.hpp"
#include "tally/primitives/thread_reduce.hpp"
#include "tally/primitives/warp.hpp"

namespace tally::detail {

/// AlongRows: the last axis is summed. Width: the elements of that axis in one load.
template <ReductionOp Op, class Terms, class T, bool AlongRows, int Width>
struct GridKernel {
  using Value = typename Terms::Value;
  using Point = typename Terms::Point;
  static constexpr int slots = AlongRows ? Terms::components : Terms::components * Width;  // a thread's outputs
  using Totals = Components<Wide<Op, T>, slots>;
  using Outputs = Components<T, slots>;

  Terms terms;
  Nest kept, summed;  ///< with the last axis counted in loads
  Mapping map;
  Size slot_step;  ///< in the output
  Array<T> out;
  Wide<Op, T>* partials;  ///< a copy of the output for each part, or null where there is one part

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const unsigned lanes = map.summed_inner.lanes * map.summed_outer.lanes, rank = team.rank();
    const unsigned units = map.kept_inner.lanes * map.kept_outer.lanes;
    const unsigned lane = AlongRows ? rank % lanes : rank / units, unit = AlongRows ? rank / lanes : rank % units;
    const bool active = rank < lanes * units;
    const unsigned tile = team.league_rank() % unsigned(map.kept_inner.teams * map.kept_outer.teams);
    const unsigned part = team.league_rank() / unsigned(map.kept_inner.teams * map.kept_outer.teams);
    const Place in_team = split(unit, map.kept_inner.lanes), of_team = split(tile, map.kept_inner.teams);
    const Place my_lane = split(lane, map.summed_inner.lanes), my_part = split(part, map.summed_inner.teams);
    const Place first{my_part.inner * map.summed_inner.lanes + my_lane.inner,
                      my_part.outer * map.summed_outer.lanes + my_lane.outer};

    // The whole team goes round these loops together, for the barriers in merge().
    for (Size p = Size{of_team.outer} * map.kept_outer.lanes; p < kept.outer_size; p += map.kept_outer.stride()) {
      Point line{};
      const Size line_offset = kept.enter<Terms>(line, p + in_team.outer);
      for (Size k = Size{of_team.inner} * map.kept_inner.lanes; k < kept.inner.extent; k += map.kept_inner.stride()) {
        const Size index = k + in_team.inner, offset = line_offset + index * kept.inner.out_step;
        const bool mine = active && p + in_team.outer < kept.outer_size && index < kept.inner.extent;
        const bool stores = mine && lane == 0;
        Outputs outputs{};
        if (stores && !partials) outputs = load_outputs(offset);  // in flight with the terms
        Totals totals = Totals::template identity<Op>();
        for (Size q = first.outer; mine && q < summed.outer_size; q += map.summed_outer.stride()) {
          Point start = Terms::template moved<!AlongRows>(line, kept.inner.step, index);
          summed.enter<Terms>(start, q);
          add_line(totals, start, first.inner);
        }
        if (lanes > 1) merge(team, totals, active ? lane : 2 * lanes, lanes, AlongRows ? 1 : units);
        if (stores) store(totals, outputs, offset, part);
      }
    }
  }

 private:
  struct Place {
    unsigned inner, outer;
  };
  KOKKOS_FORCEINLINE_FUNCTION static Place split(unsigned number, unsigned inner) {
    return {number % inner, number / inner};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_line(Totals& totals, const Point& start, Size i) const {
    constexpr int depth = Terms::stored ? 64 / (Width * sizeof(Value)) : 8;  // 64 bytes in flight
    const Size stride = map.summed_inner.stride(), end = summed.inner.extent;
    const auto at = [&](Size n) { return Terms::template moved<AlongRows>(start, summed.inner.step, n); };
    if constexpr (Terms::stored) {
      for (; i < end; i += depth * stride) {
        Value batch[depth][Width];
        TALLY_UNROLL
        for (int d = 0; d < depth; ++d) {
          for (Value& value : batch[d]) value = Op::template identity<Value>();
          if (i + d * stride >= end) continue;
          const Size point = at(i) + d * (stride * summed.inner.step);
          if constexpr (Width > 1) {
            backend::load_wide(batch[d], terms.data + point);
          } else {
            batch[d][0] = terms(point)[0];
          }
        }
        TALLY_UNROLL
        for (int d = depth - 1; d > 0; --d) {
          for (int j = 0; j < Width; ++j) update<Op>(batch[d & (d - 1)][j], batch[d][j]);
        }
        if constexpr (AlongRows) fold_batch<Op>(batch[0]);
        for (int s = 0; s < slots; ++s) update<Op, Wide<Op, T>>(totals[s], batch[0][s]);
      }
    } else {
      for (; i + (depth - 1) * stride < end; i += depth * stride) {
        auto batch = terms(at(i));
        TALLY_UNROLL
        for (int d = 1; d < depth; ++d) batch.template take<Op>(terms(at(i + d * stride)));
        totals.template take<Op>(batch);
      }
      for (; i < end; i += stride) totals.template take<Op>(terms(at(i)));
    }
  }

  /// Leaves the totals of each output's lanes, which are `stride` threads apart, in its lane 0.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION static void merge(const Team& team, Totals& totals, unsigned lane, unsigned lanes,
                                                unsigned stride) {
    constexpr unsigned in_warp = AlongRows ? Team::warp_size : 1;
    Totals* shared = team.template scratch<Totals>();
    for (unsigned step = Kokkos::bit_ceil(lanes) / 2; step >= in_warp; step /= 2) {
      if (lane >= step && lane < 2 * step) shared[team.rank()] = totals;
      team.barrier();
      if (lane < step && lane + step < lanes) totals.template take<Op>(shared[team.rank() + step * stride]);
    }
    if (lanes > in_warp) team.barrier();
    if constexpr (AlongRows) {  // `lanes` is then a power of two
      warp_reduce(team, totals, [](Totals& a, const Totals& b) { a.template take<Op>(b); }, static_cast<int>(lanes));
    }
  }

  struct alignas(backend::wide_bytes) AlignedOutputs : Outputs {};

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_wide(Size offset) const {
    return sizeof(Outputs) == backend::wide_bytes && slot_step * out.row_stride == 1 &&
           backend::is_wide_aligned(&out(offset));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Outputs load_outputs(Size offset) const {
    if (is_wide(offset)) return AlignedOutputs(*reinterpret_cast<const AlignedOutputs*>(&out(offset)));
    Outputs outputs;
    for (int s = 0; s < slots; ++s) outputs[s] = out(offset + s * slot_step);
    return outputs;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Totals& totals, Outputs& outputs, Size offset, Size part) const {
    if (partials) {
      for (int s = 0; s < slots; ++s) partials[part * out.rows + offset + s * slot_step] = totals[s];
      return;
    }
    for (int s = 0; s < slots; ++s) deliver<Op>(outputs[s], totals[s]);
    if (is_wide(offset)) {
      *reinterpret_cast<AlignedOutputs*>(&out(offset)) = {outputs};
    } else {
      for (int s = 0; s < slots; ++s) out(offset + s * slot_step) = outputs[s];
    }
  }
};

template <ReductionOp Op, bool AlongRows, int Width, class Exec, class Terms, class T>
[[gnu::noinline]] void launch_grid(const char* label, Context<Exec> context, const Grid& grid, const Terms& terms,
                                   Array<T> out, bool in_parts = true) {
  using Kernel = GridKernel<Op, Terms, T, AlongRows, Width>;
  using Total = Wide<Op, T>;
  constexpr int max_threads = 256, resident = 4;  // leaves 64 registers for each thread
  constexpr int waves = 8;  // of resident teams, so that the last, partly filled wave costs little
  Nest kept(grid, true), summed(grid, false);
  Axis& last = AlongRows ? summed.inner : kept.inner;
  const Size slot_step = Width > 1 ? last.out_step : grid.component_step;
  last = {last.extent / Width, last.step * Width, last.out_step * Width};

  const backend::Limits limits = backend::limits(context.exec);
  const int fitting = static_cast<int>(limits.scratch / sizeof(typename Kernel::Totals) / limits.warp_size);
  const int team_size = team_size_for(context, limits, max_threads, std::min(max_threads, fitting * limits.warp_size));
  const Mapping map(kept, summed, AlongRows, Terms::stored, team_size,
                    resident_teams<Exec>(limits, team_size, resident) * waves,
                    in_parts ? context.available() / (out.rows * sizeof(Total)) : 1);
  Total* partials = map.parts() > 1 ? context.template take<Total>(map.parts() * out.rows) : nullptr;
  if (context.measuring()) return;
  backend::launch<max_threads, resident>(label, context.exec,
                                         {map.teams(), team_size, team_size * sizeof(typename Kernel::Totals)},
                                         Kernel{terms, kept, summed, map, slot_step, out, partials});
  if (!partials) return;
  Grid copies;
  copies.axes[max_axes - 2] = {map.parts(), out.rows, 0};
  copies.axes[max_axes - 1] = {out.rows, 1, 1};
  launch_grid<Op, false, 1>("tally::grid::auto::merge", context, copies, ArrayTerms<Total>{partials}, out, false);
}

/// Whether every line along the last axis is a whole number of aligned 16-byte loads.
template <class T>
bool allows_wide_loads(const Grid& grid, const ArrayTerms<T>& terms) {
  constexpr Size width = backend::wide_bytes / sizeof(T);
  return grid.last().step == 1 && grid.last().extent % width == 0 && backend::is_wide_aligned(terms.data) &&
         std::all_of(grid.axes, &grid.last(), [](const Axis& axis) { return axis.step % width == 0; });
}

template <ReductionOp Op, class Exec, class Terms, class T>
void accumulate_in_teams(const Context<Exec>& context, const Grid& grid, const Terms& terms, Array<T> out) {
  const auto launch = [&]<int Width>(std::integral_constant<int, Width>) {
    if constexpr (Terms::plain) {
      if (try_short_rows<Op, Width>(context, grid, terms.data, out)) return;
    }
    if (grid.last().out_step == 0) {
      launch_grid<Op, true, Width>("tally::grid::auto::rows", context, grid, terms, out);
    } else {
      launch_grid<Op, false, Width>("tally::grid::auto::columns", context, grid, terms, out);
    }
  };
  if constexpr (Terms::plain) {
    if (allows_wide_loads(grid, terms)) return launch(std::integral_constant<int, backend::wide_bytes / sizeof(T)>{});
  }
  launch(std::integral_constant<int, 1>{});
}

}  // namespace tally::detail
