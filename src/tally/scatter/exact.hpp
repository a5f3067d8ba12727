// exact: the true sum of each bin and its terms, rounded once, whatever the order.
//
// One pass finds the range of exponents. A second splits each term into integer digits (exact/digits.hpp)
// and scatters those by the tuned path; a last kernel rounds. Extra memory: 8 bytes for each output and
// plane, with two planes for ordinary floats and three for doubles. Where that is over the cap, the second
// pass is repeated for one range of bins after another. A functor is called at least twice for each item.
#pragma once

#include "tally/core/fill.hpp"
#include "tally/scatter/auto.hpp"
#include "tally/scatter/survey.hpp"

namespace tally::detail {

template <class T>
struct RoundRow {
  Digits<T> digits;
  const std::int64_t* words;
  Array<T> out;
  KOKKOS_FUNCTION void operator()(Size row) const { digits.round_row(words, out, row); }
};

/// The steps in which ranks must take part together, for a call that has no other ranks. See mpi/mpi.hpp.
struct OneRank {
  template <class T>
  void agree(Survey<T>&) const {}
  [[nodiscard]] Size least(Size value) const { return value; }

  /// Rounds the planes in `words` into `out`, which has as many rows.
  template <class Exec, class T>
  void round(const Exec& exec, Digits<T> digits, const std::int64_t* words, Array<T> out) const {
    const char* label = "tally::scatter::exact::round";
    if constexpr (on_host<Exec>) {
      const int threads = threads_for(exec, out.size());
      run_tasks(label, exec, threads,
                [&](int thread) { digits.round_rows(words, out, share(out.rows, thread, threads)); });
    } else {
      Kokkos::parallel_for(label, Range<Exec>(exec, 0, out.rows), RoundRow<T>{digits, words, out});
    }
  }
};

template <class Exec, class Source, class T, class Ranks>
void scatter_exactly(Context<Exec> context, const Source& source, Array<T> out, const Ranks& ranks) {
  Survey<T> survey = take_survey(context, source);
  ranks.agree(survey);
  const Digits<T> digits(survey);

  // The host's tuned paths want a little memory of their own.
  const std::size_t budget = context.available() - (on_host<Exec> ? context.available() / 8 : 0);
  const Size row_words = Size{out.columns} * digits.planes();
  const Size affordable = ranks.least(row_words == 0 ? out.rows : budget / sizeof(std::int64_t) / row_words);
  const Size rows = divide_up(out.rows, divide_up(out.rows, std::max<Size>(affordable, 1)));
  std::int64_t* words = context.template take<std::int64_t>(rows * row_words);

  for (Size first = 0; first < out.rows; first += rows) {
    Array<T> part = out;
    part.data = &out(first);
    part.rows = std::min(rows, out.rows - first);
    const DigitTarget<T> target{packed(words, part.rows, out.columns), first, digits};
    if (row_words > 0) {
      fill("tally::scatter::exact::clear", context.exec, words, target.span(), std::int64_t{0});
      if (source.size() > 0) scatter_best(context, source, target);
    }
    ranks.round(context.exec, digits, words, part);
  }
}

template <class Op, class Exec, class Source, class T>
void run_scatter(Exact, Context<Exec> context, const Source& source, Array<T> out) {
  if constexpr (rounds<Op, T>) {
    scatter_exactly(context, source, out, OneRank{});
  } else {
    scatter_best(context, source, PlainTarget<Op, T>{out});  // nothing rounds, so any order is exact
  }
}

}  // namespace tally::detail
