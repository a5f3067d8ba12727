// exact: the true sum of each bin and its terms, rounded once, whatever the order.
//
// A small output is summed in planes of integer digits (exact/digits.hpp), which the tuned kernels add like any
// integers, and a large one is partitioned first. gpu/exact/ and host/exact_*.hpp hold those paths. What none of them
// takes, such as a sum over ranks or under a small cap, is summed here: one pass finds the range of exponents, for
// which the host waits, a second scatters the digits, and a last kernel rounds. That takes 8 bytes for each output and
// plane, or repeats the second pass for one range of bins after another. A functor may be called several times for an
// item.
#pragma once

#include "tally/core/fill.hpp"
#include "tally/primitives/all_reduce.hpp"
#include "tally/scatter/auto.hpp"
#include "tally/scatter/exponent_pass.hpp"
#include "tally/scatter/gpu/exact/partitioned.hpp"
#include "tally/scatter/gpu/exact/planes.hpp"
#include "tally/scatter/host/exact_buckets.hpp"
#include "tally/scatter/host/exact_planes.hpp"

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

/// Gives every rank the same range, and so the same planes. Returns the least of the ranks' budgets.
template <class T>
Size agree(const Ranks& ranks, ExponentRange<T>& range, Size budget) {
  Size largest[] = {range.largest, range.largest_finite, -Size{range.smallest_nonzero}, -budget};
  ranks.merge(largest, std::size(largest), Ranks::Merge::max_64);
  ranks.merge(&range.terms, 1, Ranks::Merge::sum_64);
  range.largest = static_cast<std::uint32_t>(largest[0]);
  range.largest_finite = static_cast<std::uint32_t>(largest[1]);
  range.smallest_nonzero = static_cast<std::uint32_t>(-largest[2]);
  return -largest[3];
}

/// The two callbacks are the passes over the updates.
template <class Exec, class T>
[[gnu::noinline]] void sum_in_planes(
    Context<Exec> context, Array<T> out, std::type_identity_t<Callback<ExponentRange<T>()>> find_range,
    std::type_identity_t<Callback<void(const Context<Exec>&, const DigitTarget<T>&)>> add) {
  ExponentRange<T> range;
  together(context.ranks, out, [&] { range = find_range(); });
  constexpr Size host_reserve = 8;  // the host's tuned paths get one part in this many, for their own copies
  Size budget = (context.available() - (on_host<Exec> ? context.available() / host_reserve : 0)) / sizeof(std::int64_t);
  if (!on_host<Exec>) budget = std::min(budget, max_cached_words);
  if (context.ranks) budget = agree(*context.ranks, range, budget);
  const Digits<T> digits(range, context.rounding);
  const Size row_words = Size{out.columns} * digits.planes();
  const Size affordable = row_words == 0 ? out.rows : std::max<Size>(budget / row_words, 1);
  const Size rows = divide_up(out.rows, divide_up(out.rows, affordable));
  if (context.measuring()) {
    // Ordinary data gets its planes and the reserve beside them. Any other takes more passes, of a row at the least.
    const Size planes = rows * row_words, reserve = on_host<Exec> ? divide_up(planes, host_reserve - 1) : 0;
    const Size words = std::max(planes + reserve, Size{out.columns} * Digits<T>::max_planes);
    Context<Exec>(context).template take<std::byte>(std::min(words * sizeof(std::int64_t), context.available()));
    context.template take<std::int64_t>(planes);
    return add(context, {packed<std::int64_t>(nullptr, rows, out.columns), 0, digits});
  }

  for (Size first = 0; first < out.rows; first += rows) {
    const Array<T> part = rows_of(out, {first, std::min(first + rows, out.rows)});
    std::int64_t* words = nullptr;
    together(context.ranks, out, [&] {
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

/// Runs a path that does not wait for the host, unless none fits the memory, and returns whether it did.
template <class Exec, UpdateSource Source, class T>
bool try_without_waiting(const Context<Exec>& context, const Source& source, const Array<T>& out) {
  const DevicePlanes<Exec, Source> planes(context, source, out);
  if constexpr (is_array_source<Source>) {
    constexpr Size few_updates = 16384;  // their partition is one launch, where the planes take three
    const bool planes_pay = planes.reads_once() && source.size() > few_updates;
    if (!planes_pay && out.columns == 1 && std::max(source.size(), out.rows) <= most_partitioned) {
      ExactPartition<Exec, T> partition(context, source.size(), out);
      if (partition.bytes() <= Size(context.available())) {
        partition.run(context, {source.indices, out.rows}, source.values);
        return true;
      }
    }
  }
  if (!planes.fits()) return false;
  planes.run(context);
  return true;
}

/// Runs a host's path that suits better than planes for the range of all the terms, if there is one, and returns
/// whether it did. It keeps that range in `known` if it had to find it.
template <class Exec, UpdateSource Source, class T>
bool try_on_host(const Context<Exec>& context, const Source& source, const Array<T>& out,
                 std::optional<ExponentRange<T>>& known) {
  if constexpr (bounds_terms<Source>) {
    if (const auto digits = whole_digits(context, source, out)) {
      Context<Exec> local = context;
      auto* const words = local.template take<std::int64_t>(out.size() * Digits<T>::most_planes(source.size()));
      const DigitTarget<T> target{packed(words, out.rows, out.columns), 0, *digits};
      if (!context.measuring()) std::fill_n(target.out.data, target.span(), 0);
      scatter_best(local, source, target);
      if (!context.measuring()) round_planes(context.exec, *digits, target.out.data, out);
      return true;
    }
  }
  if constexpr (is_array_source<Source>) {
    constexpr Size bins_per_update = 2;     // with more, planes for every bin cost more than any imbalance
    constexpr Size private_bins = 1 << 17;  // the planes of fewer stay in a core's cache
    constexpr Size shared_bins = 1 << 20;   // and of this many in the last-level cache, unless there are outliers
    const bool sparse = out.rows > bins_per_update * source.size();
    if (out.columns > 1 || std::max(source.size(), out.rows) > most_partitioned || (!sparse && out.rows < private_bins))
      return false;
    if (!sparse && out.rows <= shared_bins && !context.measuring()) {
      known = find_exponents(context, source);
      if (Digits<T>(*known).planes() <= Digits<T>::Usual::planes + 1) return false;
    }
    return sum_in_buckets(context, source, out, !sparse);
  }
  return false;
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Exact, Context<Exec> context, const Source& source, Array<T> out) {
  if constexpr (rounds<Op, T>) {
    std::optional<ExponentRange<T>> known;
    if (!context.ranks && source.size() > 0) {
      if constexpr (on_host<Exec>) {
        if (try_on_host(context, source, out, known)) return;
      } else {
        if (try_without_waiting(context, source, out)) return;
      }
    }
    sum_in_planes(
        context, out, [&] { return known ? *known : find_exponents(context, source); },
        [&](const Context<Exec>& pass, const DigitTarget<T>& target) {
          if (source.size() > 0) scatter_best(pass, source, target);
        });
  } else {
    scatter_best(context, source, PlainTarget<Op, T>{out});  // nothing rounds, so any order is exact
  }
}

}  // namespace tally::detail
