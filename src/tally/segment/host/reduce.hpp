// The segmented reduction of rows on a host. A task is an equal stretch of positions and a slab of columns, so a
// long run costs no more than many short ones. It sums up to 16 rows of a run in SIMD registers, a cache line at a
// time, and writes the run's row once. The runs that cross stretches are joined afterwards, in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "tally/core/host.hpp"
#include "tally/exact/widened_sum.hpp"
#include "tally/segment/host/blocks.hpp"
#include "tally/segment/host/row_window.hpp"
#include "tally/segment/host/run_cursor.hpp"
#include "tally/segment/totals.hpp"

namespace tally::detail {

/// The columns of a slab: a page of floats, whose running totals stay in the first-level cache.
inline constexpr int host_slab_columns = 1024;

template <class Totals>
class HostWalk {
  using T = typename Totals::Value;
  template <int N>
  using LongTotal = typename Totals::template LongTotal<N>;

 public:
  using Word = typename LongTotal<1>::Word;
  static constexpr int planes = LongTotal<1>::planes;

  /// The totals of the two runs that a stretch may share: the one it inherits, and the one it hands on.
  struct Carry {
    Word* words;
    int width;
    [[nodiscard]] TotalRow<Word> row(int which) const { return {words + which * planes * width, width}; }
  };

  /// `rows` and `out` are one slab.
  HostWalk(const Runs& runs, const Rows<T>& rows, const AnyArray<T>& out)
      : runs_(runs),
        rows_(rows),
        out_(out),
        contiguous_((rows.values.column_stride == 1 || rows.values.converts()) &&
                    (out.column_stride == 1 || out.converts())) {}

  /// Returns the bins of the carry's two runs, or no_position for one that there is not.
  [[gnu::noinline, gnu::flatten]] std::array<Position, 2> walk(Interval stretch, const Carry& carry) const {
    constexpr int runs_ahead = 8;  // of the scout, which prefetches the output
    constexpr Size short_run = 8;  // with longer runs, the output's misses count for little
    const HostWalk self = *this;   // stores to the output cannot alias a local copy
    Word running[planes * host_slab_columns];
    T widened[host_batch_rows * host_slab_columns];
    RowWindow<T> window(runs_, rows_, stretch.end, widened);
    RunCursor cursor(runs_, stretch), scout = cursor;
    const bool scouts = (runs_.pairs || runs_.bin_of) && runs_.positions < short_run * runs_.bins;
    std::array<Position, 2> carried{no_position, no_position};
    for (Size lead = runs_ahead; cursor.next(); ++lead) {
      for (; scouts && lead > 0 && scout.next(); --lead) {
        if (!scout.is_dropped()) prefetch_row(self.out_, scout.bin());
      }
      if (cursor.is_dropped()) continue;
      const bool inherited = cursor.is_inherited(), shared = inherited || cursor.is_unfinished();
      if (shared) carried[inherited ? 0 : 1] = cursor.bin();
      self.sum_run(window, cursor.run(), shared ? no_position : cursor.bin(),
                   shared ? carry.row(inherited ? 0 : 1) : TotalRow<Word>{running, out_.columns});
    }
    return carried;
  }

  [[gnu::noinline]] void merge(TotalRow<Word> into, TotalRow<Word> from) const {
    for_blocks<T>(out_.columns, true, [&]<int N>(int column) {
      auto total = into.template load<LongTotal<N>>(column);
      total.merge(from.template load<LongTotal<N>>(column));
      into.store(total, column, 1, N);
    });
  }

  [[gnu::noinline]] void finish(Position bin, TotalRow<Word> totals) const {
    T widened[host_slab_columns];
    const Array<T> target = out_.converts() ? Array<T>{widened, out_.rows, 0, out_.columns} : out_.plain();
    if (out_.converts()) load_line(out_.read_only(), bin * out_.row_stride, out_.column_stride, out_.columns, widened);
    for_blocks<T>(out_.columns, contiguous_, [&]<int N>(int column) {
      auto total = totals.template load<LongTotal<N>>(column);
      write<N>(target, out_.storage, bin, column, total);
    });
    if (out_.converts()) store_line(out_, bin * out_.row_stride, out_.column_stride, out_.columns, widened);
  }

