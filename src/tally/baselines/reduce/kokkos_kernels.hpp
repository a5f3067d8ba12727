// kokkos_kernels: KokkosBlas::sum, a baseline. Sums only. Needs Kokkos Kernels, so reduce.hpp leaves it out.
#pragma once

#include <KokkosBlas1_sum.hpp>

#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"

namespace tally {

struct KernelsSum {
  static constexpr std::string_view name = "kokkos_kernels";
};

namespace detail {

template <ReductionOp Op, class Exec, class T>
void run_reduce(KernelsSum, Context<Exec> context, Array<const T> values, T* result) {
  if constexpr (is_sum<Op>) {
    require_all_threads(context);
    if (context.measuring()) return;
    using Device = typename Exec::device_type;
    using Word = Wrapping<T>;
    const Kokkos::View<Word, Kokkos::LayoutLeft, Device> total(reinterpret_cast<Word*>(result));
    const auto* data = reinterpret_cast<const Word*>(values.data);
    if (values.row_stride == 1) {
      KokkosBlas::sum(context.exec, total, Kokkos::View<const Word*, Kokkos::LayoutLeft, Device>(data, values.rows));
    } else {
      const Kokkos::LayoutStride layout(values.rows, values.row_stride);
      KokkosBlas::sum(context.exec, total, Kokkos::View<const Word*, Kokkos::LayoutStride, Device>(data, layout));
    }
  } else {
    fail<Unsupported>("kokkos_kernels only sums");
  }
}

}  // namespace detail
}  // namespace tally
