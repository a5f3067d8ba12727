#include "app/run/sums/big_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tally::app {

void BigSum::add(double value, int shift) {
  if (value == 0) return;
  constexpr int precision = std::numeric_limits<double>::digits;
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::frexp(value, &exponent) * 0x1p53);
  const int lowest_bit = exponent - precision + shift + bias, place = lowest_bit / digit_bits;
  if (digits_.empty()) first_ = place;
  if (place < first_) {
    digits_.insert(digits_.begin(), first_ - place, 0);
    first_ = place;
  }
  if (place - first_ >= std::ssize(digits_)) digits_.resize(place - first_ + 1);
  digits_[place - first_] += __int128_t{mantissa} * (std::int64_t{1} << lowest_bit % digit_bits);
}

std::vector<BigSum::Piece> BigSum::pieces() const {
  std::vector<Piece> list;
  for (const int sign : {1, -1}) {  // a negative sum ends with a carry of -1, and is then carried again as its negation
    list.clear();
    __int128_t carry = 0;
    for (int i = 0; i < std::ssize(digits_) || carry > 0 || carry < -1; ++i, carry >>= digit_bits) {
      if (i < std::ssize(digits_)) carry += sign * digits_[i];
      const double digit = static_cast<std::uint32_t>(carry);
      if (digit != 0) list.push_back({sign * digit, (first_ + i) * digit_bits - bias});
    }
    if (carry == 0) break;
  }
  return list;
}

BigSum::Rounded BigSum::rounded() const {
  const std::vector<Piece> list = pieces();
  if (list.empty()) return {};
  const auto magnitude = [](const Piece& piece) { return static_cast<std::uint64_t>(std::abs(piece.value)); };

  // The leading 64 bits, whose last is set if any below them is.
  const int exponent = list.back().shift + static_cast<int>(std::bit_width(magnitude(list.back()))) - 64;
  std::uint64_t bits = 0;
  for (const Piece& piece : list) {
    const std::uint64_t digit = magnitude(piece);
    const int below = std::min(exponent - piece.shift, digit_bits);
    bits |= below <= 0 ? digit << -below : digit >> below | (digit >> below << below != digit ? 1 : 0);
  }

  using Limits = std::numeric_limits<double>;
  const int dropped = std::max(64 - Limits::digits, Limits::min_exponent - Limits::digits - exponent);
  const std::uint64_t unit = std::uint64_t{1} << dropped, kept = bits / unit, rest = bits % unit;
  const bool up = rest > unit / 2 || (rest == unit / 2 && kept % 2 == 1);
  const double sign = std::copysign(1, list.back().value);
  return {sign * std::ldexp(static_cast<double>(kept + (up ? 1 : 0)), exponent + dropped),
          {sign * (up ? -static_cast<double>(unit - rest) : static_cast<double>(rest)), exponent}};
}
}  // namespace tally::app
