// Batcher's bitonic sorting network, in registers and in team scratch.
//
// Stage s merges sorted runs into runs of 2^s. Its first step compares each place with its mirror image in the run; the
// others compare places 2^(s-2), ..., 2, 1 apart. A thread holds 2^r items whose places differ in r neighbouring bits,
// so it does r steps in one pass with no communication.
//
// Invariant: every comparison leaves the smaller key in the lower place and never exchanges equal keys. The places past
// the end of an array can therefore be read as a sentinel, the largest key: nothing moves into them or out of them, and
// no padding is stored.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// r, above. With 128 bytes of keys in its registers, a thread of a full team does not yet spill.
template <class I>
inline constexpr int register_bits = I::bytes == 4 ? 5 : 4;

/// The launch bound of a kernel that runs the network: wide items need more registers than a full team has.
template <class I>
inline constexpr int network_threads = I::bytes <= 8 ? 1024 : 512;

template <class I>
KOKKOS_FORCEINLINE_FUNCTION I sentinel() {
  return {static_cast<typename I::Key>(~typename I::Key{0}), {}};
}

/// A comparator, which never exchanges equal keys.
template <class I>
KOKKOS_FORCEINLINE_FUNCTION void order_two(I& lower, I& upper) {
  const I a = lower, b = upper;
  lower.key = b.key < a.key ? b.key : a.key;
  upper.key = b.key < a.key ? a.key : b.key;
  if constexpr (I::has_payload) {
    lower.payload = b.key < a.key ? b.payload : a.payload;
    upper.payload = b.key < a.key ? a.payload : b.payload;
  }
}

/// Some neighbouring steps of one stage.
struct Pass {
  int low;      ///< the lowest of the bits in which a thread's places differ
  int steps;    ///< the steps are those of the bits from low + steps - 1 down to low
  bool mirror;  ///< whether the first of them is the stage's first
};

/// One thread's items.
template <class I>
struct Registers {
  static constexpr int bits = register_bits<I>, count = 1 << bits;
  I items[count];

  /// The next pass of a stage that has `steps` steps to go.
  KOKKOS_FORCEINLINE_FUNCTION static Pass next_pass(int steps, bool mirror) {
    return steps >= bits ? Pass{steps - bits, bits, mirror} : Pass{0, steps, mirror};
  }

  /// The lowest place of the unit-th thread of a pass. Item i is i << low further on.
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION static Index first_place(Index unit, Pass pass) {
    const Index below = unit & ((Index{1} << pass.low) - 1);
    return ((unit - below) << bits) | below;
  }
  /// The same for the upper half of its items, which a mirror step takes from the other end.
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION static Index upper_place(Index first, Pass pass) {
    return pass.mirror ? first ^ ((Index{1} << pass.low) - 1) : first;
  }

  /// Compares each item i with item i ^ Mask.
  template <int Mask>
  KOKKOS_FORCEINLINE_FUNCTION void step() {
    TALLY_UNROLL
    for (int i = 0; i < count; ++i) {
      if ((i ^ Mask) > i) order_two(items[i], items[i ^ Mask]);
    }
  }

