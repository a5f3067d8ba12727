// The second pass of argmin and argmax: among the updates that equal their bin's extreme, the first position wins.
#pragma once

#include "tally/core/host.hpp"
#include "tally/primitives/convert.hpp"
#include "tally/segment/totals.hpp"

namespace tally::detail {

template <class T>
struct FindHolders {
  Runs runs;  ///< in the order of the updates. With no indices and no offsets, all go to bin 0
  Rows<T> rows;
  Array<T> out;
  Holders holders;
  int log2_lanes;

  KOKKOS_FUNCTION void operator()(Size item) const {
    look({item >> log2_lanes, (item >> log2_lanes) + 1}, static_cast<int>(item & ((1 << log2_lanes) - 1)),
         1 << log2_lanes);
  }

  KOKKOS_FUNCTION void look(Interval updates, int lane, int lanes) const {
    Size segment = runs.by_offsets ? runs.segment_from(updates.begin + 1) - 1 : 0;
    rows.values.visit([&](const auto& values) {
      for (Size i = updates.begin; i < updates.end; ++i) {
        while (runs.by_offsets && segment < runs.segments() && runs.start(segment + 1) <= i) ++segment;
        const Size bin = runs.by_offsets ? runs.bin_of_segment(segment) : runs.indices.data ? runs.bin(i) : 0;
        const Position row = rows.row(i);
        if (bin == runs.bins || row == no_position) continue;
        for (int c = lane; c < out.columns; c += lanes) {
          const auto value = static_cast<T>(values(row, c));
          if (same(rows.weighted ? scaled<Min>(rows.weights(i), value) : value, out(bin, c))) note(i, bin, c);
        }
      }
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static bool same(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      if (is_nan(a)) return is_nan(b);
    }
    return to_bits(a) == to_bits(b);
  }

  KOKKOS_FUNCTION void note(Size update, Size bin, int column) const {
    auto* const place = reinterpret_cast<std::uint64_t*>(&holders.where(bin, column));
    const std::uint64_t position = holders.elements_per_update > 1 ? update / holders.elements_per_update : update;
    if (position < Kokkos::atomic_load(place)) Kokkos::atomic_min(place, position);
  }
};

/// `out` holds the extremes.
template <class Exec, class T>
[[gnu::noinline]] void find_holders(const Context<Exec>& context, const Runs& runs, const Rows<T>& rows,
                                    const Array<T>& out, const Holders& holders) {
  if (context.measuring()) return;
  const char* label = "tally::segment::holders";
  const FindHolders<T> kernel{runs, rows, out, holders, log2_row_lanes(out.columns, rows.values.column_stride)};
  if constexpr (on_host<Exec>) {
    const int threads = threads_for(context.exec, runs.positions * out.columns);
    run_tasks(label, context.exec, threads,
              [&](int thread) { kernel.look(share(runs.positions, thread, threads), 0, 1); });
  } else {
    Kokkos::parallel_for(label, Range<Exec>(context.exec, 0, runs.positions << kernel.log2_lanes), kernel);
  }
}

}  // namespace tally::detail
