// Error-free splitting: floating-point terms as fixed-point integers that any kernel can add, in any order, with no
// carries. The idea is that of pre-rounding in reproducible summation, but no low bits are dropped.
//
// The terms' ExponentRange is cut into *planes*, slices of bit positions, from the top down. A term gives each plane
// one signed digit, narrow enough that all the terms' digits add up inside 64 bits. Ordinary float data fits the top
// plane almost always, and double data the top two; the planes below cost nothing until a term reaches them.
// Infinities and NaN are counted in two planes of their own.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>

#include "tally/backend/config.hpp"
#include "tally/core/array.hpp"
#include "tally/exact/accumulator.hpp"
#include "tally/exact/expansion.hpp"
#include "tally/exact/exponent_range.hpp"
#include "tally/primitives/warp.hpp"

namespace tally::detail {

template <class T>
class Digits {
 public:
  using Word = std::int64_t;

  /// The most planes of any data, for up to 2^48 terms, which leave 14 bits for a digit.
  static constexpr int max_planes = (Format<T>::highest_bit - Format<T>::lowest_bit) / 14 + 1 + 2;

  /// The most planes of any data with this many terms, wherever aligned_to() puts them.
  KOKKOS_FUNCTION static int most_planes(Size terms) {
    return static_cast<int>(divide_up(Format<T>::highest_bit + 1 - Format<T>::lowest_bit, width_for(terms))) + 1 + 2;
  }

  KOKKOS_FUNCTION explicit Digits(const ExponentRange<T>& range, Rounding rounding = Rounding::to_nearest)
      : top_(range.top()),
        width_(width_for(range.terms)),
        reciprocal_((1 << 20) / width_ + 1),
        finite_planes_(range.has_finite_nonzero() ? static_cast<int>(divide_up(top_ - range.bottom(), width_)) : 0),
        non_finite_(range.has_non_finite()),
        rounding_(rounding),
        zero_(range.terms < 0 ? 1 : 0) {
    require_strict_arithmetic<T>();
  }

  [[nodiscard]] KOKKOS_FUNCTION int planes() const { return finite_planes_ + (non_finite_ ? 2 : 0); }
  /// A digit's magnitude is at most 2^width(), and its unit is 2^lowest_bit(plane).
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(int plane) const {
    const int bit = top_ - (plane + 1) * width_;
    return bit > Format<T>::lowest_bit ? bit : Format<T>::lowest_bit;
  }

  /// At least this many finite planes, which start `headroom` bits higher.
  [[nodiscard]] Digits widened(int planes, int headroom) const {
    Digits wider = *this;
    wider.top_ += headroom;
    wider.finite_planes_ = std::max(finite_planes_, planes);
    return wider;
  }

  /// The same range, with a plane that ends below `bit`.
  [[nodiscard]] KOKKOS_FUNCTION Digits aligned_to(int bit) const {
    Digits moved = *this;
    const int raise = ((bit - top_) % width_ + width_) % width_;
    moved.top_ += raise;
    moved.finite_planes_ = static_cast<int>(divide_up(moved.top_ - Format<T>::lowest_bit, width_));
    return moved;
  }

  /// The first plane in which a number below 2^bit can have a digit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int plane_below(int bit) const {
    return Kokkos::max(Kokkos::min((top_ - bit) * reciprocal_ >> 20, finite_planes_ - 1), 0);
  }

  /// A shortcut for the terms that lie wholly in one plane, or for doubles in two, as nearly all do.
  struct Usual {
    static constexpr int planes = sizeof(T) / 4;
    int first_plane = 0;
    std::uint32_t limit = 0;  ///< of high_bits(); 0 leaves no term usual
    double constants[planes] = {};

    /// Returns whether the digits hold the whole term, which must not be a product that is yet to be rounded.
    KOKKOS_FORCEINLINE_FUNCTION bool split(T term, Word (&digits)[planes]) const {
      TALLY_STRICT_FP
      double rest = term;
      TALLY_UNROLL
      for (int p = 0; p < planes; ++p) digits[p] = extract(rest, constants[p]);
      return high_bits(term) < limit && rest == 0;
    }
  };

  [[nodiscard]] KOKKOS_FUNCTION Usual usual_from(int plane) const {
    const int top = top_ - plane * width_;
    if (plane + Usual::planes > finite_planes_ || top > Format<T>::highest_bit - 54 || top < Format<T>::lowest_bit + 54)
      return {};
    Usual usual{plane, high_bits(static_cast<T>(power_of_two(top)))};
    for (int p = 0; p < Usual::planes; ++p) usual.constants[p] = rounding_constant(lowest_bit(plane + p));
    return usual;
  }

