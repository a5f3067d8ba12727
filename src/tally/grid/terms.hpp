// Where a grid's terms come from. A Point names one, and moved<Last>(point, step, n) is the point n places
// further along an axis, with Last saying whether that is the grid's last axis.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>
#include <utility>

#include "tally/core/any_array.hpp"
#include "tally/core/reducer.hpp"
#include "tally/grid/shape.hpp"

namespace tally::detail {

/// `Pointer` may lead to a narrower type, or be anything else that can be subscripted.
template <class T, class Pointer = const T*>
struct ArrayTerms {
  using Value = T;
  using Point = Size;
  static constexpr int components = 1;
  static constexpr bool stored = true, has_pointer = std::is_pointer_v<Pointer>,
                        plain = std::is_same_v<Pointer, const T*>;
  Pointer data;

  template <bool Last>
  KOKKOS_FORCEINLINE_FUNCTION static Point moved(Point point, Size step, Size n) {
    return point + step * n;
  }
  KOKKOS_FORCEINLINE_FUNCTION Components<T, 1> operator()(Point point) const { return {{static_cast<T>(data[point])}}; }
};

template <class Functor, std::size_t... A>
KOKKOS_FORCEINLINE_FUNCTION auto call_at(const Functor& functor, const Size* index, std::index_sequence<A...>) {
  return functor(index[A]...);
}

template <class Result>
inline constexpr bool is_number = std::is_arithmetic_v<Result> || is_real<Stored<Result>>;

template <class Result>
constexpr int components_of() {
  if constexpr (is_number<Result>) {
    return parts_of<Result>;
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
  static constexpr bool stored = false, has_pointer = false, plain = false;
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
    if constexpr (parts_of<Result> == 2) {
      require_no_truncation<decltype(result.real()), T>();
      return {{static_cast<T>(result.real()), static_cast<T>(result.imag())}};
    } else if constexpr (is_number<Result>) {
      require_no_truncation<Result, T>();
      return {{static_cast<T>(result)}};
    } else {
      static_assert(parts_of<std::remove_cvref_t<decltype(result[0])>> == 1,
                    "tally: a functor returns one complex number, not several");
      require_no_truncation<decltype(result[0]), T>();
      Components<T, components> terms;
      for (int c = 0; c < components; ++c) terms[c] = static_cast<T>(result[c]);
      return terms;
    }
  }
};

}  // namespace tally::detail
