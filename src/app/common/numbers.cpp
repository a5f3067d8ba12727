#include "app/common/numbers.hpp"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "app/common/text.hpp"

namespace tally::app {
namespace {

template <class T>
std::optional<T> parse_plain(std::string_view text) {
  T value{};
  const char* const start = text.data();
  const char* const end = start + text.size();
  if constexpr (std::is_floating_point_v<T>) {
    const auto result = fast_float::from_chars(start, end, value);
    if (result.ptr != end || result.ec == std::errc::invalid_argument) return std::nullopt;
    if (std::isinf(value) && is_digit(text.back())) return std::nullopt;  // an overflow, not a written "inf"
  } else {
    const auto result = std::from_chars(start, end, value);
    if (result.ptr != end || result.ec != std::errc{}) return std::nullopt;
  }
  return value;
}

std::string respelt(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string plain(text);
  constexpr std::string_view minus_sign = "\u2212";
  if (text.starts_with(minus_sign)) plain.replace(0, minus_sign.size(), 1, '-');
  for (char& c : plain) {
    if (c == 'D' || c == 'd' || c == 'E') c = 'e';
  }
  // Fortran drops the letter to make room for an exponent of three digits.
  const std::size_t sign = plain.find_last_of("+-"), point = plain.find('.');
  if (sign != std::string::npos && sign + 4 == plain.size() && point < sign && is_digit(plain[sign - 1]))
    plain.insert(sign, 1, 'e');
  return plain;
}

/// The plain digits of a whole number that is spelt like a real one, such as "1.50e2". No double comes between, since
/// it would take 1.00000000000000000001 for 1.
std::optional<std::string> whole_digits(std::string_view real) {
  const std::size_t letter = std::min(real.find('e'), real.size());
  std::string_view power = real.substr(std::min(letter + 1, real.size()));
  if (power.starts_with('+')) power.remove_prefix(1);
  const auto exponent = power.empty() ? 0 : parse_plain<int>(power);
  std::string digits(real.substr(0, letter));
  Size shift = exponent.value_or(0);
  if (const std::size_t point = digits.find('.'); point != std::string::npos)
    shift -= std::ssize(digits.erase(point, 1)) - static_cast<Size>(point);
  if (digits.find_first_not_of("-0") == std::string::npos) return "0";
  for (; digits.back() == '0'; digits.pop_back()) ++shift;
  if (!exponent || shift < 0 || !is_digit(digits.back())) return std::nullopt;
  return digits.append(std::min<Size>(shift, 20), '0');  // more would overflow all the same
}

}  // namespace

template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (const auto value = parse_plain<T>(text)) return value;
  if constexpr (std::is_floating_point_v<T>) {
    return parse_plain<T>(respelt(text));
  } else {
    const std::string plain = respelt(text);
    const auto digits = parse_plain<double>(plain) ? whole_digits(plain) : std::nullopt;
    return digits ? parse_plain<T>(*digits) : std::nullopt;
  }
}
template std::optional<float> parse_number(std::string_view);
template std::optional<double> parse_number(std::string_view);
template std::optional<std::int64_t> parse_number(std::string_view);
template std::optional<std::uint64_t> parse_number(std::string_view);

template <class Float>
bool is_altered(std::string_view text, Float value) {
  if (value == 0) return text.find_first_of("123456789") < text.find_first_not_of("+-.,0123456789");
  if (!(std::abs(value) >= static_cast<Float>(Size{1} << std::numeric_limits<Float>::digits))) return false;
  const auto written = parse_plain<std::uint64_t>(text.substr(text.starts_with('-') || text.starts_with('+')));
  return written && (std::abs(value) >= 0x1p64 || static_cast<std::uint64_t>(std::abs(value)) != *written);
}
template bool is_altered(std::string_view, float);
template bool is_altered(std::string_view, double);

