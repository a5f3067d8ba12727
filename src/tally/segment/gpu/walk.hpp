// The segmented reduction of rows on a GPU (reduce-by-key). Every team has an equal stretch of positions, so a long
// run costs no more than many short ones. Lanes lie across the columns, and a thread sums a run in registers and
// writes its row once. A run that crosses chunks is joined in scratch, and one that crosses tiles is carried on.
//
// Only a stretch's first and last runs can be shared with another team. They go to the output by atomics, or, where
// the order of the sum matters, to memory for the join kernel. Since a run may be as short as one position, the same
// kernel scatters unsorted rows by vector atomics.
#pragma once

#include "tally/segment/gpu/packed_runs.hpp"
#include "tally/segment/gpu/tile.hpp"
#include "tally/segment/gpu/warp_runs.hpp"

namespace tally::detail {

/// What the stretches leave for the join kernel.
template <class Word>
struct Carries {
  Word* words = nullptr;
  Position* last_bins = nullptr;  ///< of each stretch's last run, or `continues` where no run begins in it
  int row_words = 0, width = 0;

  /// The total of the positions before the stretch's first head.
  [[nodiscard]] KOKKOS_FUNCTION TotalRow<Word> lead(Size stretch) const {
    return {words + 2 * stretch * row_words, width};
  }
  /// The total of the positions from its last head on.
  [[nodiscard]] KOKKOS_FUNCTION TotalRow<Word> tail(Size stretch) const {
    return {words + (2 * stretch + 1) * row_words, width};
  }
};

/// The walk notes the runs of a chunk that need the slow path of an exact sum in one word.
inline constexpr int most_exact_chunk = 64;

template <class Totals, int N, bool Converts = false>
struct WalkRuns {
  using T = typename Totals::Value;
  using Op = typename Totals::Op;
  using Total = typename Totals::template Total<N>;

  Runs given_runs;
  Rows<T> rows;
  RowOutput<T, N, Converts> output;
  Tiling tiling;
  TileLayout layout;
  Carries<typename Total::Word> carries;
  /// For rows that add_by_warps can take, the ranges of bins that it takes one after another; otherwise 0.
  int windows;

  /// Chunks whose leads one thread adds up first, so that no chain of them is long.
  static constexpr int chunks_per_block = 16;

  static std::size_t scratch_bytes(const Tiling& tiling, const TileLayout& layout) {
    return layout.end + (tiling.groups + 1) * tiling.lanes * tiling.pack * (sizeof(Total) / N) + 2 * sizeof(Position) +
           tiling.groups;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int slab = team.league_rank() % tiling.slabs, stretch = team.league_rank() / tiling.slabs % tiling.stretches;
    const int group = team.rank() / tiling.lanes, lane = team.rank() % tiling.lanes;
    const Columns columns = tiling.columns(slab, lane);
    const bool active = group < tiling.groups && columns.count > 0;
    const Size first = stretch * tiling.stretch, end = Kokkos::min(first + tiling.stretch, given_runs.positions);
    if (!given_runs.are_wanted()) return;
    const Runs runs = given_runs.resolved();
    // A sum's atomic does not wait for the output's row, so it serves even where no other thread writes that.
    const bool atomic = is_sum<Op> || !given_runs.are_disjoint();

    Total* const leads = team.template scratch<Total>(layout.end);
    Total* const open_total = leads + tiling.groups * tiling.lanes;
    auto* const open_bin = reinterpret_cast<Position*>(open_total + tiling.lanes);
    Position* const first_bin = open_bin + 1;
    auto* const has_head = reinterpret_cast<bool*>(first_bin + 1);

    TileStager<Team, T> stager(team, layout, runs, rows, first);
    bool grouped = false;
    if constexpr (Totals::atomic && N <= wide_pack<T>) {
      if (layout.slot_bits > 0) {
        const Contention contention = stager.probe(first, Kokkos::min<Size>(end - first, tiling.tile()));
        const int window = team.league_rank() / tiling.slabs / tiling.stretches;
        if (window > 0 && contention != Contention::low) return;
        grouped = contention == Contention::repeated;
        if constexpr (N == 1) {
          if (contention == Contention::in_runs &&
              try_packed_runs<Totals>(team, runs.indices, rows, output.any, {first, end}))
            return;
        }
        if (!grouped && windows > 0) {
          return add_by_warps<Totals>(
              team, tiling, runs.indices, rows, output, {first, end},
              contention == Contention::low ? share(runs.bins, window, windows) : Interval{0, runs.bins});
        }
      }
    }
    if (group == 0) open_total[lane] = Total::identity();
    if (team.rank() == 0) {
      *open_bin = inherited;
      *first_bin = stager.bin_before(first);
    }

    const auto emit = [&](Position bin, Total& total, bool shared) {
      if (bin == inherited) {
        if (carries.words) return carries.lead(stretch).store(total, columns.first, columns.step, columns.count);
        bin = *first_bin;
        shared = true;
      }
      if (!output.template add<Totals>(bin, total, columns, shared || atomic)) redo(bin, columns);
    };

    for (Size begin = first; begin < end; begin += tiling.tile()) {
      const int count = static_cast<int>(Kokkos::min<Size>(tiling.tile(), end - begin));
      stager.stage(begin, count, (count + batch - 1) / batch * batch, grouped);

      Position bin = continues;
      Total total = Total::identity();
      if (active) {
        const int chunk = group * tiling.chunk;
        const Position previous = group == 0      ? (*open_bin == inherited ? *first_bin : *open_bin)
                                  : chunk < count ? stager.heads()[chunk - 1]
                                                  : continues;
        walk_chunk(stager, chunk, Kokkos::min(chunk + tiling.chunk, count), previous, columns, atomic,
                   leads[team.rank()], bin, total);
        if (group == 0) {  // it takes up the run that the last tile left open
          Total open = open_total[lane];
          open.merge(leads[lane]);
          if (bin == continues) {
            bin = *open_bin;
            total = open;
          } else {
            emit(*open_bin, open, false);
          }
        }
        if (lane == 0) has_head[group] = bin != continues;
      }
      team.barrier();
      const bool in_blocks = tiling.groups > chunks_per_block;
      if (in_blocks) join_block(team, leads, has_head, group, active && bin == continues);

      if (active && bin != continues) {
        bool closed = false;
        for (int next = group + 1; next < tiling.groups && !closed;) {
          total.merge(leads[next * tiling.lanes + lane]);
          closed = has_head[next];
          next += in_blocks && next % chunks_per_block == 0 ? chunks_per_block : 1;
        }
        const bool last = begin + count == end;
        if (!closed && !last) {
          open_total[lane] = total;
          if (lane == 0) *open_bin = bin;
        } else if (!closed && carries.words && bin != inherited) {
          carries.tail(stretch).store(total, columns.first, columns.step, columns.count);
        } else {
          emit(bin, total, !closed);
        }
        if (!closed && last && carries.words && slab == 0 && lane == 0) {
          carries.last_bins[stretch] = bin == inherited ? continues : bin;
        }
      }
    }
  }

