#include "app/data/stored.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "app/common/limits.hpp"
#include "app/common/text.hpp"
#include "app/data/columns.hpp"

namespace tally::app {
namespace {

template <class To, class From>
bool fits(From value) {
  if constexpr (std::is_same_v<To, float> && std::is_same_v<From, double>) {
    return std::isinf(static_cast<float>(value)) == std::isinf(value);
  } else if constexpr (std::is_floating_point_v<To>) {
    return true;
  } else if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(value);
  } else {
    constexpr auto beyond = static_cast<From>(To{1} << (std::numeric_limits<To>::digits - 1)) * 2;
    return value >= static_cast<From>(std::numeric_limits<To>::min()) && value < beyond && std::trunc(value) == value;
  }
}

template <class To, class From>
Size first_misfit(const std::vector<From>& numbers) {
  Size position = 0;
  while (position < std::ssize(numbers) && fits<To>(numbers[position])) ++position;
  return position;
}

}  // namespace

Size Stored::size() const {
  return std::visit([](const auto& all) { return std::ssize(all); }, numbers);
}

ColumnPtr stored_column(const StoredPtr& stored, Type type) {
  return std::visit(
      [&]<class From>(const std::vector<From>& numbers) {
        const Size misfit = with_type(type, [&]<class To>(To) { return first_misfit<To>(numbers); });
        if (misfit < std::ssize(numbers)) {
          const bool fraction =
              !is_floating(type) && std::trunc(numbers[misfit]) != static_cast<double>(numbers[misfit]);
          reject(stored->locate(misfit), "{}, at position {}, {} {}", numbers[misfit], misfit,
                 fraction ? "is not a whole number, so not an" : "is outside the range of", name_of(type));
        }
        // Readers ask for the problem's type, and the column converts.
        return column_of_slices<From>(std::ssize(numbers),
                                      [stored, all = numbers.data()](Size first, std::span<From> out) {
                                        std::copy_n(all + first, out.size(), out.begin());
                                      });
      },
      stored->numbers);
}

std::string first_altered(const Stored& stored, Type type) {
  if (!stored.altered.empty() || !is_floating(type)) return stored.altered;
  const auto find = [&]<class To, class From>(To, const std::vector<From>& numbers) -> std::string {
    for (Size i = 0; !std::is_same_v<To, From> && i < std::ssize(numbers); ++i) {
      const auto rounded = static_cast<To>(numbers[i]);
      const bool kept = std::is_integral_v<From> ? fits<From>(rounded) && static_cast<From>(rounded) == numbers[i]
                                                 : rounded != 0 || numbers[i] == 0;
      if (!kept) return fmt::format("{}: {}", stored.locate(i).text(), numbers[i]);
    }
    return "";
  };
  return std::visit([&](const auto& all) { return type == Type::f32 ? find(float{}, all) : find(double{}, all); },
                    stored.numbers);
}

void require_memory(const std::string& file, Size needed, Size memory) {
  if (needed <= memory) return;
  throw TooLarge(
      fmt::format("{}: reading it needs {} of memory, and {} is free", file, byte_text(needed), byte_text(memory)));
}

std::optional<Size> element_count(const std::vector<Size>& shape) {
  Size product = 1;
  bool empty = false;
  for (const Size extent : shape) {
    empty |= extent == 0;
    if (__builtin_mul_overflow(product, std::max<Size>(extent, 1), &product) || product > limits::count)
      return std::nullopt;
  }
  return empty ? 0 : product;
}

}  // namespace tally::app
