#include "app/data/stored.hpp"

#include <cmath>

#include "app/common/limits.hpp"
#include "app/common/text.hpp"
#include "app/data/columns.hpp"

namespace tally::app {
namespace {

bool fits(Span numbers, Size i, Type type) {
  const double real = numbers.real(i);
  if (is_floating(type)) return std::isinf(rounded_to(type, real)) == std::isinf(real);
  if (is_floating(numbers.type) && !(std::trunc(real) == real && std::abs(real) < 0x1p65)) return false;
  const Whole whole = is_floating(numbers.type) ? static_cast<Whole>(real) : numbers.whole(i);
  return whole >= lowest_of(type) && whole <= highest_of(type);
}

/// Whether `type` turns the number into another integer, or into zero.
bool is_altered(Span numbers, Size i, Type type) {
  const double rounded = rounded_to(type, numbers.real(i));
  return is_floating(numbers.type) ? rounded == 0 && numbers.real(i) != 0
                                   : !std::isinf(rounded) && static_cast<Whole>(rounded) != numbers.whole(i);
}

/// Whether the numbers have witnesses, none of which is faulty. Otherwise only a scan can name the first that is.
bool is_vouched_for(const Stored& stored, const std::function<bool(Span)>& faulty) {
  const Buffer number(stored.span().type, 1);
  for (const Size position : stored.witnesses) {
    stored.in_file->fill(position, number.span());
    if (faulty(number.span())) return false;
  }
  return !stored.witnesses.empty();
}

/// Calls visit(first, numbers) for one stretch of the numbers after another.
void for_each_stretch(const Stored& stored, const std::function<void(Size, Span)>& visit) {
  if (!stored.in_file) return visit(0, stored.span());
  const Buffer buffer(stored.span().type, buffer_length);
  for (Size first = 0; first < stored.in_file->size(); first += buffer_length) {
    const Span numbers = buffer.first(std::min(buffer_length, stored.in_file->size() - first));
    stored.in_file->fill(first, numbers);
    visit(first, numbers);
  }
}

}  // namespace

Span Stored::span() const {
  const auto erase = []<class T>(const std::vector<T>& all) {
    return Span(type_of<T>, const_cast<T*>(all.data()), std::ssize(all));
  };
  return std::visit(erase, numbers);
}

ColumnPtr stored_column(const StoredPtr& stored, Type type) {
  if (stored->complex && !is_complex(type))
    reject({stored->locate(0).file}, "its numbers are complex, and {} is not", name_of(type));
  const Span all = stored->span();
  const Type part = part_of(type);
  const auto check = [&](Size first, Span numbers) {
    for (Size i = 0; i < numbers.size; ++i) {
      if (fits(numbers, i, part)) continue;
      const bool fraction = !is_floating(type) && std::trunc(numbers.real(i)) != numbers.real(i);
      const Size position = (first + i) / stored->parts();
      reject(stored->locate(position), "{}, at position {}, {} {}", numbers.text(i), position,
             fraction ? "is not a whole number, so not an" : "is outside the range of", name_of(type));
    }
  };
  if (!holds(part, all.type) && !is_vouched_for(*stored, [&](Span one) { return !fits(one, 0, part); }))
    for_each_stretch(*stored, check);
  const auto copy = [stored, all](Size first, Span out) { convert(all.subspan(first, out.size), out); };
  const ColumnPtr column = stored->in_file ? converted(stored->in_file, part) : column_of_type(part, all.size, copy);
  return is_complex(type) && !stored->complex ? as_values(column, type) : column;
}

std::string first_altered(const Stored& stored, Type type) {
  std::string altered = stored.altered;
  if (!is_floating(type) || holds(part_of(type), stored.span().type)) return altered;
  if (is_vouched_for(stored,
                     [&](Span one) { return is_altered(one, 0, part_of(type)) || !fits(one, 0, part_of(type)); }))
    return altered;
  for_each_stretch(stored, [&](Size first, Span numbers) {
    for (Size i = 0; i < numbers.size && altered.empty(); ++i) {
      if (is_altered(numbers, i, part_of(type)))
        altered = fmt::format("{}: {}", stored.locate((first + i) / stored.parts()).text(), numbers.text(i));
    }
  });
  return altered;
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
