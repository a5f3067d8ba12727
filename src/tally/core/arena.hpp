// A bump allocator over one block of memory. It divides a caller's buffer, and any block that a strategy takes.
#pragma once

#include <cstddef>

#include "tally/core/size.hpp"

namespace tally::detail {

/// Passed by value, like a stack. One without memory only measures.
struct Arena {
  static constexpr Size alignment = 256;  // a whole number of cache lines on every backend

  std::byte* memory = nullptr;
  Size capacity = 0;
  Size used = 0;

  /// The bytes that take<T>(count) uses up.
  template <class T>
  static constexpr Size bytes_for(Size count) {
    return round_up(count * static_cast<Size>(sizeof(T)), alignment);
  }

  [[nodiscard]] Size available() const { return capacity - used; }

  template <class T>
  T* take(Size count) {
    std::byte* place = memory ? memory + used : nullptr;
    used += bytes_for<T>(count);
    return reinterpret_cast<T*>(place);
  }
};

}  // namespace tally::detail
