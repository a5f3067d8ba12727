// exact: the true sum of each bin and its terms, rounded once, whatever the order.
//
// One pass finds the range of exponents. A second splits each term into integer digits (exact/digits.hpp)
// and scatters those by the tuned path; a last kernel rounds. Extra memory: 8 bytes for each output and
// plane, with two planes for ordinary floats and three for doubles. Where that is over the cap, the second
// pass is repeated for one range of bins after another. A functor is called at least twice for each item.
#pragma once

#include "tally/core/fill.hpp"
#include "tally/primitives/all_reduce.hpp"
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

/// Rounds the planes in `words` into `out`, which has as many rows.
template <class Exec, class T>
void round_planes(const Exec& exec, Digits<T> digits, const std::int64_t* words, Array<T> out) {
  const char* label = "tally::scatter::exact::round";
  if constexpr (on_host<Exec>) {
    const int threads = threads_for(exec, out.size());
    run_tasks(label, exec, threads,
              [&](int thread) { digits.round_rows(words, out, share(out.rows, thread, threads)); });
  } else {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, out.rows), RoundRow<T>{digits, words, out});
  }
}

/// Gives every rank the same survey, and so the same planes. Returns the least of the ranks' budgets.
template <class T>
Size agree(const Ranks& ranks, Survey<T>& survey, Size budget) {
  Size largest[] = {survey.largest, survey.largest_finite, -Size{survey.smallest_nonzero}, -budget};
  ranks.merge(largest, std::size(largest), Ranks::Merge::max_64);
  ranks.merge(&survey.terms, 1, Ranks::Merge::sum_64);
  survey.largest = static_cast<std::uint32_t>(largest[0]);
  survey.largest_finite = static_cast<std::uint32_t>(largest[1]);
  survey.smallest_nonzero = static_cast<std::uint32_t>(-largest[2]);
  return -largest[3];
}

/// The two callbacks are the passes over the updates.
template <class Exec, class T>
[[gnu::noinline]] void sum_in_planes(
    Context<Exec> context, Array<T> out, std::type_identity_t<Callback<Survey<T>()>> look,
    std::type_identity_t<Callback<void(const Context<Exec>&, const DigitTarget<T>&)>> add) {
  Survey<T> survey;
  together(context.ranks, out.size(), [&] { survey = look(); });
  // The host's tuned paths want a little memory of their own.
  Size budget = (context.available() - (on_host<Exec> ? context.available() / 8 : 0)) / sizeof(std::int64_t);
  if (!on_host<Exec>) budget = std::min(budget, most_cached_words);
  if (context.ranks) budget = agree(*context.ranks, survey, budget);
  const Digits<T> digits(survey);
  const Size row_words = Size{out.columns} * digits.planes();
  const Size affordable = row_words == 0 ? out.rows : std::max<Size>(budget / row_words, 1);
  const Size rows = divide_up(out.rows, divide_up(out.rows, affordable));

  for (Size first = 0; first < out.rows; first += rows) {
    Array<T> part = out;
    part.data = &out(first);
    part.rows = std::min(rows, out.rows - first);
    std::int64_t* words = nullptr;
    together(context.ranks, out.size(), [&] {
      Context<Exec> pass = context;
      words = pass.template take<std::int64_t>(rows * row_words);
      const DigitTarget<T> target{packed(words, part.rows, out.columns), first, digits};
      fill("tally::scatter::exact::clear", context.exec, words, target.span(), std::int64_t{0});
      if (row_words > 0) add(pass, target);
    });
    merge_ranks<Sum>(context, words, part.rows * row_words);
    round_planes(context.exec, digits, words, part);
  }
}

template <class Op, class Exec, class Source, class T>
void run_scatter(Exact, Context<Exec> context, const Source& source, Array<T> out) {
  if constexpr (rounds<Op, T>) {
    sum_in_planes(
        context, out, [&] { return take_survey(context, source); },
        [&](const Context<Exec>& pass, const DigitTarget<T>& target) {
          if (source.size() > 0) scatter_best(pass, source, target);
        });
  } else {
    scatter_best(context, source, PlainTarget<Op, T>{out});  // nothing rounds, so any order is exact
  }
}

}  // namespace tally::detail
