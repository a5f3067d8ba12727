// The tags that configure a ScatterView, their defaults, and the arithmetic that each operation stands for.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_ScatterView.hpp>
#include <type_traits>

#include "tally/core/context.hpp"
#include "tally/core/operations.hpp"

namespace tally::compat {

// These are Kokkos's own types, so that a program can change one file at a time.
using Kokkos::Experimental::ScatterAtomic;
using Kokkos::Experimental::ScatterDuplicated;
using Kokkos::Experimental::ScatterMax;
using Kokkos::Experimental::ScatterMin;
using Kokkos::Experimental::ScatterNonAtomic;
using Kokkos::Experimental::ScatterNonDuplicated;
using Kokkos::Experimental::ScatterProd;
using Kokkos::Experimental::ScatterSum;

/// An operation: the true sum, rounded once by contribute().
struct ScatterExactSum {};

/// A duplication, and the default on a GPU. Updates go to the target, as with ScatterNonDuplicated, except that those
/// of a small target wait in replicas until contribute().
struct ScatterReplicated {};

namespace detail {

using namespace tally::detail;

template <class T, class... Choices>
concept OneOf = (std::is_same_v<T, Choices> || ...);

template <class Op>
concept OperationTag = OneOf<Op, ScatterSum, ScatterExactSum, ScatterProd, ScatterMin, ScatterMax, Min, Max>;
template <class Duplication>
concept DuplicationTag = OneOf<Duplication, ScatterDuplicated, ScatterNonDuplicated, ScatterReplicated>;
template <class Contribution>
concept ContributionTag = OneOf<Contribution, ScatterAtomic, ScatterNonAtomic>;

template <class Exec, class Op>
using DefaultDuplication =
    std::conditional_t<std::is_same_v<Op, ScatterExactSum>, ScatterDuplicated,
                       std::conditional_t<backend::is_serial<Exec>, ScatterNonDuplicated,
                                          std::conditional_t<on_host<Exec>, ScatterDuplicated, ScatterReplicated>>>;

template <class Exec, class Duplication>
using DefaultContribution =
    std::conditional_t<backend::is_serial<Exec> || (on_host<Exec> && std::is_same_v<Duplication, ScatterDuplicated>),
                       ScatterNonAtomic, ScatterAtomic>;

template <class Op>
inline constexpr bool adds = OneOf<Op, ScatterSum, ScatterExactSum>;

/// Integers add exactly as they are.
template <class Op, class T>
inline constexpr bool needs_exact_sum = std::is_same_v<Op, ScatterExactSum> && !std::is_integral_v<T>;

template <OperationTag Op, class T>
struct Arithmetic {
  KOKKOS_FORCEINLINE_FUNCTION static T identity() {
    if constexpr (adds<Op>) {
      return Kokkos::reduction_identity<T>::sum();
    } else if constexpr (std::is_same_v<Op, ScatterProd>) {
      return Kokkos::reduction_identity<T>::prod();
    } else if constexpr (OneOf<T, float, double>) {  // Kokkos 4 gives the largest finite value, which is no identity
      return Extreme<OneOf<Op, ScatterMin, Min>>::template identity<T>();
    } else if constexpr (OneOf<Op, ScatterMin, Min>) {
      return Kokkos::reduction_identity<T>::min();
    } else {
      return Kokkos::reduction_identity<T>::max();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void update(T& place, const T& value) {
    if constexpr (adds<Op> && std::is_integral_v<T>) {
      place = Sum::combine(place, value);
    } else if constexpr (adds<Op>) {
      place += value;
    } else if constexpr (std::is_same_v<Op, ScatterProd>) {
      place *= value;
    } else if constexpr (std::is_same_v<Op, ScatterMin>) {
      place = value < place ? value : place;
    } else if constexpr (std::is_same_v<Op, ScatterMax>) {
      place = value > place ? value : place;
    } else {
      place = Op::combine(place, value);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& place, const T& value) const { update(place, value); }

  KOKKOS_FORCEINLINE_FUNCTION static void update_atomically(T* place, const T& value) {
    if constexpr (adds<Op>) {
      Kokkos::atomic_add(place, value);
    } else if constexpr (std::is_same_v<Op, ScatterProd>) {
      Kokkos::atomic_mul(place, value);
    } else if constexpr (std::is_same_v<Op, ScatterMin>) {
      Kokkos::atomic_min(place, value);
    } else if constexpr (std::is_same_v<Op, ScatterMax>) {
      Kokkos::atomic_max(place, value);
    } else {
      tally::detail::update_atomically<Op>(place, value);
    }
  }
};

}  // namespace detail
}  // namespace tally::compat
