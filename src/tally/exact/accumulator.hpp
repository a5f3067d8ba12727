// A superaccumulator (Kulisch accumulator): a fixed-point number wide enough for every finite T, in 32-bit digits.
//
// Each digit sits in a 64-bit word, so 2^30 terms can be added before a carry is needed, and two sums
// merge word by word. Integer addition is associative, so no order of adds and merges changes the result.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/core/bits.hpp"

namespace tally {

template <class T>
class Accumulator {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "tally: an exact sum takes float or double");
  using Format = detail::Format<T>;

 public:
  static constexpr int digit_bits = 32;
  /// Every finite T, and 64 more bits for the sum to grow in.
  static constexpr int digits = (Format::highest_bit - Format::lowest_bit + 64) / digit_bits + 2;
  /// Two more words count terms that are +inf and -inf. A NaN counts as both.
  static constexpr int positive_infinities = digits, negative_infinities = digits + 1, word_count = digits + 2;
  /// Adds that a word is sure to hold before a carry.
  static constexpr std::int64_t capacity = std::int64_t{1} << 30;

  std::int64_t words[word_count] = {};

  /// Calls add(word, amount) for the at most three digits of integer * 2^exponent, which must be a
  /// multiple of the least subnormal T. Teams use this to add to words in scratch.
  template <class Add>
  KOKKOS_FORCEINLINE_FUNCTION static void spread(std::int64_t integer, int exponent, const Add& add) {
    if (integer == 0) return;
    int position = exponent - Format::lowest_bit;
    if (position < 0) {
      integer >>= -position;
      position = 0;
    }
    const int word = position / digit_bits, shift = position % digit_bits;
    const std::int64_t upper = integer >> (digit_bits - shift);
    add(word, static_cast<std::int64_t>(static_cast<std::uint64_t>(integer) << shift) & digit_mask);
    add(word + 1, upper & digit_mask);
    add(word + 2, upper >> digit_bits);
  }

  /// The same for a T, or for a double that is a sum of T.
  template <class Float, class Add>
  KOKKOS_FORCEINLINE_FUNCTION static void spread(Float term, const Add& add) {
    using F = detail::Format<Float>;
    const auto bits = detail::to_bits(term);
    const bool negative = (bits & F::sign) != 0;
    auto integer = static_cast<std::int64_t>(bits & F::fraction);
    if (!detail::is_finite(term)) {
      if (integer != 0 || !negative) add(positive_infinities, std::int64_t{1});
      if (integer != 0 || negative) add(negative_infinities, std::int64_t{1});
      return;
    }
    const int biased = static_cast<int>((bits & F::infinity) >> (F::precision - 1));
    if (biased > 0) integer += F::fraction + 1;
    spread(negative ? -integer : integer, F::lowest_bit + (biased > 0 ? biased - 1 : 0), add);
  }

  KOKKOS_FUNCTION Accumulator& operator+=(T term) {
    add_any(term);
    return *this;
  }

  KOKKOS_FUNCTION Accumulator& operator+=(const Accumulator& other) {
    for (int i = 0; i < word_count; ++i) words[i] += other.words[i];
    count_adds(other.adds_ + 1);
    return *this;
  }

  /// Adds what spread() takes: a floating-point term, or an integer and an exponent.
  template <class... Term>
  KOKKOS_FUNCTION void add_any(Term... term) {
    spread(term..., [this](int word, std::int64_t amount) { words[word] += amount; });
    count_adds(1);
  }

  /// Brings every digit but the top one, which holds the sign, into [0, 2^32).
  KOKKOS_FUNCTION void carry() {
    for (int i = 0; i + 1 < digits; ++i) {
      words[i + 1] += words[i] >> digit_bits;
      words[i] &= digit_mask;
    }
    adds_ = 0;
  }

  /// The sum rounded once to nearest even. A zero is +0, and a NaN is the canonical one.
  [[nodiscard]] KOKKOS_FUNCTION T value(detail::Rounding rounding = detail::Rounding::to_nearest) const {
    const bool above = words[positive_infinities] != 0, below = words[negative_infinities] != 0;
    if (above || below) {
      return detail::from_bits<T>(above && below ? Format::nan : Format::infinity | (below ? Format::sign : 0));
    }
    Accumulator size = *this;
    size.carry();
    const bool negative = size.words[digits - 1] < 0;
    if (negative) {
      for (int i = 0; i < digits; ++i) size.words[i] = -size.words[i];
      size.carry();
    }
    return detail::from_bits<T>(size.rounded_bits(rounding) | (negative ? Format::sign : 0));
  }

 private:
  static constexpr std::int64_t digit_mask = (std::int64_t{1} << digit_bits) - 1;
  std::int64_t adds_ = 0;  // since the last carry

  KOKKOS_FUNCTION void count_adds(std::int64_t adds) {
    adds_ += adds;
    if (adds_ >= capacity) carry();
  }

  /// For a sum that is carried and not negative.
  [[nodiscard]] KOKKOS_FUNCTION detail::Bits<T> rounded_bits(detail::Rounding rounding) const {
    int top = digits - 1;
    while (top >= 0 && words[top] == 0) --top;
    if (top < 0) return 0;
    const int length = top * digit_bits + Kokkos::bit_width(static_cast<std::uint64_t>(words[top]));
    if (length - 1 + Format::lowest_bit > Format::highest_bit) return Format::infinity;

    const auto digit = [&](int i) { return static_cast<std::uint64_t>(i <= top ? words[i] : 0); };
    const int dropped = length - Format::precision;
    if (dropped <= 0) return static_cast<detail::Bits<T>>(digit(0) | digit(1) << digit_bits);  // fits as it is

    const int word = (dropped - 1) / digit_bits, shift = (dropped - 1) % digit_bits;
    std::uint64_t kept = (digit(word) | digit(word + 1) << digit_bits) >> shift;  // with the first dropped bit
    if (shift > 0) kept |= digit(word + 2) << (2 * digit_bits - shift);
    bool sticky = (digit(word) & ((std::uint64_t{1} << shift) - 1)) != 0;
    for (int i = 0; i < word; ++i) sticky = sticky || words[i] != 0;
    const bool half = (kept & 1) != 0, odd = (kept & 2) != 0;
    const bool round_up = rounding == detail::Rounding::to_odd ? !odd && (half || sticky) : half && (sticky || odd);
    // The leading bit, and any carry out of the rounding, add to the exponent field.
    const auto exponent = static_cast<std::uint64_t>(dropped) << (Format::precision - 1);
    return static_cast<detail::Bits<T>>(exponent + (kept >> 1) + (round_up ? 1 : 0));
  }
};

}  // namespace tally

/// Lets an Accumulator be the result of a Kokkos::parallel_reduce.
template <class T>
struct Kokkos::reduction_identity<tally::Accumulator<T>> {
  KOKKOS_FORCEINLINE_FUNCTION static tally::Accumulator<T> sum() { return {}; }
};