  /// Calls put(plane, Word) for each digit of the term. That takes as long for any size of term.
  template <class Put>
  KOKKOS_FORCEINLINE_FUNCTION void split_one(T term, const Put& put) const {
    TALLY_STRICT_FP
    double rest = sizeof(T) == 8 ? term + zero_ : term;  // see split()
    int plane = plane_of(high_bits(term));
    if (!is_finite(term)) [[unlikely]] {
      for (int sign = 0; sign < 2 && non_finite_; ++sign) {
        if (to_bits(term) != (Format<T>::infinity | (sign == 0 ? Format<T>::sign : 0))) put(finite_planes_ + sign, 1);
      }
      return;
    }
    for (; rest != 0 && plane < finite_planes_; ++plane) {
      const int bit = lowest_bit(plane);
      put(plane, is_huge(bit) ? extract_huge(rest, bit) : extract(rest, rounding_constant(bit)));
    }
  }

  /// Calls put(plane, Word (&)[N]) for each plane in which the terms have a digit that is not zero.
  /// The lanes of `warp` make those calls together. It first looks for the highest plane that the terms reach, unless
  /// the range is `TheirOwn`.
  template <bool TheirOwn = false, int N, WarpHandle Warp, class Put>
  KOKKOS_FORCEINLINE_FUNCTION void split(const T (&terms)[N], const Warp& warp, const Put& put) const {
    TALLY_STRICT_FP
    double rest[N];
    Word digits[N];
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) rest[j] = terms[j];
    // If a functor's term ends in a product, the compiler may fuse that into the next addition, unrounded. Adding a
    // zero that it cannot see through takes the fusion, and gives the rounded term either way. Only arrays come in
    // long blocks.
    if constexpr (N < long_block && sizeof(T) == 8) {
      TALLY_UNROLL
      for (double& term : rest) term += zero_;
    }
    int first_plane = 0;
    bool non_finite = non_finite_;
    if constexpr (!TheirOwn) {
      std::uint32_t largest = 0;
      TALLY_UNROLL
      for (const T term : terms) largest = high_bits(term) > largest ? high_bits(term) : largest;
      warp_reduce(warp, largest, [](std::uint32_t& a, std::uint32_t b) { a = b > a ? b : a; });
      non_finite = non_finite_ && largest >= high_bits(from_bits<T>(Format<T>::infinity));
      first_plane = plane_of(largest);
    }
    if (non_finite) {
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) rest[j] = is_finite(terms[j]) ? rest[j] : 0;
    }
    for (int plane = first_plane; plane < (non_finite ? planes() : finite_planes_); ++plane) {
      std::uint64_t some_digit = 0, some_rest = 0;
      const auto fill_digits = [&](const auto& digit_of) {
        TALLY_UNROLL
        for (int j = 0; j < N; ++j) {
          digits[j] = digit_of(j);
          some_digit |= digits[j];
          some_rest |= to_bits(rest[j]);
        }
      };
      const int bit = lowest_bit(plane);
      if (plane >= finite_planes_) {
        const T other_infinity = from_bits<T>(Format<T>::infinity | (plane == finite_planes_ ? Format<T>::sign : 0));
        fill_digits([&](int j) { return !is_finite(terms[j]) && terms[j] != other_infinity ? 1 : 0; });
      } else if (is_huge(bit)) {
        fill_digits([&](int j) { return extract_huge(rest[j], bit); });
      } else {
        const double constant = rounding_constant(bit);
        fill_digits([&](int j) { return extract(rest[j], constant); });
      }
      if (warp.any(some_digit != 0)) put(plane, digits);
      if (plane < finite_planes_ && !warp.any(some_rest << 1 != 0)) plane = finite_planes_ - 1;
    }
  }

  /// `start` plus the sum whose plane p is at words[p * stride], rounded once.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T round(T start, const Word* words, Size stride) const {
    return round(start, words, stride, {0, planes()});
  }

  /// The planes from the first word that is not zero to the last. The loads do not wait for each other.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Interval used_planes(const Word* words, Size stride) const {
    constexpr int batch = 12;
    int begin = planes(), end = 0;
    for (int first = 0; first < planes(); first += batch) {
      Word loaded[batch];
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) loaded[k] = first + k < planes() ? words[(first + k) * stride] : 0;
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (loaded[k] != 0) begin = Kokkos::min(begin, first + k), end = first + k + 1;
      }
    }
    return {begin, end};
  }

  /// The same rounding, where the words outside `used` are zero.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T round(T start, const Word* words, Size stride, Interval used) const {
    TALLY_STRICT_FP
    Expansion sum{start};
    bool fits = is_finite(start);
    for (int plane = static_cast<int>(used.begin); plane < used.end; ++plane) {
      const Word word = words[plane * stride];
      if (word == 0) continue;
      constexpr Word exact_in_double = Word{1} << 53;
      const Word low = word < exact_in_double && word > -exact_in_double ? 0 : word & 0xffffffff;
      const double unit = power_of_two(lowest_bit(plane));
      fits = fits && plane < finite_planes_ && sum.try_add(static_cast<double>(word - low) * unit) &&
             (low == 0 || sum.try_add(static_cast<double>(low) * unit));
    }
    return fits ? sum.template value<T>(rounding_) : round_slowly(*this, start, words, stride);
  }

  /// Rounds into one row of `out`, from planes that are packed arrays of its shape.
  KOKKOS_FORCEINLINE_FUNCTION void round_row(const Word* words, const Array<T>& out, Size row) const {
    for (int c = 0; c < out.columns; ++c) out(row, c) = round(out(row, c), words + row * out.columns + c, out.size());
  }

  /// The same for many rows on a host, a block at a time with SIMD. The rare sum that is not small enough,
  /// or needs more than its last addition rounded, is done again by round().
  void round_rows(const Word* words, const Array<T> out, Interval rows) const {
    TALLY_STRICT_FP
    constexpr int block = 256;
    Size first = rows.begin;
    const bool simple = out.columns == 1 && out.row_stride == 1 && !non_finite_;
    for (; simple && first + block <= rows.end; first += block) {
      double sum[block];
      std::uint64_t inexact[block];
      for (int j = 0; j < block; ++j) {
        sum[j] = 0;
        inexact[j] = 0;
      }
      T* start = out.data + first;
      for (int plane = finite_planes_ - 1; plane >= 0; --plane) {
        const Word* word = words + plane * out.rows + first;
        const double unit = power_of_two(lowest_bit(plane));
        constexpr double constant = 0x1.8p52;  // converts integers below 2^51, as extract() does in reverse
        for (int j = 0; j < block; ++j) {
          const double term = (from_bits<double>(to_bits(constant) + word[j]) - constant) * unit;
          inexact[j] |= (static_cast<std::uint64_t>(word[j]) + (std::uint64_t{1} << 51)) >> 52;
          inexact[j] |= to_bits(two_sum(sum[j], term)) << 1;
        }
      }
      std::uint64_t any_inexact = 0;
      for (int j = 0; j < block; ++j) {
        const double error = two_sum(sum[j], start[j]);
        // NOLINTNEXTLINE(misc-redundant-expression): a double may round here, if finite
        inexact[j] |= to_bits(sizeof(T) == 4 ? error : error - error) << 1;
        any_inexact |= inexact[j];
      }
      for (int j = 0; j < block && any_inexact != 0; ++j) {
        if (inexact[j] != 0) sum[j] = round(start[j], words + first + j, out.rows);
      }
      for (int j = 0; j < block && rounding_ == Rounding::to_odd; ++j) sum[j] = round_to_odd(sum[j]);
      for (int j = 0; j < block; ++j) start[j] = static_cast<T>(sum[j]);
    }
    for (; first < rows.end; ++first) round_row(words, out, first);
  }

  KOKKOS_FUNCTION void add_to(Accumulator<T>& sum, int plane, Word word) const {
    if (plane < finite_planes_) {
      sum.add_any(word, lowest_bit(plane));
    } else {
      sum.words[Accumulator<T>::positive_infinities + plane - finite_planes_] += word;
    }
  }

 private:
  static constexpr int widest = 50;  // the rounding constant in extract() leaves 51 bits
  static constexpr int long_block = 64;

  int top_, width_;
  int reciprocal_;  // of the width, with 20 fractional bits
  int finite_planes_;
  bool non_finite_;
  Rounding rounding_;
  double zero_;

  KOKKOS_FUNCTION static int width_for(Size terms) {
    const int width = 62 - Kokkos::bit_width(static_cast<std::uint64_t>(terms > 1 ? terms - 1 : 0));
    return width < widest ? width : widest;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int plane_of(std::uint32_t high) const {
    const int biased = static_cast<int>(high >> (sizeof(T) == 4 ? 24 : 21));
    return plane_below(Format<T>::lowest_bit + Format<T>::precision - 1 + biased);
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_huge(int bit) {
    return sizeof(T) == 8 && bit > Format<double>::highest_bit - 54;
  }
  /// 1.5 * 2^(bit + 52).
  KOKKOS_FORCEINLINE_FUNCTION static double rounding_constant(int bit) {
    return from_bits<double>(std::uint64_t{static_cast<std::uint32_t>(2 * (bit + 52 + 1023) + 1) << 19} << 32);
  }

  /// Moves a multiple of 2^bit out of `rest` and returns it, losing nothing. Added to the constant
  /// 1.5 * 2^(bit + 52), a number is rounded to such a multiple, which the low bits then count.
  KOKKOS_FORCEINLINE_FUNCTION static Word extract(double& rest, double constant) {
    TALLY_STRICT_FP
    const double shifted = rest + constant;
    rest -= shifted - constant;
    return static_cast<Word>(to_bits(shifted) - to_bits(constant));
  }

  /// The same where that constant would overflow.
  KOKKOS_FORCEINLINE_FUNCTION static Word extract_huge(double& rest, int bit) {
    TALLY_STRICT_FP
    const auto digit = static_cast<Word>(rest * power_of_two(-bit));
    rest -= static_cast<double>(digit) * power_of_two(bit);
    return digit;
  }

  TALLY_COLD KOKKOS_FUNCTION static T round_slowly(Digits digits, T start, const Word* words, Size stride) {
    Accumulator<T> sum;
    sum += start;
    for (int plane = 0; plane < digits.planes(); ++plane) digits.add_to(sum, plane, words[plane * stride]);
    return sum.value(digits.rounding_);
  }
};

}  // namespace tally::detail