 private:
  static constexpr bool halves = Converts && N > 1;
  static constexpr int batch = rows_in_flight(N);
  /// In place of a bin: the run that began before the stretch.
  static constexpr Position inherited = no_position - 1;

  /// Writes the runs that lie within a chunk. It leaves the total before the first head in `lead`, and the bin and
  /// the total of the last run in `bin` and `total`.
  template <class Stager>
  KOKKOS_FORCEINLINE_FUNCTION void walk_chunk(const Stager& stager, int begin, int end, Position previous,
                                              Columns columns, bool shared, Total& lead, Position& bin,
                                              Total& total) const {
    std::uint64_t doubts = 0;  // a bit for each head before which a run could not be certified
    for (int i = begin; i < end; i += batch) {
      Position sources[batch], heads[batch];
      [[maybe_unused]] T terms[batch][N];
      [[maybe_unused]] Halves<halves ? N : 2> packs[batch];
      backend::load_vector(sources, stager.rows() + i);
      if constexpr (halves) {
        load_halves(packs, rows.values, sources, columns, tiling.read_once, Op::template identity<T>());
      } else {
        load_rows<Converts>(terms, rows.values, sources, columns, tiling.vector, tiling.read_once,
                            Op::template identity<T>());
        if (rows.weighted) {
          T weights[batch];
          backend::load_vector(weights, stager.weights() + i);
          scale_rows<Op>(terms, weights);
        }
      }
      backend::load_vector(heads, stager.heads() + i);
      if (N > 1 && !Totals::overwrites && (!Totals::atomic || output.storage() != Storage::same)) {
        TALLY_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (heads[k] != (k > 0 ? heads[k - 1] : previous)) output.prefetch(heads[k], columns);
        }
      }
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (heads[k] != continues && heads[k] != previous) {
          if (bin == continues) {
            lead = total;
          } else if (!output.template add<Totals>(bin, total, columns, shared)) {
            doubts |= std::uint64_t{1} << (i + k - begin);
          }
          previous = bin = heads[k];
          total = Total::identity();
        }
        if constexpr (halves) {
          T row[1][N];
          unpack(row[0], packs[k], rows.values.storage);
          if (rows.weighted) scale_rows<Op>(row, {stager.weights()[i + k]});
          add_row(total, row[0], sources[k]);
        } else {
          add_row(total, terms[k], sources[k]);
        }
      }
    }
    if (bin == continues) lead = total;
    for (; doubts != 0; doubts &= doubts - 1) {
      int head = begin + Kokkos::countr_zero(doubts) - 1;
      while (stager.heads()[head] == continues) --head;
      redo(stager.heads()[head], columns);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_row(Total& total, const T (&terms)[N], [[maybe_unused]] Position row) {
    if constexpr (Totals::sees_rows) {
      total.add(terms, row);
    } else {
      total.add(terms);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void redo([[maybe_unused]] Position bin, [[maybe_unused]] Columns columns) const {
    if constexpr (Totals::exact) output.redo(given_runs.resolved(), rows, bin, columns);
  }

  /// Extends the lead of each block's first chunk to the block's first head.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void join_block(const Team& team, Total* leads, bool* has_head, int group,
                                              bool headless) const {
    if (headless && group % chunks_per_block == 0) {
      Total lead = leads[team.rank()];
      bool closed = false;
      for (int k = 1; k < chunks_per_block && group + k < tiling.groups && !closed; ++k) {
        lead.merge(leads[team.rank() + k * tiling.lanes]);
        closed = has_head[group + k];
      }
      leads[team.rank()] = lead;
      if (team.rank() == group * tiling.lanes) has_head[group] = closed;
    }
    team.barrier();
  }
};

}  // namespace tally::detail
