// The part of a problem that falls to this rank.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "app/run/checksum.hpp"
#include "app/run/host_threads.hpp"
#include "app/run/world.hpp"
#include "runtime/functors.hpp"

namespace tally::app {

/// Of each of `blocks` blocks of `whole` elements, the `count` from `begin` on.
struct Slice {
  Size blocks = 1, whole = 0, begin = 0, count = 0;

  [[nodiscard]] Size size() const { return blocks * count; }
  [[nodiscard]] Slice times(Size n) const { return {blocks, whole * n, begin * n, count * n}; }
  [[nodiscard]] Size in_whole(Size i) const { return i / count * whole + begin + i % count; }
  /// How many of its elements lie before this one of the whole.
  [[nodiscard]] Size before(Size i) const { return i / whole * count + std::clamp<Size>(i % whole - begin, 0, count); }

  /// Writes its elements of a column, from `first` on.
  void fill(const Column& column, Size first, Span out) const;
  /// Adds the whole array in order, where read(first, span) gives this rank's elements. Every rank must call it.
  void add_whole(Checksum& checksum, Type type, const std::function<void(Size, Span)>& read) const;
};

/// Elements and updates are cut into one stretch for each rank, and a grid along its longest summed axis.
struct Part {
  Slice items;  ///< elements, updates or points
  GridPart grid;
  bool can_be_cut = true;

  explicit Part(const Inputs& inputs);
  /// Writes the output row that each row of terms goes to, or -1, from this rank's row `first` on. The rows of a
  /// grid, or of a scatter with an index for each element, are single elements.
  void places(const Inputs& inputs, Size first, std::span<Size> places) const;
};

}  // namespace tally::app
