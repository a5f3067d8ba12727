// Element-wise kernels over an Array.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "tally/backend/vector_ops.hpp"
#include "tally/core/array.hpp"
#include "tally/core/for_each.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

template <class Exec, class T>
[[gnu::noinline]] void fill(const char* label, const Exec& exec, T* data, Size count, T value) {
  constexpr Size each = on_host<Exec> ? 4096 : 4;  // a stretch for SIMD on a host; fewer threads on a GPU
  const Size steps = divide_up(count, each);
  for_each_index(
      label, exec, steps, KOKKOS_LAMBDA(Size step) {
        const Size first = on_host<Exec> ? step * each : step, stride = on_host<Exec> ? 1 : steps;
        const Size end = Kokkos::min(count, first + each * stride);
        for (Size i = first; i < end; i += stride) data[i] = value;
      });
}

template <class Exec, class T>
[[gnu::noinline]] void fill(const char* label, const Exec& exec, Array<T> array, T value) {
  if constexpr (!on_host<Exec>) {
    using Pack = backend::Vector<T, backend::wide_bytes / sizeof(T)>;
    if (array.is_contiguous() && backend::is_wide_aligned(array.data) && array.bytes() % sizeof(Pack) == 0) {
      Pack pack;
      std::ranges::fill(pack.item, value);
      return fill(label, exec, reinterpret_cast<Pack*>(array.data), array.bytes() / sizeof(Pack), pack);
    }
  }
  if (array.is_contiguous()) return fill(label, exec, array.data, array.size(), value);
  for_each_index(
      label, exec, array.rows, KOKKOS_LAMBDA(Size row) {
        for (int c = 0; c < array.columns; ++c) array(row, c) = value;
      });
}

/// Folds a packed array of partial results into `out`.
template <class Op, class Exec, class T>
[[gnu::noinline]] void deliver_all(const char* label, const Exec& exec, Array<T> out, const T* partials) {
  for_each_index(
      label, exec, out.rows, KOKKOS_LAMBDA(Size row) {
        for (int c = 0; c < out.columns; ++c) deliver<Op>(out(row, c), partials[row * out.columns + c]);
      });
}

}  // namespace tally::detail
