// What a kernel gets from ScatterView::access(), and from indexing that.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/compat/tags.hpp"

namespace tally::compat::detail {

/// One element, which can be updated but not read.
template <class Op, class T, class Sink, class Where>
class Element {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Element(const Sink& sink, Where place) : sink_(sink), place_(place) {}

  KOKKOS_FORCEINLINE_FUNCTION void update(const T& value) const { sink_.update(place_, value); }

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const T& value) const {
    static_assert(adds<Op>, "tally: +=, -=, ++ and -- need ScatterSum or ScatterExactSum; use update()");
    update(value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator-=(const T& value) const {
    if constexpr (std::is_integral_v<T>) {
      *this += static_cast<T>(Bits<T>{0} - static_cast<Bits<T>>(value));
    } else {
      *this += -value;
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator++() const { *this += T(1); }
  KOKKOS_FORCEINLINE_FUNCTION void operator++(int) const { *this += T(1); }
  KOKKOS_FORCEINLINE_FUNCTION void operator--() const { *this -= T(1); }
  KOKKOS_FORCEINLINE_FUNCTION void operator--(int) const { *this -= T(1); }

  KOKKOS_FORCEINLINE_FUNCTION void operator*=(const T& value) const {
    static_assert(std::is_same_v<Op, ScatterProd>, "tally: *= needs ScatterProd");
    update(value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator/=(const T& value) const {
    static_assert(std::is_same_v<Op, ScatterProd>, "tally: /= needs ScatterProd");
    sink_.divide(place_, value);
  }

 private:
  Sink sink_;
  Where place_;
};

/// It belongs to the thread that made it, and must not outlive its ScatterView.
template <class View, class Op, class Sink>
class Access {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Access(const Sink& sink) : sink_(sink) {}

  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index... index) const {
    static_assert(sizeof...(index) == View::rank(), "tally: give one index for each axis of the ScatterView");
    const auto place = sink_.locate(index...);
    return Element<Op, typename View::value_type, Sink, std::remove_const_t<decltype(place)>>(sink_, place);
  }

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator[](Index index) const {
    return (*this)(index);
  }

 private:
  Sink sink_;
};

}  // namespace tally::compat::detail
