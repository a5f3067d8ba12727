// Copies column-major values to row-major memory, a slab of columns at a time. Gathering their rows directly would
// fetch a whole sector or cache line for each element, which costs several times as much as this copy.
#pragma once

#include <algorithm>

#include "tally/backend/vector_ops.hpp"
#include "tally/core/any_array.hpp"
#include "tally/core/for_each.hpp"

namespace tally::detail {

template <class T>
struct CopyRowMajor {
  static constexpr int pack = backend::wide_bytes / sizeof(T);
  /// Two neighbouring threads share a row, so that each pair of their stores fills a sector.
  static constexpr int threads_per_row = 2;
  AnyArray<const T> from;
  Array<T> to;  ///< its rows are padded to whole packs

  KOKKOS_FUNCTION void operator()(Size item) const {
    const Size row = item / threads_per_row;
    from.visit([&](const auto& array) {
      TALLY_UNROLL_8
      for (int first = static_cast<int>(item % threads_per_row) * pack; first < to.columns;
           first += threads_per_row * pack) {
        T values[pack];
        TALLY_UNROLL
        for (int j = 0; j < pack; ++j) values[j] = first + j < to.columns ? static_cast<T>(array(row, first + j)) : T{};
        backend::store_vector(&to(row, first), values);
      }
    });
  }
};

template <class T>
class RowMajorSlabs {
 public:
  RowMajorSlabs() = default;

  /// It takes no memory where the copy would not pay, or would not fit.
  RowMajorSlabs(const AnyArray<const T>& values, std::size_t available) {
    if (values.size() == 0 || !pays(values)) return;
    const Size wanted = std::max(best_row_bytes, least_slab_bytes / values.rows);
    const Size row_bytes = std::min<Size>(wanted, available / values.rows) / sector_bytes * sector_bytes;
    if (row_bytes == 0) return;
    const Size slabs = divide_up(values.columns, row_bytes / sizeof(T));
    columns_ = static_cast<int>(round_up(divide_up(values.columns, slabs), CopyRowMajor<T>::pack));
    bytes_ = values.rows * columns_ * sizeof(T);
  }

  static bool pays(const AnyArray<const T>& values) {
    return values.column_stride > values.row_stride && values.row_stride > 0 && values.columns >= least_columns;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Calls use(values, columns) for each slab, or once for all the columns where no copy is made.
  template <class Exec, class Use>
  void for_each(const Exec& exec, const AnyArray<const T>& values, std::byte* memory, const Use& use) const {
    const int step = bytes_ > 0 ? columns_ : values.columns;
    for (Size first = 0; first < values.columns; first += step) {
      const Interval columns{first, std::min<Size>(first + step, values.columns)};
      AnyArray<const T> slab = slab_of(values, columns);
      if (bytes_ > 0) {
        const Array<T> copy{reinterpret_cast<T*>(memory), slab.rows, columns_, slab.columns};
        for_each_index("tally::segment::row_major", exec, slab.rows * CopyRowMajor<T>::threads_per_row,
                       CopyRowMajor<T>{slab, copy});
        slab = copy;
      }
      use(slab, columns);
    }
  }

 private:
  static constexpr int least_columns = 8;
  static constexpr Size sector_bytes = 32;
  /// Rows this long are gathered at full speed, and a slab this large hides its launches.
  static constexpr Size best_row_bytes = 256, least_slab_bytes = Size{64} << 20;

  int columns_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tally::detail
