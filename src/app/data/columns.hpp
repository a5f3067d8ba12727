// Making a Column from a function.
#pragma once

#include <algorithm>
#include <functional>

#include "app/data/inputs.hpp"

namespace tally::app {

/// A buffer of this many elements stays in the first-level cache.
inline constexpr Size buffer_length = 1024;

template <class T>
using SliceWriter = std::function<void(Size first, std::span<T> out)>;

/// A column of T. Asked for another type, it converts.
template <class T>
ColumnPtr column_of_slices(Size size, SliceWriter<T> write);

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
