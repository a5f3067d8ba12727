#include "app/common/numbers.hpp"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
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
    if (c == 'D' || c == 'd') c = 'e';
  }
  return plain;
}

}  // namespace

template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (const auto value = parse_plain<T>(text)) return value;
  if constexpr (std::is_floating_point_v<T>) {
    return parse_plain<T>(respelt(text));
  } else {
    if (const auto value = text.starts_with('+') ? parse_plain<T>(respelt(text)) : std::nullopt) return value;
    // From 2^53 on, a double may not be the integer that was written.
    const auto real = parse_number<double>(text);
    if (!real || !(std::abs(*real) < 0x1p53) || (std::is_unsigned_v<T> && *real < 0)) return std::nullopt;
    const auto whole = static_cast<T>(*real);
    return static_cast<double>(whole) == *real ? std::optional(whole) : std::nullopt;
  }
}
template std::optional<double> parse_number(std::string_view);
template std::optional<std::int64_t> parse_number(std::string_view);
template std::optional<std::uint64_t> parse_number(std::string_view);

bool take_real(const char*& at, const char* end, double& value) {
  const auto result = fast_float::from_chars(at, end, value);
  at = result.ptr;
  return result.ec == std::errc{} && std::isfinite(value);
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

std::string_view why_not_a_number(std::string_view text) {
  if (text.empty()) return "is empty";
  if (const auto real = parse_number<double>(text)) {
    return std::trunc(*real) == *real ? "is outside the range of exact integers" : "is not a whole number";
  }
  const std::string_view bare = text.substr(0, text.find_last_not_of(')') + 1);
  if (bare.size() > 1 && (bare.back() == 'j' || bare.back() == 'i') && is_digit(bare[bare.size() - 2])) {
    return "is a complex number; tally reads real ones";
  }
  return "is not a number";
}

}  // namespace tally::app
