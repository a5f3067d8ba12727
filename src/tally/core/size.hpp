// Index arithmetic.
#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

namespace tally::detail {

using Size = std::int64_t;

KOKKOS_INLINE_FUNCTION constexpr Size divide_up(Size a, Size b) { return (a + b - 1) / b; }
KOKKOS_INLINE_FUNCTION constexpr Size round_up(Size a, Size b) { return divide_up(a, b) * b; }

struct Interval {
  Size begin, end;
  [[nodiscard]] KOKKOS_FUNCTION constexpr Size size() const { return end - begin; }
};

/// The part-th of `parts` contiguous shares of [0, n). Each begins at a multiple of `grain`, or is empty.
KOKKOS_INLINE_FUNCTION constexpr Interval share(Size n, Size part, Size parts, Size grain = 1) {
  const Size grains = divide_up(n, grain), each = grains / parts, extra = grains % parts;
  const Size begin = (part * each + (part < extra ? part : extra)) * grain;
  const Size end = begin + (each + (part < extra ? 1 : 0)) * grain;
  return {begin < n ? begin : n, end < n ? end : n};
}

}  // namespace tally::detail