 private:
  Runs runs_;
  Rows<T> rows_;
  AnyArray<T> out_;
  bool contiguous_;

  /// Adds a run to its bin, or with no_position leaves its total in `running`.
  void sum_run(RowWindow<T>& window, Interval run, Position bin, TotalRow<Word> running) const {
    const bool at_once = run.size() <= host_batch_rows && bin != no_position && !out_.converts();
    for (Size first = run.begin; first < run.end; first += host_batch_rows) {
      const RowBatch<T> batch = window.take({first, std::min(first + host_batch_rows, run.end)});
      if constexpr (Totals::exact) {
        if (at_once && batch.count == 1 && !batch.weights) return add_alone(batch, bin);
      }
      for_blocks<T>(out_.columns, contiguous_, [&]<int N>(int column) {
        auto total = Totals::template Total<N>::identity();
        bool summed = false;
        if constexpr (Totals::exact && std::is_same_v<T, float> && N > 1) {
          WidenedSum<N, host_batch_rows + 1> sum;
          add_rows<N>(sum, batch, column);
          if (at_once && try_to_write(sum, &out_.plain()(bin, column))) return;
          summed = !at_once && sum.is_exact();
          if (summed) total = sum.certified();
        }
        if (!summed) add_rows<N>(total, batch, column);
        if (at_once) return write<N>(out_.plain(), Storage::same, bin, column, total);
        auto sum = first == run.begin ? LongTotal<N>::identity() : running.template load<LongTotal<N>>(column);
        sum.merge(total);
        running.store(sum, column, 1, N);
      });
    }
    if (!at_once && bin != no_position) finish(bin, running);
  }

  /// One addition is correctly rounded as it is.
  [[gnu::noinline]] void add_alone(const RowBatch<T>& batch, Position bin) const {
    TALLY_STRICT_FP
    const Size step = rows_.values.converts() ? 1 : rows_.values.column_stride;
    for_blocks<T>(out_.columns, contiguous_, [&]<int N>(int column) {
      backend::prefetch(reinterpret_cast<std::uintptr_t>(batch.data) + (batch.later[0] + column * step) * sizeof(T));
      T* __restrict const held = &out_.plain()(bin, column);
      const T* __restrict const terms = batch.data + batch.offsets[0] + column * step;
      TALLY_SIMD
      for (int j = 0; j < N; ++j) held[j] = CertifiedTotal<T, N>::canonical(held[j] + terms[j]);
    });
  }

  template <int N, class Total>
  void add_rows(Total& total, const RowBatch<T>& batch, int column) const {
    const T* const first = batch.data + (rows_.values.converts() ? column : column * rows_.values.column_stride);
    const bool dense = N * sizeof(T) == cache_line_bytes && batch.dense;
    const auto later = reinterpret_cast<std::uintptr_t>(dense ? batch.data + batch.later[0] : first);
    for (int k = 0; k < batch.count; ++k) {
      // In the order of memory where the rows allow. This also keeps compilers from vectorising across the rows.
      backend::prefetch(later + (dense ? column * batch.count + k * N : batch.later[k]) * sizeof(T));
      const T* const row = first + batch.offsets[k];
      if (batch.weights) {
        T terms[N];
        TALLY_SIMD
        for (int j = 0; j < N; ++j) terms[j] = scaled<typename Totals::Op>(batch.weights[k], row[j]);
        total.add(terms);
      } else {
        total.add(*reinterpret_cast<const T(*)[N]>(row));
      }
    }
  }

  template <int N>
  [[gnu::always_inline]] static bool try_to_write(WidenedSum<N, host_batch_rows + 1>& sum, float* place) {
    float held[N];
    std::memcpy(held, place, sizeof held);
    sum.add(held);
    if (!sum.is_exact()) return false;
    sum.round(held);
    std::memcpy(place, held, sizeof held);
    return true;
  }

