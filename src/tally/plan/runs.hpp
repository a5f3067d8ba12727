// The updates grouped by bin: the set-up that every plan starts from.
#pragma once

#include <bit>

#include "tally/plan/base.hpp"
#include "tally/sort/sort.hpp"

namespace tally::detail {

/// Run r is the updates order[starts[r]] to order[starts[r + 1] - 1], in their first order, and goes to
/// bins[r]. Bins ascend. Updates that are out of range are in no run.
struct Runs {
  Size count = 0;
  Position* order = nullptr;
  const Position* starts = nullptr;
  const Position* bins = nullptr;
};

/// Sorts bin and position as one key, then finds where the bin changes. It takes the runs from `context`,
/// and for a while 8 more bytes for each update.
template <class Exec>
[[gnu::noinline]] Runs find_runs(Context<Exec>& context, const AnyIndices indices) {
  require_countable<Position>(context.report->strategy, indices);
  const Exec& exec = context.exec;
  const Size n = indices.count;
  Position* order = context.template take<Position>(n);

  Workspace temporary(exec);
  Context<Exec> passing = context;
  passing.workspace = &temporary;
  const Kokkos::View<std::uint64_t*, typename Exec::device_type, Kokkos::MemoryUnmanaged> keys(
      passing.template take<std::uint64_t>(n), n);
  const int shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)));
  Kokkos::parallel_for(
      "tally::plan::keys", Range<Exec>(exec, 0, n),
      KOKKOS_LAMBDA(Size i) { keys(i) = static_cast<std::uint64_t>(indices(i)) << shift | i; });
  tally::sort(exec, keys, Auto{}, {.max_bytes = passing.available()});

  // One more run, of the updates that are out of range, closes the last real one even where it is empty.
  const auto bin_at = KOKKOS_LAMBDA(Size i) {
    return i < 0 ? -1 : i < n ? static_cast<Size>(keys(i) >> shift) : indices.bins;
  };
  Size heads = 0;
  Kokkos::parallel_reduce(
      "tally::plan::count_runs", Range<Exec>(exec, 0, n + 1),
      KOKKOS_LAMBDA(Size i, Size & sum) { sum += bin_at(i) != bin_at(i - 1) ? 1 : 0; }, heads);
  passing.charge(2 * heads * sizeof(Position));
  Position* starts = context.template take<Position>(heads);
  Position* bins = context.template take<Position>(heads);
  Kokkos::parallel_scan(
      "tally::plan::runs", Range<Exec>(exec, 0, n + 1), KOKKOS_LAMBDA(Size i, Size & run, bool last) {
        if (last && i < n) order[i] = static_cast<Position>(keys(i) & ((std::uint64_t{1} << shift) - 1));
        if (bin_at(i) == bin_at(i - 1)) return;
        if (last) {
          starts[run] = static_cast<Position>(i);
          bins[run] = static_cast<Position>(bin_at(i));
        }
        ++run;
      });
  return {heads - 1, order, starts, bins};
}

}  // namespace tally::detail
