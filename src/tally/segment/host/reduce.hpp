// The segmented reduction of rows on a host. A task is an equal stretch of positions and a slab of columns, so a
// long run costs no more than many short ones. It sums up to 16 rows of a run in SIMD registers, a cache line at a
// time, and writes the run's row once. The runs that cross stretches are joined afterwards, in order.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "tally/core/host.hpp"
#include "tally/segment/host/blocks.hpp"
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
    Position* bins;
    Word* words;
    [[nodiscard]] TotalRow<Word> row(int which, int width) const { return {words + which * planes * width, width}; }
  };

  /// `rows` and `out` are one slab.
  HostWalk(const Runs& runs, const Rows<T>& rows, const AnyArray<T>& out)
      : runs_(runs),
        rows_(rows),
        out_(out),
        contiguous_((rows.values.column_stride == 1 || rows.values.converts()) &&
                    (out.column_stride == 1 || out.converts())) {}

  [[gnu::noinline]] void walk(Interval stretch, const Carry& carry) const {
    const HostWalk self = *this;  // stores to the output cannot alias a local copy
    const Runs& runs = self.runs_;
    Word running[planes * host_slab_columns];
    T widened[batch * host_slab_columns];
    Size segment = runs.by_offsets ? runs.segment_from(stretch.begin + 1) - 1 : 0;
    for (Size begin = stretch.begin, end = 0; begin < stretch.end; begin = end) {
      Position bin = 0;
      bool inherited = false, unfinished = false;
      if (runs.by_offsets) {
        const auto stop = [&] { return segment < runs.segments() ? runs.start(segment + 1) : runs.positions; };
        while ((end = stop()) <= begin) ++segment;
        bin = runs.bin_of_segment(segment);
        inherited = begin == stretch.begin && segment >= 0 && runs.start(segment) < begin;
        unfinished = end > stretch.end;
        end = std::min(end, stretch.end);
      } else {
        bin = runs.bin(begin);
        for (end = begin + 1; end < stretch.end && runs.bin(end) == bin;) ++end;
        inherited = begin == stretch.begin && begin > 0 && runs.bin(begin - 1) == bin;
        unfinished = end == stretch.end && end < runs.positions && runs.bin(end) == bin;
      }
      if (bin == runs.bins) continue;
      if (inherited || unfinished) {
        carry.bins[inherited ? 0 : 1] = bin;
        self.sum_run({begin, end}, no_position, carry.row(inherited ? 0 : 1, out_.columns), widened);
      } else {
        self.sum_run({begin, end}, bin, {running, out_.columns}, widened);
      }
    }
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
  static constexpr int batch = 16;
  /// How many positions ahead a row is asked for.
  static constexpr int lookahead = 16;

  Runs runs_;
  Rows<T> rows_;
  AnyArray<T> out_;
  bool contiguous_;

  /// Adds a run to its bin, or with no_position leaves its total in `running`.
  [[gnu::always_inline]] void sum_run(Interval run, Position bin, TotalRow<Word> running, T* widened) const {
    const AnyArray<const T>& values = rows_.values;
    const bool at_once = run.size() <= batch && bin != no_position && !out_.converts();
    const bool scattered = runs_.pairs || runs_.update_at || rows_.gathers;
    for (Size first = run.begin; first < run.end; first += batch) {
      const T* sources[batch];
      T weights[batch];
      int count = 0;
      for (Size position = first; position < std::min(first + batch, run.end); ++position) {
        if (scattered && position + lookahead < runs_.positions) prefetch(position + lookahead);
        const Position update = runs_.update(position), row = rows_.row(update);
        if (row == no_position) continue;
        if (rows_.weighted) weights[count] = rows_.weight(position, update);
        T* const copy = widened + count * out_.columns;
        if (values.converts()) load_line(values, row * values.row_stride, values.column_stride, out_.columns, copy);
        sources[count++] = values.converts() ? copy : &values.plain()(row);
      }
      for_blocks<T>(out_.columns, contiguous_, [&]<int N>(int column) {
        auto total = Totals::template Total<N>::identity();
        const Size offset = values.converts() ? column : column * values.column_stride;
        for (int k = 0; k < count; ++k) {
          T terms[N];
          std::memcpy(terms, sources[k] + offset, sizeof terms);
          if (rows_.weighted) {
            TALLY_SIMD
            for (int j = 0; j < N; ++j) terms[j] = scaled<typename Totals::Op>(weights[k], terms[j]);
          }
          total.add(terms);
        }
        if (at_once) return write<N>(out_.plain(), Storage::same, bin, column, total);
        auto sum = first == run.begin ? LongTotal<N>::identity() : running.template load<LongTotal<N>>(column);
        sum.merge(total);
        running.store(sum, column, 1, N);
      });
    }
    if (!at_once && bin != no_position) finish(bin, running);
  }

  [[gnu::always_inline]] void prefetch(Size position) const {
    const Position row = rows_.row(runs_.update(position));
    if (row != no_position) prefetch_row(rows_.values, row);
    if (!runs_.pairs) return;
    const Position bin = runs_.pairs[position].bin;
    if (bin != runs_.pairs[position - 1].bin && bin < runs_.bins) prefetch_row(out_, bin);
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

template <class Totals>
std::size_t host_carry_bytes(int stretches, int width) {
  const std::size_t row = sizeof(typename Totals::template LongTotal<1>) * std::min(width, host_slab_columns);
  return stretches > 1 ? stretches * 2 * (row + sizeof(Position)) : 0;
}

/// The runs must be disjoint. The result depends on the number of stretches, but not on that of the threads. Where
/// `memory` is short the slabs are narrower, and it must hold one column at least.
template <class Totals, class Exec, class T>
[[gnu::noinline]] void reduce_runs_on_host(const Exec& exec, int stretches, const Runs& given_runs, const Rows<T>& rows,
                                           const AnyArray<T>& out, std::span<std::byte> memory) {
  using Walk = HostWalk<Totals>;
  const Runs runs = given_runs.resolved();
  int width = std::min(out.columns, host_slab_columns);
  while (host_carry_bytes<Totals>(stretches, width) > memory.size()) width /= 2;
  const int slabs = static_cast<int>(divide_up(out.columns, width)), row_words = Walk::planes * width;
  auto* const words = reinterpret_cast<typename Walk::Word*>(memory.data());
  auto* const bins = reinterpret_cast<Position*>(words + (stretches > 1 ? Size{2} * stretches * row_words : 0));
  const auto carry = [&](Size stretch) {
    return typename Walk::Carry{bins + 2 * stretch, words + 2 * stretch * row_words};
  };
  const auto walk_of = [&](int slab) {
    const Interval columns{Size{slab} * width, std::min<Size>(Size{slab + 1} * width, out.columns)};
    Rows<T> part = rows;
    part.values = slab_of(rows.values, columns);
    return std::pair{Walk(runs, part, slab_of(out, columns)), static_cast<int>(columns.size())};
  };
  const char* label = "tally::segment::walk";
  if (stretches == 1) {
    return run_tasks(label, exec, slabs, [&](int slab) { walk_of(slab).first.walk({0, runs.positions}, {}); });
  }
  for (int slab = 0; slab < slabs; ++slab) {
    const auto [walk, columns] = walk_of(slab);
    std::fill_n(bins, 2 * stretches, no_position);
    run_tasks(label, exec, stretches,
              [&](int stretch) { walk.walk(share(runs.positions, stretch, stretches), carry(stretch)); });
    run_tasks("tally::segment::join", exec, stretches, [&](int stretch) {
      const Position bin = carry(stretch).bins[1];
      if (bin == no_position) return;
      for (int next = stretch + 1; next < stretches && carry(next).bins[0] == bin; ++next) {
        walk.merge(carry(stretch).row(1, columns), carry(next).row(0, columns));
      }
      walk.finish(bin, carry(stretch).row(1, columns));
    });
  }
}

}  // namespace tally::detail
