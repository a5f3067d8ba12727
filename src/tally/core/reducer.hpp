// Sum, Min and Max as a Kokkos reducer, for a fixed number of components.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/core/operations.hpp"

namespace tally::detail {

template <class T, int N>
struct Components {
  T item[N];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int c) { return item[c]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int c) const { return item[c]; }

  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION static Components identity() {
    Components all;
    for (T& one : all.item) one = Op::template identity<T>();
    return all;
  }
  template <class Op, class U>
  KOKKOS_FORCEINLINE_FUNCTION void take(const Components<U, N>& other) {
    for (int c = 0; c < N; ++c) update<Op, T>(item[c], other[c]);
  }
};

template <class Op, class T, int N>
struct Reducer {
  using reducer = Reducer;
  using value_type = Components<T, N>;
  using result_view_type = Kokkos::View<value_type, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
  value_type* total;

  KOKKOS_FUNCTION void init(value_type& value) const { value = value_type::template identity<Op>(); }
  KOKKOS_FUNCTION void join(value_type& value, const value_type& other) const { value.template take<Op>(other); }
  [[nodiscard]] KOKKOS_FUNCTION value_type& reference() const { return *total; }
  [[nodiscard]] KOKKOS_FUNCTION result_view_type view() const { return result_view_type(total); }
  [[nodiscard]] KOKKOS_FUNCTION bool references_scalar() const { return true; }
};

}  // namespace tally::detail
