// Where a grid's terms come from. A Point names one, and moved<Last>(point, step, n) is the point n places
// further along an axis, with Last saying whether that is the grid's last axis.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>
#include <utility>

#include "tally/core/reducer.hpp"
#include "tally/grid/shape.hpp"

namespace tally::detail {

template <class T>
struct ArrayTerms {
  using Value = T;
  using Point = Size;
  static constexpr int components = 1;
  static constexpr bool stored = true;
  const T* data;

  template <bool Last>
  KOKKOS_FORCEINLINE_FUNCTION static Point moved(Point point, Size step, Size n) {
    return point + step * n;
  }
  KOKKOS_FORCEINLINE_FUNCTION Components<T, 1> operator()(Point point) const { return {{data[point]}}; }
};

template <class Functor, std::size_t... A>
KOKKOS_FORCEINLINE_FUNCTION auto call_at(const Functor& functor, const Size* index, std::index_sequence<A...>) {
  return functor(index[A]...);
}

template <class Result>
constexpr int components_of() {
  if constexpr (std::is_arithmetic_v<Result>) {
    return 1;
  } else {
    return static_cast<int>(Result{}.size());
  }
}

template <class Functor, class T, int Rank>
struct FunctorTerms {
  using Value = T;
  using Point = Components<Size, Rank>;
  using Arguments = std::make_index_sequence<Rank>;
  using Result = decltype(call_at(std::declval<const Functor&>(), nullptr, Arguments{}));
  static constexpr int components = components_of<Result>();
  static constexpr bool stored = false;
  Functor functor;

  /// Where the compiler can see which argument a loop changes, it lifts what depends on the others.
  template <bool Last>
  KOKKOS_FORCEINLINE_FUNCTION static Point moved(Point point, Size step, Size n) {
    if constexpr (Last) {
      point[Rank - 1] += n;
    } else {
      TALLY_UNROLL
      for (int a = 0; a + 1 < Rank; ++a) point[a] += Rank == 2 || a == step ? n : 0;
    }
    return point;
  }

  KOKKOS_FORCEINLINE_FUNCTION Components<T, components> operator()(const Point& point) const {
    const Result result = call_at(functor, point.item, Arguments{});
    if constexpr (std::is_arithmetic_v<Result>) {
      require_no_truncation<Result, T>();
      return {{static_cast<T>(result)}};
    } else {
      require_no_truncation<decltype(result[0]), T>();
      Components<T, components> terms;
      for (int c = 0; c < components; ++c) terms[c] = static_cast<T>(result[c]);
      return terms;
    }
  }
};

}  // namespace tally::detail
