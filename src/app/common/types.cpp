#include "app/common/types.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace tally::app {
namespace {

/// IEEE 754's half has 11 digits, and bfloat16 has 8.
template <int Digits>
class Float16 {
 public:
  Float16() = default;
  explicit Float16(double value) {
    const double size = std::abs(value);
    const int exponent = std::clamp(static_cast<int>(std::bit_cast<Size>(size) >> 52) - 1023, 1 - bias, bias + 1);
    const double steps = (size * two_to(fraction - exponent) + 0x1p52) - 0x1p52;  // the addition rounds
    const double pattern = std::min<double>(((exponent + bias - 1) << fraction) + steps, infinity);
    bits_ =
        (std::signbit(value) << 15) | (std::isnan(value) ? infinity | 1 << (fraction - 1) : static_cast<int>(pattern));
  }
  explicit operator double() const {
    const int pattern = bits_ & 0x7fff, exponent = std::max(pattern >> fraction, 1);
    const double size = pattern < infinity
                            ? (pattern - ((exponent - 1) << fraction)) * two_to(exponent - bias - fraction)
                        : pattern == infinity ? HUGE_VAL
                                              : NAN;
    return bits_ >> 15 ? -size : size;
  }

 private:
  static constexpr int fraction = Digits - 1, bias = (1 << (15 - Digits)) - 1, infinity = (2 * bias + 1) << fraction;
  static double two_to(Size exponent) { return std::bit_cast<double>((exponent + 1023) << 52); }

  std::uint16_t bits_;
};

template <class Visitor>
auto with_real_type(Type type, const Visitor& visitor) {
  switch (type) {
    case Type::f16:
      return visitor(Float16<11>{});
    case Type::bf16:
      return visitor(Float16<8>{});
    case Type::i8:
      return visitor(std::int8_t{});
    case Type::i16:
      return visitor(std::int16_t{});
    case Type::u8:
      return visitor(std::uint8_t{});
    case Type::u16:
      return visitor(std::uint16_t{});
    default:
      return with_type(type, visitor);
  }
}

template <class From, class To>
void cast_all(std::span<From> from, std::span<To> to) {
  using Between = std::conditional_t<std::is_class_v<From> || std::is_class_v<To>, double, From>;
  std::transform(from.begin(), from.end(), to.begin(), [](From x) { return static_cast<To>(static_cast<Between>(x)); });
}

/// By way of a type that holds every number of `from`, so that not every pair of types needs a loop of its own.
template <class Wide>
void convert_through(Span from, Span to) {
  std::array<Wide, 512> buffer;
  for (Size first = 0; first < from.size; first += std::ssize(buffer)) {
    const Size count = std::min(from.size - first, std::ssize(buffer));
    const Span source = from.subspan(first, count), target = to.subspan(first, count);
    const std::span<Wide> wide = from.type == type_of<Wide> ? source.as<Wide>() : std::span<Wide>(buffer).first(count);
    if (from.type != type_of<Wide>) with_real_type(from.type, [&]<class T>(T) { cast_all(source.as<T>(), wide); });
    with_real_type(to.type, [&]<class T>(T) { cast_all(wide, target.as<T>()); });
  }
}

}  // namespace

int digits_of(Type type) {
  if (!is_floating(type)) return static_cast<int>(8 * bytes_of(type)) - (is_unsigned(type) ? 0 : 1);
  return type == Type::bf16 ? 8 : type == Type::f16 ? 11 : part_of(type) == Type::f32 ? 24 : 53;
}

bool holds(Type wide, Type narrow) {
  if (wide == narrow) return true;
  if (is_complex(narrow) && !is_complex(wide)) return false;
  if (is_floating(narrow)) return is_floating(wide) && !is_half(wide) && digits_of(wide) >= digits_of(narrow);
  return digits_of(wide) >= digits_of(narrow) && (is_unsigned(narrow) || !is_unsigned(wide));
}

double epsilon_of(Type type) { return 2 / static_cast<double>(Size{1} << digits_of(type)); }
double smallest_normal(Type type) { return type == Type::f16 ? 0x1p-14 : type == Type::f64 ? 0x1p-1022 : 0x1p-126; }

double rounded_to(Type type, double value) {
  if (type == Type::f16) return static_cast<double>(Float16<11>(value));
  if (type == Type::bf16) return static_cast<double>(Float16<8>(value));
  return type == Type::f32 ? static_cast<float>(value) : value;
}

Whole highest_of(Type type) { return (Whole{1} << digits_of(type)) - 1; }
Whole lowest_of(Type type) { return is_unsigned(type) ? 0 : -highest_of(type) - 1; }
Whole wrapped_to(Type type, Whole value) {
  return ((value - lowest_of(type)) & ((Whole{1} << 8 * bytes_of(type)) - 1)) + lowest_of(type);
}

double Span::other_real(Size i) const {
  return with_real_type(type, [&]<class T>(T) { return static_cast<double>(as<T>()[i]); });
}

Whole Span::whole(Size i) const {
  if (type == Type::u64) return as<std::uint64_t>()[i];
  return type == Type::i64 ? as<Size>()[i] : static_cast<Size>(other_real(i));
}

std::string Span::text(Size i) const {
  if (is_complex(type)) {
    const std::string imaginary = parts().text(2 * i + 1);
    return parts().text(2 * i) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
  }
  std::array<char, 32> digits;
  const auto spell = [&](auto x) {
    return std::string(digits.data(), std::to_chars(digits.data(), &digits.back(), x).ptr);
  };
  if (is_floating(type)) return type == Type::f64 ? spell(real(i)) : spell(static_cast<float>(real(i)));
  return is_unsigned(type) ? spell(static_cast<std::uint64_t>(whole(i))) : spell(static_cast<Size>(whole(i)));
}

void convert(Span from, Span to) {
  if (from.type == to.type) {
    std::copy_n(from.data, from.bytes().size(), to.data);
  } else if (is_floating(from.type)) {
    convert_through<double>(from, to);
  } else {
    from.type == Type::u64 ? convert_through<std::uint64_t>(from, to) : convert_through<Size>(from, to);
  }
}

}  // namespace tally::app