template <class Float>
bool take_real(const char*& at, const char* end, Float& value) {
  const char* const start = std::exchange(at, fast_float::from_chars(at, end, value).ptr);
  return at != start && std::isfinite(value) && !is_altered({start, at}, value);
}
template bool take_real(const char*&, const char*, float&);
template bool take_real(const char*&, const char*, double&);

std::size_t fortran_complex_length(std::string_view text) {
  constexpr std::size_t longest = 100;
  if (!text.starts_with('(')) return 0;
  text = text.substr(0, longest);
  const std::size_t close = text.find_first_not_of("+-., 0123456789EeDd", 1);
  if (close == std::string_view::npos || text[close] != ')') return 0;
  const Names parts = split(text.substr(0, close), ',');
  const auto has_point = [](std::string_view part) { return part.find('.') != std::string_view::npos; };
  return parts.size() == 2 && has_point(parts[0]) && has_point(parts[1]) ? close + 1 : 0;
}

std::array<std::string_view, 2> complex_parts(std::string_view text) {
  std::string_view bare = text.starts_with('(') && text.ends_with(')') ? text.substr(1, text.size() - 2) : text;
  if (!text.empty() && fortran_complex_length(text) == text.size())
    return {trimmed(bare.substr(0, bare.find(','))), trimmed(bare.substr(bare.find(',') + 1))};
  if (!bare.ends_with('j') && !bare.ends_with('i')) return {text, "0"};
  bare.remove_suffix(1);
  for (std::size_t sign = 1; sign < bare.size(); ++sign) {
    if ((bare[sign] == '+' || bare[sign] == '-') && bare[sign - 1] != 'e' && bare[sign - 1] != 'E')
      return {bare.substr(0, sign), bare.substr(sign)};
  }
  return {"0", bare};
}

std::optional<Size> parse_count(std::string_view text) {
  const std::string digits = replace_all(std::string(text), "_", "");
  const Names parts = split(digits, '^');
  const auto base = parse_number<Size>(trimmed(parts[0]));
  if (parts.size() == 1 || !base) return base;
  const auto exponent = parse_number<Size>(trimmed(parts[1]));
  if (parts.size() > 2 || *base < 0 || !exponent || *exponent < 0 || *exponent > 63) return std::nullopt;
  Size power = 1;
  for (Size i = 0; i < *exponent; ++i) {
    if (__builtin_mul_overflow(power, *base, &power)) return std::nullopt;
  }
  return power;
}

std::optional<Size> parse_bytes(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 9> units{{{"kib", 0x1p10},
                                                                      {"mib", 0x1p20},
                                                                      {"gib", 0x1p30},
                                                                      {"tib", 0x1p40},
                                                                      {"kb", 1e3},
                                                                      {"mb", 1e6},
                                                                      {"gb", 1e9},
                                                                      {"tb", 1e12},
                                                                      {"b", 1}}};
  const std::string lower = lowercase(text);
  for (const auto& [unit, bytes] : units) {
    if (!lower.ends_with(unit)) continue;
    const auto amount = parse_number<double>(trimmed(text.substr(0, text.size() - unit.size())));
    if (!amount || !(*amount >= 0 && *amount * bytes < 0x1p62)) return std::nullopt;
    return static_cast<Size>(*amount * bytes);
  }
  const auto count = parse_count(text);
  return count && *count >= 0 ? count : std::nullopt;
}

std::string why_not_a_number(std::string_view text, Type type) {
  if (text.empty()) return "is empty";
  const std::string plain = respelt(text);
  const char* const end = plain.data() + plain.size();
  if (double real = 0; !plain.empty() && fast_float::from_chars(plain.data(), end, real).ptr == end) {
    const bool fraction = !is_floating(type) && !whole_digits(plain);
    return fraction ? "is not a whole number" : "is outside the range of " + std::string(name_of(type));
  }
  const auto [real, imaginary] = complex_parts(text);
  if (parse_number<double>(real) && parse_number<double>(imaginary))
    return "is a complex number; as a value, it needs 'type: c128'";
  return "is not a number";
}

}  // namespace tally::app
