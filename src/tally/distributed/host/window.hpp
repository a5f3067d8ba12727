// An exact sum in two digit planes (exact/digits.hpp), which hold ordinary data. One host thread splits each term and
// adds both digits with one SIMD instruction, and meanwhile checks that the term lies inside the planes. So a window
// that served the last call can be tried on the next, with no pass to find the exponents.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "tally/distributed/host/walk.hpp"
#include "tally/exact/digits.hpp"

namespace tally::detail {

using FourDoubles = double __attribute__((vector_size(32)));
using FourWords = std::uint64_t __attribute__((vector_size(32)));

template <class T>
class Window {
 public:
  static constexpr int planes = 2;
  using Word = std::int64_t;

  /// Nothing where the range needs more planes.
  static std::optional<Window> around(const ExponentRange<T>& range) {
    constexpr int most_headroom = 8;  // for larger terms in later calls; smaller ones get the other spare bits
    const Digits<T> tight(range);
    if (range.has_non_finite() || tight.planes() > planes) return std::nullopt;
    const int spare = planes * tight.width() - (range.has_finite_nonzero() ? range.top() - range.bottom() : 0);
    const Digits<T> digits = tight.widened(planes, std::min(spare / 3, most_headroom));
    if (digits.lowest_bit(0) > Format<double>::highest_bit - 54) return std::nullopt;  // the constants would overflow
    return Window(digits);
  }

  /// Adds to words[slot][column][plane]. Returns whether every term lay inside the window.
  [[gnu::noinline]] bool add(const std::uint32_t* slots, const Array<const T>& values, Interval items, bool scattered,
                             Word* words) const {
    Size first = items.begin;
    bool fits = true;
    if (values.columns <= block && has_packed_rows(values)) {
      const Interval blocks{first, items.end - items.size() % block};
      const auto add = [&](auto width) { fits = add_short_rows(slots, values.data, blocks, width, scattered, words); };
      values.columns == 1 ? add(std::integral_constant<Size, 1>{}) : with_width(values.columns, add);
      first = blocks.end;
    }
    return add_rows(slots, values, {first, items.end}, scattered, words) && fits;
  }

  /// Rounds each output with its words, and clears the words.
  [[gnu::noinline]] void round(Word* words, const Array<T>& out) const {
    if (has_packed_rows(out)) return round_stretch(words, out.data, out.size());
    T held[stretch];
    for (Size first = 0; first < out.size(); first += stretch) {
      const Size count = std::min(stretch, out.size() - first);
      const auto for_outputs = [&](const auto& body) {
        Size row = first / out.columns;
        for (int j = 0, column = static_cast<int>(first % out.columns); j < count; ++j) {
          body(held[j], out(row, column));
          if (++column == out.columns) column = 0, ++row;
        }
      };
      for_outputs([](T& copy, T output) { copy = output; });
      round_stretch(words + first * planes, held, count);
      for_outputs([](T copy, T& output) { output = copy; });
    }
  }

 private:
  static constexpr int block = 16;  // the split of one block then overlaps the cache misses of the one before
  static constexpr Size stretch = 64;

  struct Pair {
    std::uint64_t digit[planes];

    [[gnu::always_inline]] void add_to(Word* place) const {
      Pair sum;
      std::memcpy(&sum, place, sizeof sum);
      for (int p = 0; p < planes; ++p) sum.digit[p] += digit[p];
      std::memcpy(place, &sum, sizeof sum);
    }
  };

  /// Splits terms, and remembers whether all lay inside the window. Its vectors stay in registers.
  class Splitter {
   public:
    explicit Splitter(const Window& window) : width_(window.digits_.width()) {
      upper_ += 0x1.8p52 * window.units_[0];
      lower_ += 0x1.8p52 * window.units_[1];
      bias_ += std::uint64_t{1} << width_;
    }

    /// Added to 1.5 * 2^52 units, a term is rounded to a whole number of them, which the low bits then count.
    [[gnu::always_inline]] void split_block(const T* terms, Pair* digits) {
      TALLY_STRICT_FP
      prefetch_stream(terms);
      prefetch_stream(terms + block / 2);
      TALLY_UNROLL
      for (int j = 0; j < block; j += 4) {
        const FourDoubles term = {terms[j], terms[j + 1], terms[j + 2], terms[j + 3]};
        const FourDoubles first = term + upper_, rest = term - (first - upper_), second = rest + lower_;
        const FourWords high = FourWords(first) - FourWords(upper_), low = FourWords(second) - FourWords(lower_);
        const FourWords front = {high[0], low[0], high[1], low[1]}, back = {high[2], low[2], high[3], low[3]};
        std::memcpy(digits + j, &front, sizeof front);
        std::memcpy(digits + j + 2, &back, sizeof back);
        top_digits_ |= high + bias_;
        left_below_ |= FourWords(rest - (second - lower_));
      }
    }

    [[nodiscard]] bool all_fitted() const {
      const FourWords misfit = top_digits_ >> (width_ + 1) | left_below_ << 1;
      return (misfit[0] | misfit[1] | misfit[2] | misfit[3]) == 0;
    }

   private:
    FourDoubles upper_ = {}, lower_ = {};
    FourWords bias_ = {}, top_digits_ = {}, left_below_ = {};
    int width_;
  };

  Digits<T> digits_;
  double units_[planes];

  explicit Window(const Digits<T>& digits)
      : digits_(digits), units_{power_of_two(digits.lowest_bit(0)), power_of_two(digits.lowest_bit(1))} {}

