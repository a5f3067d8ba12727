// The updates of a scatter of rows: an index for each, and rows that may be gathered and scaled.
#pragma once

#include "tally/scatter/sources.hpp"
#include "tally/segment/rows.hpp"

namespace tally::detail {

/// The row kernels read its members. To all other strategies it is a source like any other.
template <class T>
struct RowSource {
  using Value = T;
  AnyIndices indices;
  Rows<T> rows;

  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return indices.count; }
  [[nodiscard]] bool countable() const { return is_countable(std::max(size(), rows.values.rows), indices.bins); }
  void require_countable(std::string_view strategy) const {
    detail::require_countable(strategy, std::max(size(), rows.values.rows), indices.bins);
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Size i, Sink& sink) const {
    const Size bin = indices.unchecked(i), row = rows.gathers ? rows.sources(i) : i;
    if (row == rows.values.rows) return;
    for (int c = 0; c < rows.values.columns; ++c) {
      const T value = rows.values(row, c);
      sink(bin, c,
           !rows.weighted ? value
           : sums         ? scaled<Sum>(rows.weights(i), value)
                          : scaled<Min>(rows.weights(i), value));
    }
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Interval items, Sink& sink) const {
    for (Size i = items.begin; i < items.end; ++i) visit(i, sink);
  }

  bool sums = true;  ///< whether the operation is Sum, to which the sign of a zero product means nothing
};

template <class T>
RowSource<T> as_rows(const RowSource<T>& source, const Array<T>&) {
  return source;
}

template <class Index, class T>
RowSource<T> as_rows(const ArraySource<Index, T>& source, const Array<T>& out) {
  return {{source.indices, out.rows}, {source.values}};
}

/// A source with an index for each row, as opposed to a functor.
template <class Source>
concept IndexedSource =
    requires(const Source& source, const Array<typename Source::Value>& out) { as_rows(source, out); };

}  // namespace tally::detail
