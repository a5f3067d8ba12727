// A bitonic network (see gpu/network.hpp) over the whole array. Steps between far places go through registers,
// four or five to a kernel; all of a stage's steps that stay within a tile are one kernel in team scratch.
//
// Wins: on a GPU up to about a million keys, and wherever no memory is to spare. Its time does not depend on
// the keys, it never waits for the host, and equal keys end in the same order on every run.
// Extra memory: none; for segments, a list of them, which a few KiB suffice for.
#pragma once

#include <string_view>

#include "tally/sort/gpu/base_case.hpp"
#include "tally/sort/gpu/tiles.hpp"

namespace tally {

struct Bitonic {
  static constexpr std::string_view name = "bitonic";
};

namespace detail {
namespace sorting {

/// One pass of the network, straight from device memory to registers and back.
template <class I>
struct FarPass {
  using Regs = Registers<I>;
  Records<I> records;
  Pass pass;

  KOKKOS_FUNCTION void operator()(Size unit) const {
    const Size lower = Regs::first_place(unit, pass), upper = Regs::upper_place(lower, pass);
    if (lower >= records.size) return;
    const auto place = [&](int i) { return (i < Regs::count / 2 ? lower : upper) + (Size{i} << pass.low); };
    Regs regs;
    TALLY_UNROLL
    for (int i = 0; i < Regs::count; ++i) regs.items[i] = records.get(place(i) < records.size ? place(i) : lower);
    records.order.with_kind([&](const auto order) {
      TALLY_UNROLL
      for (I& item : regs.items) item.key = order.encode(item.key);
    });
    TALLY_UNROLL
    for (int i = 0; i < Regs::count; ++i) regs.items[i] = place(i) < records.size ? regs.items[i] : sentinel<I>();
    regs.run({pass.low, Regs::bits, pass.mirror});
    records.order.with_kind([&](const auto order) {
      TALLY_UNROLL
      for (I& item : regs.items) item.key = order.decode(item.key);
    });
    TALLY_UNROLL
    for (int i = 0; i < Regs::count; ++i) {
      if (place(i) < records.size) records.set(place(i), regs.items[i]);
    }
  }
};

}  // namespace sorting

template <class Exec, class I>
void run_sort(Bitonic, Context<Exec> context, const sorting::Records<I>& records) {
  using Regs = sorting::Registers<I>;
  if (context.measuring()) return;
  const int tile_bits = sorting::tile_bits_for<I>(backend::limits(context.exec), records.size);
  sorting::run_on_tiles("tally::sort::bitonic::tiles", context, records, tile_bits, {1, tile_bits});
  for (int stage = tile_bits + 1; stage <= sorting::bits_for(records.size); ++stage) {
    int steps = stage;
    for (; steps > tile_bits; steps -= Regs::bits) {
      const Size units = round_up(records.size, Size{1} << steps) >> Regs::bits;
      Kokkos::parallel_for("tally::sort::bitonic::far", Range<Exec>(context.exec, 0, units),
                           sorting::FarPass<I>{records, Regs::next_pass(steps, steps == stage)});
    }
    // No run is longer than 2^steps now, so a smaller tile will do, and more of those share a multiprocessor.
    const int bits = std::max(steps, std::min(tile_bits, sorting::usual_tile_bits<I>));
    sorting::run_on_tiles("tally::sort::bitonic::merge", context, records, bits, {steps, steps, false});
  }
}

template <class Exec, class I>
void run_sort(Bitonic tag, Context<Exec> context, const sorting::Records<I>& records, const sorting::Ranges& segments) {
  for (const Interval range : sorting::sort_short_segments(context, records, segments)) {
    run_sort(tag, context, records.slice(range));
  }
}

}  // namespace detail
}  // namespace tally
