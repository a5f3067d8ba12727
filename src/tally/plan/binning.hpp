// The updates grouped by bin: the set-up that every plan starts from.
#pragma once

#include <algorithm>
#include <bit>

#include "tally/core/for_each.hpp"
#include "tally/plan/base.hpp"
#include "tally/sort/auto.hpp"

namespace tally::detail {

/// Run r is the updates order[starts[r]] to order[starts[r + 1] - 1], in their first order, and goes to bins[r]. Bins
/// ascend. Updates that are out of range come last, in no run.
struct Binning {
  Size count = 0, longest = 0;
  Position* order = nullptr;
  Position* starts = nullptr;
  Position* bins = nullptr;
  bool in_order = false;  ///< whether `order` is the identity
  Allocation order_memory, run_memory;
  std::size_t key_bytes = 0;  ///< what the workspace gave for sorting

  [[nodiscard]] std::size_t bytes() const { return order_memory.bytes + run_memory.bytes; }
};

/// Sorts bin and position as one key, in place, and then finds where the bin changes. The result owns its memory. The
/// keys take 8 more bytes for each update, from the workspace.
template <class Exec>
[[gnu::noinline]] Binning bin_updates(Context<Exec>& context, const AnyIndices indices) {
  require_countable(context.report->strategy, indices.count, indices.bins);
  require_all_threads(context);
  const Exec& exec = context.exec;
  const Size n = indices.count;
  Binning binning;
  binning.order_memory = context.allocate(n * sizeof(Position));
  Position* const order = binning.order = binning.order_memory.as<Position>();

  Report unused{context.report->strategy};
  Context<Exec> passing = context;
  passing.report = &unused;
  passing.team_size = 0;
  auto* const keys = passing.template take<std::uint64_t>(n);
  binning.key_bytes = n * sizeof *keys;
  const int shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)));
  if (!context.measuring()) {
    for_each_index(
        "tally::plan::keys", exec, n,
        KOKKOS_LAMBDA(Size i) { keys[i] = static_cast<std::uint64_t>(indices(i)) << shift | i; });
  }
  if (n > 1) {
    // The sort leaves room for the runs, since a workspace keeps what it has given out.
    Context<Exec> sorter = passing;
    const std::size_t most_run_bytes = 2 * (std::min(n, indices.bins) + 1) * sizeof(Position);
    const std::size_t spare = passing.available() - std::min(passing.available(), most_run_bytes);
    sorter.cap = sorter.used + std::min(spare, std::max<std::size_t>(16 << 20, n * sizeof *keys / 20));
    using Key = sorting::Item<std::uint64_t, sorting::NoPayload>;
    run_sort(Auto{}, sorter,
             sorting::Records<Key>{reinterpret_cast<sorting::Alias<std::uint64_t>*>(keys), nullptr, n, 1, 1,
                                   KeyOrder<std::uint64_t>::of<std::uint64_t>()});
  }

  // One more run, of the updates that are out of range, closes the last real one even where it is empty.
  const auto bin_at = KOKKOS_LAMBDA(Size i) {
    return i < 0 ? -1 : i < n ? static_cast<Size>(keys[i] >> shift) : indices.bins;
  };
  const auto update_at = KOKKOS_LAMBDA(Size i) {
    return static_cast<Position>(keys[i] & ((std::uint64_t{1} << shift) - 1));
  };
  std::uint64_t counts = std::min(n, indices.bins) + 1;  // the heads, and above 32 bits the updates that moved
  if (!context.measuring()) {
    Kokkos::parallel_reduce(
        "tally::plan::count_runs", Range<Exec>(exec, 0, n + 1),
        KOKKOS_LAMBDA(Size i, std::uint64_t& sum) {
          sum += (bin_at(i) != bin_at(i - 1) ? 1 : 0) + (i < n && update_at(i) != i ? std::uint64_t{1} << 32 : 0);
        },
        counts);
  }
  const Size heads = static_cast<Position>(counts);
  passing.charge(2 * heads * sizeof(Position));
  binning.run_memory = context.allocate(2 * heads * sizeof(Position));
  if (context.measuring()) return binning;
  binning.count = heads - 1;
  binning.in_order = counts >> 32 == 0;
  Position* const starts = binning.starts = binning.run_memory.as<Position>();
  Position* const bins = binning.bins = starts + heads;
  Kokkos::parallel_scan(
      "tally::plan::runs", Range<Exec>(exec, 0, n + 1), KOKKOS_LAMBDA(Size i, Size & run, bool last) {
        if (last && i < n) order[i] = update_at(i);
        if (bin_at(i) == bin_at(i - 1)) return;
        if (last) {
          starts[run] = static_cast<Position>(i);
          bins[run] = static_cast<Position>(bin_at(i));
        }
        ++run;
      });
  Kokkos::parallel_reduce(
      "tally::plan::longest_run", Range<Exec>(exec, 0, binning.count),
      KOKKOS_LAMBDA(Size run, Size & most) { most = Kokkos::max<Size>(most, starts[run + 1] - starts[run]); },
      Kokkos::Max<Size>(binning.longest));
  binning.longest = std::max<Size>(binning.longest, 0);
  return binning;
}

}  // namespace tally::detail
