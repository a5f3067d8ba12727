// How a team of `cached` will take its next items: in a window of keys or in a table, and in floats or in fixed point.
// One thread works this out from the team's sample and keeps it in scratch, where it holds no registers.
#pragma once

#include "tally/scatter/gpu/float_scale.hpp"
#include "tally/scatter/gpu/sample.hpp"

namespace tally::detail {

struct CacheRound {
  Interval rest;     ///< the team's items, from this round on
  Size length;       ///< the most items in a window
  Size updates = 0;  ///< that a window will take
  Key first = 0, span = 0;
  FloatScale scale = {};
  bool in_window = true;  ///< or else in a table, as are all later rounds
  bool has_runs = false;
  bool hot = false;        ///< whether float atomics in scratch would collide
  bool shortened = false;  ///< and so in need of a new sample

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Interval next(Size most) const {
    return {rest.begin, Kokkos::min(rest.begin + most, rest.end)};
  }

  /// The limits of a window, in keys.
  struct Room {
    Key all;        ///< in the output
    Size row;       ///< from one bin to the next
    Size capacity;  ///< of scratch
    Size spared;    ///< for hot keys
  };

  /// Fits a window to a sample of the next `length` items, or shortens them once to a multiple of `tile`, or else
  /// chooses a table.
  KOKKOS_FORCEINLINE_FUNCTION void fit(const KeySample& sample, bool collides, const Room& room, Size tile) {
    constexpr Size margin_divisor = 64, margin_rows = 8;  // widen the sampled range, for the keys that it missed
    const Size count = next(length).size();
    const Size margin = Size{sample.highest - sample.lowest} / margin_divisor + margin_rows * room.row;
    const Size lowest = Kokkos::max<Size>(sample.lowest - margin, 0);
    const Size keys = Kokkos::min<Size>(sample.highest + margin + 1, room.all) - lowest;
    first = static_cast<Key>(lowest);
    span = static_cast<Key>(keys);
    updates = count * sample.updates / KeySample::items;
    has_runs = sample.has_runs();
    hot = collides && !has_runs;

    const bool may_shorten = !shortened;
    const bool pays = sample.updates > 0 && 4 * keys <= 3 * updates;  // for its clearing and flushing
    shortened = false;
    in_window = !hot || 2 * keys <= room.all || keys + room.spared <= room.capacity;  // not hot bins among most keys
    if (!in_window || (pays && keys <= room.capacity)) return;
    if (room.all <= room.capacity) {
      first = 0;
      span = room.all;
      return;
    }
    // If the bins move along with the items, a shorter round covers fewer. Try one that fits with an eighth to spare.
    in_window = shortened = pays && may_shorten;
    if (shortened) length = round_up(count / (keys * 9 / 8 / room.capacity + 1) + 1, tile);
  }
};

}  // namespace tally::detail
