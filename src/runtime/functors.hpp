// A functor cannot be chosen at run time, so the runtime compiles these few, which compute their terms on the fly.
// Under a Probe each gives zeros and ones through the same code.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_MathematicalConstants.hpp>
#include <limits>

#include "runtime/probe.hpp"
#include "runtime/types.hpp"

namespace tally::runtime {

/// A rank's part of a grid. The axes stand at the end, after axes of extent 1, and components are the last.
struct GridPart {
  static constexpr int axes = 5;
  Size extent[axes] = {1, 1, 1, 1, 1};
  Size first[axes] = {};  ///< index, in the whole grid
  Size whole[axes] = {1, 1, 1, 1, 1};
  unsigned keep = 0;
  int last_axis = axes - 1;  ///< before any components
};

// Marked const, so that the compiler may share a call between points, as it would share any arithmetic.
template <class T>
[[gnu::const, gnu::noinline]] KOKKOS_FUNCTION T cosine(T x) {
  return Kokkos::cos(x);
}
template <class T>
[[gnu::const, gnu::noinline]] KOKKOS_FUNCTION T sine(T x) {
  return Kokkos::sin(x);
}

/// Theta from 0 to pi along the first axis, and phi from pi to 2 pi along the second.
template <class T>
struct Angles {
  static constexpr double pi = Kokkos::numbers::pi;
  Size first_i, first_j, columns;
  T theta_step, phi_step;

  [[gnu::noinline]] explicit Angles(const GridPart& grid)
      : first_i(grid.first[grid.last_axis - 1]),
        first_j(grid.first[grid.last_axis]),
        columns(grid.extent[grid.last_axis]),
        theta_step(step(grid.whole[grid.last_axis - 1])),
        phi_step(step(grid.whole[grid.last_axis])) {}

  /// A GPU converts 32-bit integers several times faster than 64-bit ones.
  static constexpr Size longest_axis = std::numeric_limits<int>::max();
  KOKKOS_FORCEINLINE_FUNCTION static T place(Size index) { return static_cast<T>(static_cast<int>(index)); }
  static T step(Size points) { return static_cast<T>(points > 1 ? pi / static_cast<double>(points - 1) : 0); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T theta(Size i) const { return theta_step * place(first_i + i); }
  /// Fused by hand: left to the compiler, one kernel might fuse and another not.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T phi(Size j) const {
    return Kokkos::fma(phi_step, place(first_j + j), static_cast<T>(pi));
  }
};

template <class T>
struct CosPlusSin {
  Angles<T> angles;
  Probe probe;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Size i, Size j) const {
    const T term = cosine(angles.theta(i)) + Kokkos::sin(angles.phi(j));  // a row's points share only theta
    return probe.rounds > 0 ? static_cast<T>(probe(i * angles.columns + j)) : term;
  }
};

template <class T>
struct FourProducts {
  Angles<T> angles;
  Probe probe;

  KOKKOS_FORCEINLINE_FUNCTION Kokkos::Array<T, 4> operator()(Size i, Size j) const {
    if (probe.rounds > 0) {
      const Size first = 4 * (i * angles.columns + j);
      return {T(probe(first)), T(probe(first + 1)), T(probe(first + 2)), T(probe(first + 3))};
    }
    const T theta = angles.theta(i), phi = angles.phi(j);
    const T a = cosine(theta), b = sine(theta), c = cosine(phi), d = sine(phi);
    return {a * c, a * d, b * c, b * d};
  }
};

/// Any of the functions, over all five axes. `one`, `index_sum` and `last_index` are a constant plus some indices.
template <class T>
struct AnyFunction {
  Function function;
  Angles<T> angles;
  Probe probe;
  Size constant = 0, weight[GridPart::axes] = {};

  [[gnu::noinline]] AnyFunction(Function which, const GridPart& grid, Probe stand_in)
      : function(which), angles(grid), probe(stand_in) {
    constant = function == Function::one && probe.rounds == 0 ? 1 : 0;
    Size stride = 1;
    for (int a = GridPart::axes - 1; a >= 0; stride *= grid.extent[a--]) {
      const bool counts = function == Function::index_sum || (function == Function::last_index && a >= grid.last_axis);
      weight[a] = probe.rounds > 0 ? stride : counts ? 1 : 0;  // with strides, the sum is the position
      if (probe.rounds == 0) constant += weight[a] * grid.first[a];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Size a, Size b, Size c, Size d, Size e) const {
    const Size sum = constant + weight[0] * a + weight[1] * b + weight[2] * c + weight[3] * d + weight[4] * e;
    if (probe.rounds > 0) return static_cast<T>(probe(sum));
    if constexpr (std::is_floating_point_v<T>) {
      if (function == Function::cos_plus_sin || function == Function::four_products)
        return of_angles(function, angles, c, d, e);
    }
    return static_cast<T>(sum);
  }

 private:
  [[gnu::noinline]] KOKKOS_FUNCTION static T of_angles(Function function, Angles<T> angles, Size c, Size d, Size e) {
    return function == Function::cos_plus_sin ? CosPlusSin<T>{angles, {}}(d, e) : FourProducts<T>{angles, {}}(c, d)[e];
  }
};

/// Cloud-in-cell deposition: each particle spreads its charge over the 8 nodes of its cell, by trilinear weights.
template <class T>
struct Deposit {
  const T* positions = nullptr;
  const T* charges = nullptr;
  Size particles = 0, side = 0;  ///< nodes a side
  Probe probe;

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size p, Sink& sink) const {
    const T x = positions[3 * p], y = positions[3 * p + 1], z = positions[3 * p + 2], charge = charges[p];
    const int i = static_cast<int>(x), j = static_cast<int>(y), k = static_cast<int>(z);
    const T fx = x - static_cast<T>(i), fy = y - static_cast<T>(j), fz = z - static_cast<T>(k);
    const Size node = (k * side + j) * side + i;
    for (int corner = 0; corner < 8; ++corner) {
      const int di = corner & 1, dj = corner >> 1 & 1, dk = corner >> 2;
      const T share = (di != 0 ? fx : 1 - fx) * (dj != 0 ? fy : 1 - fy) * (dk != 0 ? fz : 1 - fz) * charge;
      sink(node + (dk * side + dj) * side + di, probe.rounds > 0 ? static_cast<T>(probe(8 * p + corner)) : share);
    }
  }
};

}  // namespace tally::runtime
