// The extents and strides of a View of any rank, and whether strided Views share memory.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>

#include "tally/core/errors.hpp"
#include "tally/core/size.hpp"

namespace tally::detail {

/// Axes of extent 1 are left out. A stride may be 0, as in a broadcast View. The host's loops over the axes stay out of
/// line, since a compiler would unroll them in every check of every call.
struct Layout {
  static constexpr int max_rank = 8;
  int rank = 0;
  Size extent[max_rank] = {}, stride[max_rank] = {};

  void append(Size length, Size step = 0) {
    if (length == 1) return;
    extent[rank] = length;
    stride[rank++] = step;
  }

  template <class View>
  [[gnu::noinline]] static Layout of(const View& view) {
    Layout layout;
    for (int a = 0; a < static_cast<int>(View::rank()); ++a) layout.append(view.extent(a), view.stride(a));
    return layout;
  }

  /// These axes, behind one more.
  [[nodiscard, gnu::noinline]] Layout after(Size length, Size step) const {
    Layout layout;
    layout.append(length, step);
    for (int a = 0; a < rank; ++a) layout.append(extent[a], stride[a]);
    return layout;
  }

  [[nodiscard, gnu::noinline]] bool has_extents_of(const Layout& other) const {
    return std::equal(extent, extent + rank, other.extent, other.extent + other.rank);
  }
  [[nodiscard, gnu::noinline]] bool is_packed() const { return std::equal(stride, stride + rank, packed().stride); }

  [[nodiscard, gnu::noinline]] Size size() const {
    return std::accumulate(extent, extent + rank, Size{1}, std::multiplies{});
  }

  /// Of the element with this number in C order.
  [[nodiscard]] KOKKOS_FUNCTION Size offset(Size number) const {
    Size offset = 0;
    for (int a = rank - 1; a >= 0; number /= extent[a--]) offset += number % extent[a] * stride[a];
    return offset;
  }

  [[nodiscard, gnu::noinline]] Size last_offset() const {
    Size offset = 0;
    for (int a = 0; a < rank; ++a) offset += (extent[a] - 1) * stride[a];
    return offset;
  }

  /// The same axes in C order, without gaps.
  [[nodiscard, gnu::noinline]] Layout packed() const {
    Layout layout = *this;
    Size step = 1;
    for (int a = rank - 1; a >= 0; step *= extent[a--]) layout.stride[a] = step;
    return layout;
  }

  /// The distance from each element to the next in memory, or 0 where that varies.
  [[nodiscard, gnu::noinline]] Size spacing() const {
    const Size least = rank > 0 ? *std::min_element(stride, stride + rank) : 1;
    Size step = least;
    for (int placed = 0; placed < rank && least > 0; ++placed) {
      const Size* next = std::find(stride, stride + rank, step);
      if (next == stride + rank) return 0;
      step *= extent[next - stride];
    }
    return least;
  }

  [[nodiscard, gnu::noinline]] std::string text() const {
    std::string text = rank == 0 ? "1" : "";
    for (int a = 0; a < rank; ++a) text.append(a > 0 ? " x " : "").append(std::to_string(extent[a]));
    return text;
  }
};

/// The sums of step * x over some terms, each with its own whole x from 0 to a bound. Two Views share memory exactly
/// where such a sum falls in a certain range, which makes this a bounded linear Diophantine problem.
class OffsetSet {
 public:
  void add(Size step, Size bound) {
    if (step == 0 || bound == 0) return;
    int i = count_++;
    for (; i > 0 && terms_[i - 1].step > step; --i) terms_[i] = terms_[i - 1];
    terms_[i] = {step, bound};
  }

  /// Whether some sum lies in [low, high].
  [[nodiscard]] bool reaches(Size low, Size high) {
    // A term whose step the next smaller term can fill joins that term, so slices of one View need no search.
    int kept = 0;
    for (int i = 0; i < count_; ++i) {
      const Term term = terms_[i], below = kept > 0 ? terms_[kept - 1] : Term{};
      if (kept > 0 && term.step % below.step == 0 && term.step / below.step <= below.bound + 1) {
        terms_[kept - 1].bound += term.step / below.step * term.bound;
      } else {
        terms_[kept++] = term;
      }
    }
    count_ = kept;
    return search(count_, low, high);
  }

 private:
  struct Term {
    Size step, bound;
  };
  Term terms_[2 * Layout::max_rank];  // by ascending step
  int count_ = 0;

  /// Depth first from the largest step, pruned by the range and the common divisor of the terms that are left.
  [[nodiscard]] bool search(int count, Size low, Size high) const {
    if (high < 0 || low <= 0) return high >= 0;
    if (count == 0) return false;
    const Term top = terms_[count - 1];
    Size below = 0, divisor = top.step;
    for (int i = 0; i + 1 < count; ++i) {
      below += terms_[i].step * terms_[i].bound;
      divisor = std::gcd(divisor, terms_[i].step);
    }
    if (high / divisor * divisor < low) return false;
    for (Size x = divide_up(std::max<Size>(low - below, 0), top.step); x <= std::min(top.bound, high / top.step); ++x) {
      if (search(count - 1, low - x * top.step, high - x * top.step)) return true;
    }
    return false;
  }
};

/// Whether two Views share a byte. Two slices of one View may be interleaved and share none.
[[gnu::noinline]] inline bool overlap(const void* a, const Layout& of_a, Size a_size, const void* b, const Layout& of_b,
                                      Size b_size) {
  // From a's first element to b's last. Counting b's indices from the end makes all the steps positive.
  const Size distance =
      reinterpret_cast<std::intptr_t>(b) + of_b.last_offset() * b_size - reinterpret_cast<std::intptr_t>(a);
  if (of_a.size() == 0 || of_b.size() == 0 || distance <= -b_size) return false;
  if (distance >= (of_a.last_offset() + 1) * a_size + of_b.last_offset() * b_size) return false;
  OffsetSet offsets;
  for (int i = 0; i < of_a.rank; ++i) offsets.add(of_a.stride[i] * a_size, of_a.extent[i] - 1);
  for (int i = 0; i < of_b.rank; ++i) offsets.add(of_b.stride[i] * b_size, of_b.extent[i] - 1);
  return offsets.reaches(distance - a_size + 1, distance + b_size - 1);
}

/// Whether two different indices name one element.
[[gnu::noinline]] inline bool overlaps_itself(const Layout& layout) {
  if (layout.size() == 0 || layout.spacing() > 0) return false;
  // Let `first` be the first axis on which they differ: by 1 or more there, and by anything on the later axes.
  for (int first = 0; first < layout.rank; ++first) {
    OffsetSet differences;
    differences.add(layout.stride[first], layout.extent[first] - 2);
    Size target = -layout.stride[first];
    for (int a = first + 1; a < layout.rank; ++a) {
      differences.add(layout.stride[a], 2 * (layout.extent[a] - 1));
      target += layout.stride[a] * (layout.extent[a] - 1);
    }
    if (differences.reaches(target, target)) return true;
  }
  return false;
}

/// Throws unless every element of a View that a call writes has memory of its own.
[[gnu::noinline]] inline void check_output(const char* label, const Layout& layout) {
  if (overlaps_itself(layout)) {
    fail(label, ": the output of ", layout.text(), " overlaps itself: a stride is 0, or too small for the extents");
  }
}

}  // namespace tally::detail
