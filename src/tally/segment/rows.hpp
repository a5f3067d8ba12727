// The rows that a scatter or a segmented reduction reads: those of a View, or those picked from it and scaled.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <type_traits>

#include "tally/core/tensor.hpp"
#include "tally/primitives/indices.hpp"

namespace tally {

template <class Values, class Sources, class Weights>
struct Gathered {
  Values values;
  Sources sources;
  Weights weights;
};

/// Stands for the rows weights(e) * values(sources(e), :), which are never stored. The product is rounded to the
/// running type. A row whose source is out of range is dropped.
template <class Values, class Sources, class Weights = std::nullptr_t>
Gathered<Values, Sources, Weights> gathered(const Values& values, const Sources& sources, const Weights& weights = {}) {
  return {values, sources, weights};
}

namespace detail {

/// A weighted term. Integer products wrap, as their sums do.
template <class Op, class T>
KOKKOS_FORCEINLINE_FUNCTION T scaled(T weight, T value) {
  if constexpr (std::is_integral_v<T>) {
    return Product::combine(weight, value);
  } else if constexpr (is_sum<Op>) {
    return weight * value + T{0};  // a compiler that fuses a multiply and an add uses up this add, and not the sum's
  } else {
    return weight * value;
  }
}

template <class T>
struct Rows {
  AnyArray<const T> values = {};
  AnyIndices sources = {};         ///< rows of `values`, if `gathers`
  AnyArray<const T> weights = {};  ///< if `weighted`
  bool gathers = false, weighted = false;
  /// A plan that was built from edges has resolved the sources, and has put the weights in its own order.
  bool arranged = false;

  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return gathers ? sources.count : values.rows; }
  [[nodiscard]] std::size_t bytes() const { return values.bytes() + sources.bytes() + weights.bytes(); }

  /// The row of `values` that an update reads, or no_position. It needs countable sources.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position row(Position update) const {
    if (!gathers) return update;
    const Size source = sources(update);
    return source < sources.bins ? static_cast<Position>(source) : no_position;
  }

  /// Turns several updates into their rows, in place, and loads their weights if there are any. `positions` are
  /// where they stand among the runs. No_position stays, with a weight of 1.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void resolve(Position (&updates)[N], T (&scales)[N],
                                           const Position (&positions)[N]) const {
    if (weighted) {
      weights.visit([&](const auto& list) {
        TALLY_UNROLL
        for (int k = 0; k < N; ++k) {
          scales[k] = updates[k] != no_position ? static_cast<T>(list(arranged ? positions[k] : updates[k])) : T{1};
        }
      });
    }
    if (!gathers) return;
    sources.load(updates, updates);
    TALLY_UNROLL
    for (int k = 0; k < N; ++k) {
      if (updates[k] != static_cast<Position>(sources.bins)) continue;
      updates[k] = no_position;
      scales[k] = 1;
    }
  }

  /// The weight of an update that stands at `position` among the runs.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T weight(Size position, Position update) const {
    return weights(arranged ? position : update);
  }
};

template <class Values>
inline constexpr bool is_gathered = false;
template <class... Parts>
inline constexpr bool is_gathered<Gathered<Parts...>> = true;

template <class Exec, class T, class Sources, class Weights>
Rows<T> picked_rows(const AnyArray<const T>& values, const Sources& sources, const Weights& weights) {
  Rows<T> rows{values, {index_array<Exec>(sources), values.rows}, {}, true};
  if constexpr (!std::is_null_pointer_v<Weights>) {
    using Weight = typename Weights::value_type;
    static_assert(Weights::rank() == 1 && parts_of<Weight> == 1 && widens<Stored<Weight>, T>,
                  "tally: weights must be a rank-1 View of real numbers, no wider than the running type");
    rows.weights = tensor_of<Exec, const T>(weights).first;
    rows.weighted = true;
  }
  return rows;
}

template <class T>
void check_count(const char* label, Size updates, const Rows<T>& rows) {
  if (rows.size() != updates)
    fail(label, ": ", updates, " indices but ", rows.size(), rows.gathers ? " sources" : " values");
  if (rows.weighted && rows.weights.rows != updates)
    fail(label, ": ", updates, " sources but ", rows.weights.rows, " weights");
}

}  // namespace detail
}  // namespace tally
