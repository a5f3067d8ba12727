// Gather: out(i, :) = rows(indices(i), :), the reverse of a scatter and its gradient.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstring>
#include <type_traits>

#include "tally/core/call.hpp"
#include "tally/core/host.hpp"
#include "tally/core/teams.hpp"
#include "tally/primitives/bad_indices.hpp"
#include "tally/segment/combine.hpp"
#include "tally/segment/gpu/row_access.hpp"

namespace tally {
namespace detail {

/// A team copies a slab of a few rows for each of its groups.
template <class T, int N>
struct GatherRows {
  static constexpr int batch = N == 1 ? 8 : 4;  // rows in flight, in the 64 registers that four teams leave a thread
  AnyIndices indices;
  AnyArray<const T> rows;
  RowOutput<T, N> output;
  Tiling tiling;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int group = team.rank() / tiling.lanes, tile = tiling.groups * batch;
    const Columns columns = tiling.columns(team.league_rank() % tiling.slabs, team.rank() % tiling.lanes);
    if (group >= tiling.groups || columns.count == 0) return;
    const Size step = Size{team.league_size() / tiling.slabs} * tile;
    for (Size first = Size{team.league_rank() / tiling.slabs} * tile + group; first < indices.count; first += step) {
      Position sources[batch];
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        sources[k] =
            first + k * tiling.groups < indices.count ? static_cast<Position>(first + k * tiling.groups) : no_position;
      }
      indices.load(sources, sources);
      TALLY_UNROLL
      for (Position& source : sources) source = source < rows.rows ? source : no_position;
      T copies[batch][N];
      load_rows<false>(copies, rows, sources, columns, tiling.vector, false, T{});
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (sources[k] != no_position) output.store(copies[k], first + k * tiling.groups, columns);
      }
    }
  }
};

template <class Exec, class T>
void gather_on_gpu(const Context<Exec>& context, const AnyIndices& indices, const Array<const T>& rows,
                   const Array<T>& out) {
  require_countable("tally::gather", indices.count, rows.rows);
  const int team_size = team_size_for(context, backend::limits(context.exec), row_threads, row_threads);
  // Threads lie along a column of a column-major output, so that its writes coalesce.
  const Tiling tiling(AnyArray<const T>(rows), AnyArray<T>(out), team_size,
                      out.column_stride > out.row_stride ? 1 : most_lanes);
  const auto launch = [&]<int N>(const RowOutput<T, N>& output) {
    const Size most_tiles = std::max<Size>(backend::max_launch_threads / row_threads / tiling.slabs, 1);
    const Size tiles = std::min(divide_up(out.rows, tiling.groups * GatherRows<T, N>::batch), most_tiles);
    backend::launch<row_threads, 4>("tally::gather", context.exec, {static_cast<int>(tiles * tiling.slabs), team_size},
                                    GatherRows<T, N>{indices, rows, output, tiling});
  };
  const bool vector = tiling.vector && has_packs(AnyArray<T>(out));
  tiling.pack == 1 ? launch(RowOutput<T, 1>{out, vector}) : launch(RowOutput<T, wide_pack<T>>{out, vector});
}

template <class T>
void gather_on_host(const AnyIndices indices, const Array<const T> rows, const Array<T> out, Interval part) {
  if (out.columns == 1 || rows.column_stride != 1 || out.column_stride != 1) {
    constexpr Size block = 1024;  // rows whose indices stay in cache from one column to the next
    for (Size first = part.begin; first < part.end; first += block) {
      for (int c = 0; c < out.columns; ++c) {
        for (Size i = first; i < std::min(first + block, part.end); ++i) {
          if (const Size source = indices(i); source < rows.rows) out(i, c) = rows(source, c);
        }
      }
    }
    return;
  }
  constexpr Size lookahead = 8;
  for (Size i = part.begin; i < part.end; ++i) {
    if (const Size ahead = i + lookahead < part.end ? indices(i + lookahead) : rows.rows; ahead < rows.rows) {
      backend::prefetch_row(&rows(ahead), out.columns);
    }
    if (const Size source = indices(i); source < rows.rows)
      std::memcpy(&out(i), &rows(source), out.columns * sizeof(T));
  }
}

/// T is the unsigned integer of the elements' size.
template <class Exec, class T>
[[gnu::noinline]] Report call_gather(const Exec& exec, Options options, const RowArguments<T>& given) {
  const char* label = "tally::gather";
  options.ranks = nullptr;  // a gather is local
  return call(label, exec, Auto::name, options, given.cap(), [&](const Context<Exec>& context) {
    check_rows(label, given);
    if (given.indices.count != given.out.first.rows) {
      fail(label, ": ", given.indices.count, " indices but ", given.out.first.rows, " output rows");
    }
    mind_bad_indices(label, "indices", context, options, given.indices);
    if (context.measuring()) return;
    for_slices(context, given, [&](const Context<Exec>&, const RowSlice<T>& slice) {
      const Array<const T> rows = slice.rows.values.plain();
      const Array<T> out = slice.out.plain();
      if constexpr (on_host<Exec>) {
        const int threads = threads_for(exec, out.size());
        run_tasks(label, exec, threads,
                  [&](int thread) { gather_on_host(slice.indices, rows, out, share(out.rows, thread, threads)); });
      } else {
        gather_on_gpu(context, slice.indices, rows, out);
      }
    });
  });
}

}  // namespace detail

/// Copies rows(indices(i), :) to out(i, :), for Views of any rank. A row whose index is out of range is left as it
/// was. It needs no extra memory.
template <class Exec, class Indices, class Values, class Out>
Report gather(const Exec& exec, const Indices& indices, const Values& rows, const Out& out,
              const Options& options = {}) {
  using V = detail::Stored<typename Out::value_type>;
  static_assert(std::is_same_v<typename Values::non_const_value_type, typename Out::value_type>,
                "tally: the rows and the output must have the same type, and the output must not be const");
  static_assert(detail::is_real<V> || (std::is_integral_v<V> && sizeof(V) <= 8),
                "tally: gather takes Views of numbers");
  using Word = detail::Unsigned<sizeof(V)>;
  const detail::Tensor<const Word> from = detail::tensor_of<Exec, const Word>(rows);
  detail::RowArguments<Word> arguments{.indices = {detail::index_array<Exec>(indices), from.first.rows},
                                       .rows = {from.first},
                                       .value_axes = from.axes,
                                       .out = detail::tensor_of<Exec, Word>(out)};
  arguments.rows.values.storage = arguments.out.first.storage = detail::Storage::same;
  return detail::call_gather(exec, options, arguments);
}

}  // namespace tally