  /// The last `steps` steps of a stage.
  template <int Bit = bits - 1>
  KOKKOS_FORCEINLINE_FUNCTION void finish_stage(int steps) {
    if constexpr (Bit >= 0) {
      if (Bit < steps) step<(1 << Bit)>();
      finish_stage<Bit - 1>(steps);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void run(Pass pass) {
    if (pass.mirror) step<count - 1>();
    finish_stage(pass.mirror ? bits - 1 : pass.steps);
  }

  /// The stages from 1 to `last`, as far as they stay within the thread.
  template <int Stage = 1>
  KOKKOS_FORCEINLINE_FUNCTION void run_first_stages(int last) {
    if constexpr (Stage <= bits) {
      if (Stage > last) return;
      step<(1 << Stage) - 1>();
      finish_stage<Stage - 2>(Stage - 1);
      run_first_stages<Stage + 1>(last);
    }
  }
};

/// Which part of the network to run.
struct Stages {
  int first, last;
  bool mirror = true;  ///< false for the last steps of a stage that began outside the tile
};

/// A power of two of places in team scratch, at least one thread's worth. Keys are codes.
template <class I>
struct Tile {
  using Regs = Registers<I>;
  Buffer<I> buffer;
  int places;

  /// One padding word after each thread's worth of places avoids bank conflicts.
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int spread(int place) { return place + (place >> Regs::bits); }
  KOKKOS_FUNCTION static constexpr int bytes(int bits) { return Buffer<I>::bytes(spread(1 << bits)); }

  KOKKOS_FUNCTION Tile(std::byte* scratch, int bits)
      : buffer(Buffer<I>::at(scratch, spread(1 << bits))), places(1 << bits) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I get(int place) const { return buffer.get(spread(place)); }

  /// Sets each place that holds a key to that of position_of(place), with several loads in flight. The others get the
  /// sentinel, but their positions must be valid too.
  template <TeamHandle Team, class PositionOf, class HoldsKey>
  KOKKOS_FORCEINLINE_FUNCTION void fill(const Team& team, const Records<I>& records, const PositionOf& position_of,
                                        const HoldsKey& holds_key) const {
    constexpr int in_flight = 8;
    for (int first = team.rank(); first < places; first += in_flight * team.size()) {
      I items[in_flight];
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) items[i] = records.get(position_of((first + i * team.size()) & (places - 1)));
      typename I::Key codes[in_flight];
      records.encode_all(items, codes);
      TALLY_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const int place = first + i * team.size();
        if (place < places) buffer.set(spread(place), holds_key(place) ? I{codes[i], items[i].payload} : sentinel<I>());
      }
    }
  }

  /// The reverse of fill.
  template <TeamHandle Team, class PositionOf, class HoldsKey>
  KOKKOS_FORCEINLINE_FUNCTION void drain(const Team& team, const Records<I>& records, const PositionOf& position_of,
                                         const HoldsKey& holds_key) const {
    records.order.with_kind([&](const auto order) {
      for (int place = team.rank(); place < places; place += team.size()) {
        if (!holds_key(place)) continue;
        const I item = get(place);
        records.set(position_of(place), {order.decode(item.key), item.payload});
      }
    });
  }

  /// Runs the stages, with a barrier before and after. Where holds_key(place) is false, the place and the
  /// rest of its run of 2^last are past the end, and are skipped.
  template <TeamHandle Team, class HoldsKey>
  KOKKOS_FORCEINLINE_FUNCTION void sort(const Team& team, Stages stages, const HoldsKey& holds_key) const {
    bool within_warp = false;
    if (stages.first == 1) {
      team.barrier();
      sweep(team, Pass{0, 0, false}, holds_key, [&](Regs& regs) { regs.run_first_stages(stages.last); });
      stages.first = Regs::bits + 1;
      within_warp = true;
    }
    for (int stage = stages.first; stage <= stages.last; ++stage) {
      for (int steps = stage; steps > 0; steps -= Regs::bits) {
        const Pass pass = Regs::next_pass(steps, stages.mirror && steps == stage);
        // Between two passes in which each warp keeps to its own places, the other warps need not wait.
        const bool was_within_warp = within_warp;
        within_warp = (1 << pass.low) <= Team::warp_size;
        if (was_within_warp && within_warp) {
          team.warp_barrier();
        } else {
          team.barrier();
        }
        sweep(team, pass, holds_key, [&](Regs& regs) { regs.run(pass); });
      }
    }
    team.barrier();
  }

 private:
  template <TeamHandle Team, class HoldsKey, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void sweep(const Team& team, Pass pass, const HoldsKey& holds_key,
                                         const Work& work) const {
    for (int unit = team.rank(); unit < places >> Regs::bits; unit += team.size()) {
      const int first = Regs::first_place(unit, pass);
      if (!holds_key(first)) continue;
      const int lower = spread(first), upper = spread(Regs::upper_place(first, pass));
      Regs regs;
      TALLY_UNROLL
      for (int i = 0; i < Regs::count; ++i) {
        regs.items[i] = buffer.get((i < Regs::count / 2 ? lower : upper) + spread(i << pass.low));
      }
      work(regs);
      TALLY_UNROLL
      for (int i = 0; i < Regs::count; ++i) {
        buffer.set((i < Regs::count / 2 ? lower : upper) + spread(i << pass.low), regs.items[i]);
      }
    }
  }
};

}  // namespace tally::detail::sorting
