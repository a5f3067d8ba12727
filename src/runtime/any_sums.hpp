// The summing families with their types as run-time values, so that a caller is compiled once for all of them.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "runtime/sums.hpp"

namespace tally::runtime {

/// An Array of any Type. A complex number is one element.
struct AnyArray {
  Type type = Type::f64;
  detail::Array<std::byte> array;  ///< with its extents and strides in elements of `type`

  template <class T>
  [[nodiscard]] detail::Array<T> as() const {
    return {reinterpret_cast<T*>(array.data), array.rows, array.row_stride, array.columns, array.column_stride};
  }

  /// With strides that count the parts of complex numbers. Each element is then the real part.
  template <class T>
  [[nodiscard]] detail::Array<T> parts() const {
    const int count = is_complex(type) ? 2 : 1;
    return {reinterpret_cast<T*>(array.data), array.rows, array.row_stride * count, array.columns,
            array.column_stride * count};
  }
};

/// As Operands. `count` comes with values that are ones, which the call does not read. The output of `argmin` and
/// `argmax` is the position, which starts at -1; `extremes` then starts at the identity and takes the value.
struct AnyOperands {
  Exec exec;
  Operation op = Operation::sum;
  AnyArray values, out, extremes;
  Probe probe;

  IndexArray indices;  ///< with as many columns as the values, where each element has an index of its own
  std::optional<IndexArray> sources;
  AnyArray weights;  ///< of the values' type, or of its parts
  int updates_per_element = 1;
  AnyArray positions, charges;  ///< of a Deposit, where `side` is set
  std::optional<Size> side;

  GridPart grid;
  std::optional<Function> function;
};

Report gather_rows(const AnyOperands& operands, const Options& options);

/// The call refers to the operands, whose pointers and probe may change between calls. Either step throws Unsupported
/// for a strategy that is not compiled for these types and this operation.
Call prepare_call(Kind kind, std::string_view strategy, const AnyOperands& operands, const Options& options);

}  // namespace tally::runtime
