// Numbers as people and programs spell them. Each parse_ function takes the whole text or returns nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "app/common/text.hpp"

namespace tally::app {

/// T is float, double, std::int64_t or std::uint64_t. The text is rounded once. Also reads "+1", Fortran's "1.5D+00"
/// and "0.1-100", and "1.0" as an integer.
template <class T>
std::optional<T> parse_number(std::string_view text);

/// Reads 1 to 15 digits, which cannot overflow 64 bits, and moves `at` past them.
template <class Integer>
bool take_digits(const char*& at, const char* end, Integer& value) {
  const char* const start = at;
  if (end - at > 15) end = at + 15;
  for (value = 0; at < end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return at != start;
}

/// Reads a finite number in C's spelling that is not altered, and moves `at` past it.
template <class Float>
bool take_real(const char*& at, const char* end, Float& value);

template <class T>
bool take_number(const char*& at, const char* end, T& value) {
  if constexpr (std::is_integral_v<T>) {
    return take_digits(at, end, value);
  } else {
    return take_real(at, end, value);
  }
}

/// Whether `value` differs from the `text` that it was parsed from by more than a real number's usual rounding: it is
/// another integer than the one written, or zero in place of a small number.
template <class Float>
bool is_altered(std::string_view text, Float value);

/// Of the "(1.0,2.0)" that the text starts with, or 0.
std::size_t fortran_complex_length(std::string_view text);

/// The real and imaginary parts of "1+2j", "(1+2j)", "1+2i", "2j" or "(1.0,2.0)". Any other text is the real part,
/// beside "0".
std::array<std::string_view, 2> complex_parts(std::string_view text);

/// "1000000", "1e6", "1_000_000" or "2^20".
std::optional<Size> parse_count(std::string_view text);

/// "4096", "64MiB" or "1.5 GB".
std::optional<Size> parse_bytes(std::string_view text);

/// Why parse_number refused `text` as a number for `type`, to follow it in a message.
std::string why_not_a_number(std::string_view text, Type type);

}  // namespace tally::app
