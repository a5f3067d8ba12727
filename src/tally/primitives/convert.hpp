// Copies rows from one storage type to another, and divides those of a mean by their counts on the way.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>

#include "tally/core/any_array.hpp"
#include "tally/core/host.hpp"
#include "tally/primitives/indices.hpp"

namespace tally::detail {

/// The number of terms in each row: from an array, from the offsets of segments, or the same for all.
struct Divisors {
  Size same = 1;
  const std::int64_t* counts = nullptr;
  AnyIndices offsets = {};

  KOKKOS_FUNCTION Size operator()(Size row) const {
    return counts ? counts[row] : offsets.data ? offsets.unchecked(row + 1) - offsets.unchecked(row) : same;
  }
};

/// A sum divided with one rounding, for an output of this storage. No terms give their sum, which is 0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T mean_of(T sum, Size count, [[maybe_unused]] Storage storage) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr Size exact_in_float = Size{1} << 24;
    if (count <= 1 || is_nan(sum)) return sum;
    if (sizeof(T) == 8 || (storage == Storage::same && count <= exact_in_float)) return sum / static_cast<T>(count);
    const double mean = sum / static_cast<double>(count);
    return storage == Storage::same ? static_cast<T>(mean) : round_to_odd(mean);
  } else {
    return sum;
  }
}

/// log2 of the threads that share a row: enough to fill a sector, and to leave each of them few columns.
inline int log2_row_lanes(int columns, Size column_stride) {
  constexpr unsigned sector_lanes = 8, columns_per_lane = 16;
  const auto width = static_cast<unsigned>(column_stride == 1 ? columns : 1);
  return std::countr_zero(
      std::max(std::min(std::bit_ceil(width), sector_lanes), std::bit_floor(width / columns_per_lane)));
}

template <class T>
struct ConvertRows {
  AnyArray<const T> from;
  AnyArray<T> to;
  Divisors divisors;
  int log2_lanes;

  KOKKOS_FUNCTION void operator()(Size item) const {
    constexpr int batch = 8;
    const int lanes = 1 << log2_lanes;
    const Size row = item >> log2_lanes, count = divisors(row);
    if (count <= 1 && from.data == to.data) return;
    for (int first = static_cast<int>(item & (lanes - 1)); first < to.columns; first += batch * lanes) {
      T values[batch] = {};
      from.visit([&](const auto& array) {
        TALLY_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (first + k * lanes < to.columns) values[k] = static_cast<T>(array(row, first + k * lanes));
        }
      });
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k * lanes < to.columns) to.store(row, first + k * lanes, mean_of(values[k], count, to.storage));
      }
    }
  }

  /// A host thread's rows, a line of elements at a time: along each row, or down the only column.
  void on_host(Interval rows) const {
    constexpr int line = 1024;
    T values[line];
    const bool down = to.columns == 1, divides = divisors.counts || divisors.offsets.data || divisors.same > 1;
    for (Size row = rows.begin; row < rows.end; row += down ? line : 1) {
      const Size count = divisors(row);
      if (!down && count <= 1 && from.data == to.data) continue;
      for (int column = 0; column < to.columns; column += line) {
        const int length = static_cast<int>(std::min<Size>(line, down ? rows.end - row : to.columns - column));
        load_line(from, from.plain().offset(row, column), down ? from.row_stride : from.column_stride, length, values);
        for (int i = 0; divides && i < length; ++i) {
          values[i] = mean_of(values[i], down ? divisors(row + i) : count, to.storage);
        }
        store_line(to, to.plain().offset(row, column), down ? to.row_stride : to.column_stride, length, values);
      }
    }
  }
};

/// `from` and `to` have one shape, and are either one array or apart.
template <class Exec, class T>
[[gnu::noinline]] void convert_rows(const Context<Exec>& context, const std::type_identity_t<AnyArray<const T>>& from,
                                    const AnyArray<T>& to, const Divisors& divisors = {}) {
  if (context.measuring()) return;
  const char* label = "tally::convert";
  const ConvertRows<T> kernel{from, to, divisors,
                              log2_row_lanes(to.columns, std::max(from.column_stride, to.column_stride))};
  if constexpr (on_host<Exec>) {
    const int threads = threads_for(context.exec, to.size());
    run_tasks(label, context.exec, threads, [&](int thread) { kernel.on_host(share(to.rows, thread, threads)); });
  } else {
    Kokkos::parallel_for(label, Range<Exec>(context.exec, 0, to.rows << kernel.log2_lanes), kernel);
  }
}

/// An array as T: itself, or a copy in the workspace for the kernels that read no other type.
template <class Exec, class T>
[[gnu::noinline]] Array<const T> widened(Context<Exec>& context, const AnyArray<const T>& values) {
  if (!values.converts()) return values.plain();
  T* const copy = context.template take<T>(values.size());
  convert_rows(context, values, AnyArray<T>(packed(copy, values.rows, values.columns)));
  return packed<const T>(copy, values.rows, values.columns);
}

}  // namespace tally::detail
