// Making a Column from a function.
#pragma once

#include <algorithm>
#include <functional>

#include "app/data/inputs.hpp"

namespace tally::app {

/// A buffer of this many elements stays in the first-level cache.
inline constexpr Size buffer_length = 1024;

using SliceWriter = std::function<void(Size first, Span out)>;

/// A column of a real type. Asked for another, it converts.
ColumnPtr column_of_type(Type type, Size size, SliceWriter write);
/// The column's numbers, rounded or wrapped to the type or to its parts.
ColumnPtr converted(const ColumnPtr& column, Type type);
/// The same, with an imaginary part of 0 after each where the type is complex.
ColumnPtr as_values(const ColumnPtr& reals, Type type);

template <class T, class Write>
ColumnPtr column_of_slices(Size size, Write write) {
  return column_of_type(type_of<T>, size, [write](Size first, Span out) { write(first, out.as<T>()); });
}

template <class T, class Element>
ColumnPtr column_of(Size size, Element element) {
  return column_of_slices<T>(size, [element](Size first, std::span<T> out) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `out` cannot alias a copy, so it stays in registers
    const Element local = element;
    for (T& value : out) value = static_cast<T>(local(first++));
  });
}

/// Calls visit(first, values) on one buffer of the column after another.
template <class T, class Visit>
void scan_column(const Column& column, Size first, Size count, const Visit& visit) {
  std::array<T, buffer_length> buffer;
  for (const Size end = first + count; first < end; first += buffer_length) {
    const std::span<T> values(buffer.data(), std::min(buffer_length, end - first));
    column.fill(first, values);
    visit(first, values);
  }
}

}  // namespace tally::app
