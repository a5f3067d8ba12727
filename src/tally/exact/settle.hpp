// An exact sum turns -0 into +0, and any NaN into the canonical one, also in a bin that takes no terms. A large output
// may be spared that, so that the time follows the updates.
#pragma once

#include "tally/core/array.hpp"
#include "tally/core/host.hpp"
#include "tally/exact/certified.hpp"

namespace tally::detail {

inline constexpr std::size_t largest_settled_bytes = std::size_t{4} << 20;

/// For an output of scalars.
template <class T>
bool is_settled(const Array<T>& out, Size updates) {
  constexpr Size bins_per_update = 8;  // reading this many costs half as much as an update
  return out.bytes() <= largest_settled_bytes || out.rows <= bins_per_update * updates;
}

/// Host only: settles some rows of one column, with SIMD where they are contiguous.
template <class T>
void settle_rows(const Array<T>& out, Interval rows) {
  with_stride(out.row_stride, [rows, data = out.data](auto stride) {
    for (Size row = rows.begin; row < rows.end; ++row)
      data[row * stride] = CertifiedTotal<T, 1>::canonical(data[row * stride]);
  });
}

/// Settles the scalars at place(first), place(first + step) and so on, before `end`. A place may be null.
template <class T, class Place>
KOKKOS_FORCEINLINE_FUNCTION void settle_zeros(Size first, Size step, Size end, const Place& place) {
  constexpr int batch = 8;  // loads in flight
  for (; first < end; first += batch * step) {
    T held[batch];
    TALLY_UNROLL
    for (int k = 0; k < batch; ++k) {
      const T* const scalar = first + k * step < end ? place(first + k * step) : nullptr;
      held[k] = scalar ? *scalar : T{0};
    }
    TALLY_UNROLL
    for (int k = 0; k < batch; ++k) {
      const T settled = CertifiedTotal<T, 1>::canonical(held[k]);
      if (to_bits(settled) != to_bits(held[k])) *place(first + k * step) = settled;
    }
  }
}

}  // namespace tally::detail
