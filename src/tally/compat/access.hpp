// What a kernel gets from ScatterView::access(), and from indexing that.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/compat/tags.hpp"

namespace tally::compat::detail {

/// Whether an access holds updates back for this sink, as a Sink::Held (see gpu/held.hpp).
template <class Sink>
concept HoldsUpdates = Sink::holds_updates;

template <class Sink>
struct HeldBy : std::type_identity<bool> {};
template <HoldsUpdates Sink>
struct HeldBy<Sink> : std::type_identity<typename Sink::Held> {};

/// One element, which can be updated but not read.
template <class Op, class T, class Sink, class Where>
class Element {
  using Held = typename HeldBy<Sink>::type;

 public:
  KOKKOS_FORCEINLINE_FUNCTION Element(const Sink& sink, Where place, Held* held)
      : sink_(sink), place_(place), held_(held) {}

  KOKKOS_FORCEINLINE_FUNCTION void update(const T& value) const {
    if constexpr (HoldsUpdates<Sink>) {
      if (held_ != nullptr) return sink_.update(place_, value, *held_);
    }
    sink_.update(place_, value);
  }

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
  Held* held_;
};

/// It belongs to the thread that made it, and must not outlive its ScatterView. The elements of a named access must not
/// outlive that.
template <class View, class Op, class Sink>
class Access {
  using Held = typename HeldBy<Sink>::type;

 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Access(const Sink& sink) : sink_(sink) {}
  KOKKOS_FORCEINLINE_FUNCTION Access(const Access& other) : sink_(other.sink_) {}
  Access& operator=(const Access&) = delete;
  KOKKOS_FORCEINLINE_FUNCTION ~Access() {
    if constexpr (HoldsUpdates<Sink>) sink_.release(held_);
  }

  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index... index) const& {
    return element(HoldsUpdates<Sink> ? &held_ : nullptr, index...);
  }
  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index... index) const&& {
    return element(nullptr, index...);
  }

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator[](Index index) const& {
    return (*this)(index);
  }
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator[](Index index) const&& {
    return element(nullptr, index);
  }

 private:
  Sink sink_;
  mutable Held held_ = {};

  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION auto element(Held* held, Index... index) const {
    static_assert(sizeof...(index) == View::rank(), "tally: give one index for each axis of the ScatterView");
    const auto place = sink_.locate(index...);
    return Element<Op, typename View::value_type, Sink, std::remove_const_t<decltype(place)>>(sink_, place, held);
  }
};

}  // namespace tally::compat::detail