  /// For whole blocks of packed rows.
  template <class Width>
  [[gnu::noinline, gnu::flatten]] bool add_short_rows(const std::uint32_t* slots, const T* terms, Interval items,
                                                      Width width, bool scattered, Word* words) const {
    Splitter splitter(*this);
    for (Size first = items.begin; first < items.end; first += block) {
      Pair digits[block * block];
      for (Size k = 0; k < block * width; k += block) splitter.split_block(terms + first * width + k, digits + k);
      prefetch_stream(slots + first);
      const auto row_of = [&](Size j) { return words + slots[first + j] * width * planes; };
      if constexpr (std::is_same_v<Width, std::integral_constant<Size, 1>>) {
        with_flag(scattered, [&](auto ahead) {
          unrolled<block>([&](int j) __attribute__((always_inline)) {
            if constexpr (ahead) backend::prefetch(row_of(j + slot_lookahead));
            digits[j].add_to(row_of(j));
          });
        });
      } else {
        for (int j = 0; j < block; ++j) {
          if (scattered) backend::prefetch_row(row_of(j + row_lookahead), width * planes);
          Word* const row = row_of(j);
          for (Size c = 0; c < width; ++c) digits[j * width + c].add_to(row + c * planes);
        }
      }
    }
    return splitter.all_fitted();
  }

  /// For any layout. A block takes the terms in row-major order, across the ends of rows.
  bool add_rows(const std::uint32_t* slots, const Array<const T> values, Interval items, bool scattered,
                Word* words) const {
    Splitter splitter(*this);
    const Size row_words = Size{values.columns} * planes;
    const bool packed_rows = has_packed_rows(values);
    Size row = items.begin;
    int column = 0;
    for (Size left = items.size() * values.columns; left > 0; left -= block) {
      const int count = static_cast<int>(std::min<Size>(block, left));
      const bool in_place = packed_rows && count == block;
      const T* terms = &values(row, column);
      T copies[block];
      Word* places[block];
      if (!in_place) std::fill_n(copies, block, T{0});
      for (int j = 0; j < count;) {
        const int run = std::min(count - j, values.columns - column);
        Word* const place = words + slots[row] * row_words + column * planes;
        if (scattered && column == 0) backend::prefetch_row(words + slots[row + row_lookahead] * row_words, row_words);
        for (int k = 0; k < run; ++k) places[j + k] = place + k * planes;
        for (int k = 0; k < run && !in_place; ++k) copies[j + k] = values(row, column + k);
        j += run;
        column += run;
        if (column == values.columns) column = 0, ++row;
      }
      Pair digits[block];
      splitter.split_block(in_place ? terms : copies, digits);
      for (int j = 0; j < count; ++j) digits[j].add_to(places[j]);
    }
    return splitter.all_fitted();
  }

  /// a + b, rounded to odd, which keeps in its last bit whether anything was lost.
  [[gnu::always_inline]] static double add_to_odd(double a, double b) {
    const std::uint64_t error = to_bits(two_sum(a, b)), size = error << 1;
    const std::uint64_t inexact = (size | (0 - size)) >> 63, toward_zero = (error ^ to_bits(a)) >> 63;
    return from_bits<double>((to_bits(a) - (inexact & toward_zero)) | inexact);
  }

  /// After a carry the two words convert to doubles exactly, and Boldo and Melquiond's sum of three numbers rounds them
  /// with the output. A sum far above the window, or one that is not finite, is done again by Digits::round.
  void round_stretch(Word* words, T* out, Size count) const {
    TALLY_STRICT_FP
    constexpr double converter = 0x1.8p52;  // its low bits take an integer below 2^51
    constexpr std::uint64_t sign = Format<double>::sign;
    const int shift = digits_.lowest_bit(0) - digits_.lowest_bit(1);
    const std::uint64_t mask = (std::uint64_t{1} << shift) - 1;
    const double upper_unit = units_[0], lower_unit = units_[1];
    for (; count >= stretch; count -= stretch, out += stretch, words += stretch * planes) {
      double sums[stretch];
      std::uint64_t doubts[stretch], any_doubt = 0;
      for (int j = 0; j < stretch * planes; j += 8) prefetch_stream(words + j);
      for (int j = 0; j < stretch; j += 8) prefetch_stream(out + j);
      for (int j = 0; j < stretch; ++j) {
        const std::uint64_t low = words[planes * j + 1];
        const std::uint64_t high = words[planes * j] + ((low ^ sign) >> shift) - (sign >> shift);
        const double upper = (from_bits<double>(to_bits(converter) + high) - converter) * upper_unit;
        const double lower = (from_bits<double>(to_bits(converter) + (low & mask)) - converter) * lower_unit;
        double sum = upper + lower;
        const double error = lower - (sum - upper), more = two_sum(sum, out[j]), tail = add_to_odd(error, more);
        sums[j] = sizeof(T) == 4 ? add_to_odd(sum, tail) : sum + tail;
        doubts[j] = (high + (std::uint64_t{1} << 51)) >> 52 |
                    to_bits(more - more);  // NOLINT(misc-redundant-expression): NaN shows
        any_doubt |= doubts[j];
      }
      for (int j = 0; j < stretch && any_doubt != 0; ++j) {
        if (doubts[j] != 0) sums[j] = digits_.round(out[j], words + planes * j, 1);
      }
      for (int j = 0; j < stretch; ++j) out[j] = static_cast<T>(sums[j]);
      std::fill_n(words, stretch * planes, Word{0});
    }
    for (Size j = 0; j < count; ++j) out[j] = digits_.round(out[j], words + planes * j, 1);
    std::fill_n(words, count * planes, Word{0});
  }
};

}  // namespace tally::detail
