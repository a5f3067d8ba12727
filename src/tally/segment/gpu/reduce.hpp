// Sizes and launches the segmented reduction on a GPU.
#pragma once

#include <algorithm>
#include <span>

#include "tally/segment/gpu/join.hpp"
#include "tally/segment/gpu/short_runs.hpp"
#include "tally/segment/gpu/walk.hpp"

namespace tally::detail {

/// A team is given at least this much to read, if that still leaves one wave of teams.
inline constexpr int least_team_kib = 512;
/// Rows of up to this many lanes are narrow.
inline constexpr int most_narrow_lanes = 8;
/// Atomics hit the cache where their output is no larger than this, in MiB.
inline constexpr int cached_output_mib = 20;
/// Narrow rows go to an output of up to this many times that size in as many passes, each for one range of bins.
inline constexpr int most_windows = 4;
/// A tile this long holds several updates of each bin, where there are no more bins than this.
inline constexpr int few_bins_tile = 4096;

template <class Totals>
int row_teams_at_once(const backend::Limits& limits, int pack = 1) {
  return limits.processors * row_teams_per_processor<Totals>(pack);
}

template <class Totals>
inline constexpr std::size_t column_total_bytes = sizeof(typename Totals::template Total<1>);

template <class Totals>
std::size_t stretch_carry_bytes(int width) {
  return 2 * width * column_total_bytes<Totals> + sizeof(Position);
}

/// The memory with which a fixed order of summing costs no speed. With less, fewer teams run.
template <class Totals>
std::size_t gpu_carry_bytes(const backend::Limits& limits, Size positions, int width) {
  const int slab = std::min(width, most_lanes * wide_pack<typename Totals::Value>);
  const Size stretches =
      std::min<Size>(row_teams_at_once<Totals>(limits) * row_waves, divide_up(positions, 4) * divide_up(width, slab));
  return stretches * stretch_carry_bytes<Totals>(slab);
}

/// With `fixed_order`, the runs must be disjoint, and the stretches are joined through `memory`.
template <class Totals, class Exec, class T>
[[gnu::noinline]] void reduce_runs_on_gpu(const Exec& exec, int team_size, const Runs& runs, const Rows<T>& rows,
                                          const AnyArray<T>& out, const Array<std::int64_t>& where, bool fixed_order,
                                          std::span<std::byte> memory) {
  using Word = typename Totals::template Total<1>::Word;
  const backend::Limits limits = backend::limits(exec);
  // Larger packs would split the sectors of vector atomics, and need too many registers for the other totals.
  constexpr bool doubles = std::is_same_v<T, float> && is_sum<typename Totals::Op> && !Totals::sees_rows;
  Tiling tiling(rows.values, out, team_size, most_lanes, doubles && fixed_order);
  tiling.read_once = !rows.gathers && !rows.arranged;
  const bool narrow = tiling.slabs == 1 && tiling.lanes <= most_narrow_lanes;
  const bool vector = tiling.vector && has_packs(out);
  if constexpr (!Totals::sees_rows) {
    const Size teams = divide_up(runs.segments(), tiling.groups);
    if (narrow && runs.longest > 0 && runs.longest <= longest_short_run && !rows.values.converts() && !out.converts() &&
        teams * team_size <= backend::max_launch_threads) {
      const auto launch = [&]<int N>(const RowOutput<T, N>& output) {
        backend::launch<row_threads, (N > 1 ? 1 : 2) * row_teams_per_processor<Totals>()>(
            "tally::segment::short_runs", exec, {static_cast<int>(teams), team_size},
            SumShortRuns<Totals, N>{runs, rows, output, tiling});
      };
      return tiling.pack == 1 ? launch(RowOutput<T, 1>{out, vector}) : launch(RowOutput<T, wide_pack<T>>{out, vector});
    }
  }

  const Size at_once = row_teams_at_once<Totals>(limits, tiling.pack),
             bytes = runs.positions * out.columns * rows.values.element_bytes();
  Size stretches = at_once * std::clamp<Size>(bytes / (at_once * least_team_kib << 10), 1, row_waves) / tiling.slabs;
  if (fixed_order) stretches = std::min<Size>(stretches, memory.size() / stretch_carry_bytes<Totals>(out.columns));

  const bool regroup = !runs.by_offsets && !runs.order;
  TileLayout layout;
  const auto scratch = [&] { return WalkRuns<Totals, 1, true>::scratch_bytes(tiling, layout); };
  const int largest_tile = regroup && !narrow && out.rows < few_bins_tile ? few_bins_tile : most_tile;
  for (int tile = largest_tile; tile == largest_tile || (tile > 0 && scratch() > limits.scratch); tile /= 2) {
    tiling.cut(runs.positions, stretches, Totals::exact ? std::min(tile, tiling.groups * most_exact_chunk) : tile);
    layout = TileLayout(tiling, rows.weighted ? sizeof(T) : 0, regroup ? out.rows : 0, limits.warp_size);
  }

  Carries<Word> carries;
  if (fixed_order && tiling.stretches > 1) {
    const int row_words = out.columns * Totals::template Total<1>::planes;
    auto* const words = reinterpret_cast<Word*>(memory.data());
    carries = {words, reinterpret_cast<Position*>(words + Size{2} * tiling.stretches * row_words), row_words,
               out.columns};
  }
  int windows = 0;
  if (regroup && narrow && tiling.lanes < limits.warp_size) {
    const Size needed = divide_up(out.bytes(), Size{cached_output_mib} << 20);
    windows = needed <= most_windows && out.rows <= runs.positions ? static_cast<int>(needed) : 1;
  }
  const auto launch = [&]<int N, bool Converts>(const RowOutput<T, N, Converts>& output) {
    backend::launch<row_threads, row_teams_per_processor<Totals>(N)>(
        "tally::segment::walk", exec,
        {tiling.stretches * tiling.slabs * std::max(windows, 1), team_size, scratch(), runs.order != nullptr},
        WalkRuns<Totals, N, Converts>{runs, rows, output, tiling, layout, carries, windows});
  };
  if (tiling.pack == 1) {
    launch(RowOutput<T, 1, true>{out, vector, where});
  } else if (!tiling.halves) {
    launch(RowOutput<T, wide_pack<T>>{out, vector, where});
  } else if (tiling.pack > wide_pack<T>) {
    if constexpr (doubles) launch(RowOutput<T, 2 * wide_pack<T>, true>{out, vector, where});
  } else if constexpr (std::is_same_v<T, float>) {
    launch(RowOutput<T, wide_pack<T>, true>{out, vector, where});
  }

  if constexpr (std::is_floating_point_v<T> || !Totals::atomic) {
    if (!carries.words) return;
    const JoinRuns<Totals> join{
        runs, rows, {out, false, where}, carries, tiling.stretches, std::min({out.columns, most_lanes, team_size})};
    backend::launch<row_threads>("tally::segment::join", exec,
                                 {tiling.stretches * join.slabs(), team_size, join.scratch_bytes(team_size), true},
                                 join);
  }
}

}  // namespace tally::detail