  template <int N, class Total>
  [[gnu::always_inline]] void write(const Array<T>& target, Storage storage, Position bin, int column,
                                    Total& total) const {
    T held[N];
    std::memcpy(held, &target(bin, column), sizeof held);
    if (total.fold_into(held, storage)) {
      std::memcpy(&target(bin, column), held, sizeof held);
    } else if constexpr (Totals::exact) {
      sum_again(runs_, rows_, AnyArray<T>(target), rounding_for(out_), bin, column, 1, N);
    }
  }
};

/// To take this many columns at once.
template <class Totals>
std::size_t host_carry_bytes(int stretches, Size columns) {
  const std::size_t row = sizeof(typename Totals::template LongTotal<1>) * columns;
  return stretches > 1 ? stretches * 2 * (row + sizeof(Position)) : 0;
}

/// Takes the `columns` of all stretches in one launch, and joins the stretches in another.
template <class Totals, class Exec, class T>
void reduce_columns_on_host(const Exec& exec, int stretches, const Runs& runs, const Rows<T>& rows,
                            const AnyArray<T>& out, Interval columns, std::byte* memory) {
  using Walk = HostWalk<Totals>;
  constexpr Size least_columns = 128;  // of a slab that is cut only to keep threads busy
  const int threads = threads_for(exec, runs.positions * columns.size());
  const Size across = std::clamp<Size>(columns.size() / least_columns, 1, divide_up(threads, stretches));
  const int slabs = static_cast<int>(round_up(divide_up(columns.size(), host_slab_columns), across));
  const Size column_words = stretches > 1 ? 2 * Walk::planes : 0;
  auto* const words = reinterpret_cast<typename Walk::Word*>(memory);
  auto* const bins = reinterpret_cast<Position*>(words + stretches * columns.size() * column_words);
  const auto for_tasks = [&](const char* label, const auto& body) {
    run_tasks(label, exec, stretches * slabs, [&](int task) {
      const Interval own = share(columns.size(), task % slabs, slabs, cache_line_bytes / sizeof(T));
      const Interval slab{columns.begin + own.begin, columns.begin + own.end};
      Rows<T> part = rows;
      part.values = slab_of(rows.values, slab);
      body(Walk(runs, part, slab_of(out, slab)), task / slabs, own.begin == 0, [&](int stretch) {
        return typename Walk::Carry{words + (stretch * columns.size() + own.begin) * column_words,
                                    static_cast<int>(own.size())};
      });
    });
  };
  for_tasks("tally::segment::walk", [&](const Walk& walk, int stretch, bool first_slab, const auto& carry) {
    const auto shared = walk.walk(share(runs.positions, stretch, stretches), carry(stretch));
    if (first_slab && stretches > 1) std::copy(shared.begin(), shared.end(), bins + 2 * stretch);
  });
  if (stretches == 1) return;
  for_tasks("tally::segment::join", [&](const Walk& walk, int stretch, bool, const auto& carry) {
    const Position bin = bins[2 * stretch + 1];
    if (bin == no_position) return;
    for (int next = stretch + 1; next < stretches && bins[2 * next] == bin; ++next) {
      walk.merge(carry(stretch).row(1), carry(next).row(0));
    }
    walk.finish(bin, carry(stretch).row(1));
  });
}

/// The runs must be disjoint. The result depends on the number of stretches, but not on that of the threads. It takes
/// as many columns at a time as `memory` holds carries for, which must be one at least.
template <class Totals, class Exec, class T>
[[gnu::noinline]] void reduce_runs_on_host(const Exec& exec, int stretches, const Runs& given_runs, const Rows<T>& rows,
                                           const AnyArray<T>& out, std::span<std::byte> memory) {
  constexpr Size line = cache_line_bytes / sizeof(T);
  const Runs runs = given_runs.resolved();
  Size width = out.columns;
  while (host_carry_bytes<Totals>(stretches, width) > memory.size()) {
    width = width > 2 * line ? round_up(width / 2, line) : width / 2;
  }
  for (Size first = 0; first < out.columns; first += width) {
    reduce_columns_on_host<Totals>(exec, stretches, runs, rows, out,
                                   {first, std::min<Size>(first + width, out.columns)}, memory.data());
  }
}

}  // namespace tally::detail
