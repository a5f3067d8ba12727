// The part of a problem that falls to this rank.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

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
  template <class T>
  void fill(const Column& column, Size first, std::span<T> out) const {
    for_each_part(std::ssize(out), [&](int, Size i, Size end) {
      while (i < end) {
        const Size run = std::min(end - i, count - (first + i) % count);
        column.fill(in_whole(first + i), out.subspan(i, run));
        i += run;
      }
    });
  }

  /// Adds the whole array in order, where read(first, span) gives this rank's elements. Every rank must call it.
  template <class T, class Read>
  void add_whole(Checksum& checksum, const Read& read) const {
    constexpr Size piece = Size{1} << 22;
    std::vector<T> mine;
    std::vector<Size> words;
    for (Size first = 0; first < blocks * whole; first += piece) {
      const Size length = std::min(piece, blocks * whole - first), from = before(first);
      mine.resize(before(first + length) - from);
      read(from, std::span(mine));
      if (world::size() > 1) {  // each element is zero on all ranks but one, so a sum puts them together
        words.assign(length * sizeof(T) / sizeof(Size) + 1, 0);
        const auto bytes = std::as_writable_bytes(std::span(words));
        for (Size i = 0; i < std::ssize(mine); ++i)
          std::memcpy(&bytes[(in_whole(from + i) - first) * sizeof(T)], &mine[i], sizeof(T));
        world::add_up(words);
        checksum.add(bytes.first(length * sizeof(T)));
      } else {
        checksum.add(std::span(mine));
      }
    }
  }
};

/// Elements and updates are cut into one stretch for each rank, and a grid along its longest summed axis.
struct Part {
  Slice items;  ///< elements, updates or points
  GridPart grid;
  bool can_be_cut = true;

  explicit Part(const Inputs& inputs);
  /// Writes the output row that each row of terms goes to, or -1, from this rank's row `first` on. A grid's rows are
  /// single terms.
  void places(const Inputs& inputs, Size first, std::span<Size> places) const;
};

}  // namespace tally::app
