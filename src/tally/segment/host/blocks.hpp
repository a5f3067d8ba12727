// Cuts a row into blocks whose length is a constant, so that compilers turn each into SIMD with no loop around it.
#pragma once

#include "tally/backend/vector_ops.hpp"
#include "tally/core/any_array.hpp"

namespace tally::detail {

using backend::cache_line_bytes;

template <class T>
[[gnu::always_inline]] inline void prefetch_row(const AnyArray<T>& array, Size row) {
  const int bytes = array.element_bytes();
  backend::prefetch_row(array.data + row * array.row_stride * bytes,
                        array.column_stride == 1 ? array.columns * bytes : 1);
}

/// Calls body.operator()<N>(column) for blocks that cover the columns: cache lines, then 16 bytes, then single
/// columns. Rows with gaps get single columns only.
template <class T, class Body>
[[gnu::always_inline]] inline void for_blocks(int columns, bool contiguous, const Body& body) {
  constexpr int line = cache_line_bytes / sizeof(T), pack = backend::wide_bytes / sizeof(T);
  int column = 0;
  if (contiguous) {
    for (; column + line <= columns; column += line) body.template operator()<line>(column);
    for (; column + pack <= columns; column += pack) body.template operator()<pack>(column);
  }
  for (; column < columns; ++column) body.template operator()<1>(column);
}

}  // namespace tally::detail
