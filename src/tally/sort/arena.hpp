// One buffer of extra memory, taken before the first key moves and divided anew by each step of a sort.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>

#include "tally/core/context.hpp"

namespace tally::detail::sorting {

/// Passed by value, like a stack. One without memory only measures.
struct Arena {
  static constexpr Size alignment = 256;  // a whole number of cache lines on every backend

  std::byte* memory = nullptr;
  Size capacity = 0;
  Size used = 0;

  template <class Exec>
  static Arena from(Context<Exec>& context, Size bytes) {
    return {context.template take<std::byte>(bytes), bytes};
  }

  [[nodiscard]] Size available() const { return capacity - used; }

  template <class T>
  T* take(Size count) {
    std::byte* place = memory ? memory + used : nullptr;
    used += round_up(count * static_cast<Size>(sizeof(T)), alignment);
    return reinterpret_cast<T*>(place);
  }
};

/// What the context still allows, as a size.
template <class Exec>
Size allowance(const Context<Exec>& context) {
  return static_cast<Size>(std::min(context.available(), std::size_t{1} << 62));
}

}  // namespace tally::detail::sorting
