// Permutes a batch of columns in place on a GPU (see reorder/columns.hpp). A team takes one tile in each of two
// kernels. The first saves a record of each row that leaves its tile. The second fills the tile from itself and from
// the records.
//
// Invariant: the second kernel reads no other tile of the columns, and a barrier parts its reads of a column from its
// writes.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <cstdint>

#include "tally/backend/unroll.hpp"
#include "tally/backend/vector_ops.hpp"
#include "tally/core/teams.hpp"
#include "tally/sort/reorder/columns.hpp"

namespace tally::detail::sorting {

/// A tile of 4096 rows: when a tenth of 10^7 rows jump at random, the others shift by about a fifth of that. Two teams
/// share a multiprocessor, and hide each other's barriers.
inline constexpr int reorder_threads = 512, reorder_teams = 2, reorder_rows = 8;

struct SaveLeavingRows {
  ColumnBatch batch;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Size first = Size{team.league_rank()} * team.size() * reorder_rows;
    const auto size = static_cast<Place>(Kokkos::min<Size>(team.size() * reorder_rows, batch.rows - first));
    auto* const stays = team.template scratch<bool>();
    Place sources[reorder_rows];
    TALLY_UNROLL
    for (int k = 0; k < reorder_rows; ++k) {
      const Place row = team.rank() + k * team.size();
      sources[k] = row < size ? batch.order[first + row] - static_cast<Place>(first) : size;
      stays[row] = false;
    }
    team.barrier();
    TALLY_UNROLL
    for (const Place source : sources) {
      if (source < size) stays[source] = true;
    }
    team.barrier();
    for (Place row = team.rank(); row < size; row += team.size()) {
      if (stays[row]) continue;
      std::uint64_t words[ColumnBatch::most_columns];
      TALLY_UNROLL
      for (int c = 0; c < ColumnBatch::most_columns; ++c) {
        words[c] = c < batch.count ? batch.columns[c].load(first + row) : 0;
      }
      TALLY_UNROLL
      for (int c = 0; c < ColumnBatch::most_columns; c += 2) {
        if (c < batch.count) *reinterpret_cast<TwoWords*>(batch.record(first + row) + c) = {words[c], words[c + 1]};
      }
    }
  }
};

struct FillTiles {
  ColumnBatch batch;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Size first = Size{team.league_rank()} * team.size() * reorder_rows;
    const auto size = static_cast<Place>(Kokkos::min<Size>(team.size() * reorder_rows, batch.rows - first));
    const auto row_of = [&](int k) -> Place { return team.rank() + k * team.size(); };
    const auto is_near = [&](Place source) { return source - static_cast<Place>(first) < size; };
    Place sources[reorder_rows];
    TALLY_UNROLL
    for (int k = 0; k < reorder_rows; ++k) sources[k] = batch.order[first + (row_of(k) < size ? row_of(k) : 0)];

    // A few arriving rows go column by column with the others, so that the writes have no gaps. Where they fill most
    // of a warp, their records would not stay in the cache for that long, so they go last and row by row.
    unsigned by_column = 0, by_row = 0;
    TALLY_UNROLL
    for (int k = 0; k < reorder_rows; ++k) {
      const int arriving = Kokkos::Experimental::popcount_builtin(team.ballot(!is_near(sources[k])));
      const bool is_late = 2 * arriving > Team::warp_size && !is_near(sources[k]);
      if (row_of(k) < size) (is_late ? by_row : by_column) |= 1U << k;
    }

    TALLY_NO_UNROLL
    for (int c = 0; c < batch.count; ++c) {
      const Column column = batch.columns[c];
      std::uint64_t words[reorder_rows] = {};
      if (const Place row = team.rank() * reorder_rows; c + 1 < batch.count && by_column != 0 && row < size) {
        const Column next = batch.columns[c + 1];  // or the memory would idle during this column's barrier
        backend::prefetch_global(next.low + (first + row) * next.low_stride);
      }
      TALLY_UNROLL
      for (int k = 0; k < reorder_rows; ++k) {
        if ((by_column >> k & 1) == 0) continue;
        words[k] = is_near(sources[k]) ? column.load(sources[k]) : batch.record(sources[k])[c];
      }
      team.barrier();
      TALLY_UNROLL
      for (int k = 0; k < reorder_rows; ++k) {
        if ((by_column >> k & 1) != 0) column.store(first + row_of(k), words[k]);
      }
    }

    TALLY_UNROLL
    for (int k = 0; k < reorder_rows; ++k) {
      if ((by_row >> k & 1) != 0) fill_row(first + row_of(k), batch.record(sources[k]));
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void fill_row(Size row, const std::uint64_t* record) const {
    TwoWords pairs[ColumnBatch::most_columns / 2] = {};
    TALLY_UNROLL
    for (int c = 0; c < ColumnBatch::most_columns; c += 2) {
      if (c < batch.count) pairs[c / 2] = *reinterpret_cast<const TwoWords*>(record + c);
    }
    TALLY_UNROLL
    for (int c = 0; c < ColumnBatch::most_columns; ++c) {
      if (c < batch.count) batch.columns[c].store(row, c % 2 == 0 ? pairs[c / 2].first : pairs[c / 2].second);
    }
  }
};

template <class Exec>
void reorder_on_gpu(const Exec& exec, const ColumnBatch& batch) {
  const int team_size = std::min(reorder_threads, backend::limits(exec).team_size), tile = team_size * reorder_rows;
  const int teams = static_cast<int>(divide_up(batch.rows, tile));
  backend::launch<reorder_threads, reorder_teams>("tally::sort::reorder::save", exec,
                                                  {teams, team_size, tile * sizeof(bool)}, SaveLeavingRows{batch});
  backend::launch<reorder_threads, reorder_teams>("tally::sort::reorder::fill", exec, {teams, team_size},
                                                  FillTiles{batch});
}

}  // namespace tally::detail::sorting
