// Sum, Product, Min and Max: how two values combine, in a register, in team scratch and in global memory.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/core/half.hpp"

namespace tally {

/// Integer sums wrap.
struct Sum {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static constexpr T identity() {
    return 0;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T combine(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<detail::Bits<T>>(a) + static_cast<detail::Bits<T>>(b));
    } else {
      return a + b;
    }
  }
};

/// Integer products wrap.
struct Product {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static constexpr T identity() {
    return 1;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T combine(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<detail::Bits<T>>(a) * static_cast<detail::Bits<T>>(b));
    } else {
      return a * b;
    }
  }
};

/// The sum divided by the number of terms, or 0 where there are none. It overwrites its output.
struct Mean {};

namespace detail {

/// Any NaN gives the canonical NaN, and -0 is below +0, so the order of the terms never shows.
template <bool Least>
struct Extreme {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T identity() {
    if constexpr (std::is_integral_v<T>) {
      return Least ? Kokkos::reduction_identity<T>::min() : Kokkos::reduction_identity<T>::max();
    } else {
      return from_bits<T>(Format<T>::infinity | (Least ? 0 : Format<T>::sign));
    }
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T combine(T a, T b) {
    TALLY_STRICT_FP
    if constexpr (std::is_integral_v<T>) {
      return (Least ? a < b : a > b) ? a : b;
    } else if constexpr (backend::fast_math) {  // comparisons of floats cannot be trusted, so compare their bits
      const Bits<T> x = to_bits(a), y = to_bits(b);
      const bool a_is_less = ((x | y) & Format<T>::sign) != 0 ? x > y : x < y;
      return from_bits<T>(is_nan(a) || is_nan(b) ? Format<T>::nan : a_is_less == Least ? x : y);
    } else {
      const T one = (Least ? a < b : a > b) ? a : b;
      const T other = (Least ? b < a : b > a) ? b : a;  // differs from `one` only for zeros and NaN
      const Bits<T> bits = Least ? to_bits(one) | to_bits(other) : to_bits(one) & to_bits(other);
      // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN that vectorises
      return from_bits<T>(((a != a) | (b != b)) != 0 ? Format<T>::nan : bits);
    }
  }
};

}  // namespace detail

struct Min : detail::Extreme<true> {};
struct Max : detail::Extreme<false> {};

namespace detail {

/// An associative and commutative operation with an identity.
template <class Op>
concept ReductionOp = requires(double value) {
  { Op::template identity<double>() } -> std::same_as<double>;
  { Op::combine(value, value) } -> std::same_as<double>;
};

template <class Op>
inline constexpr bool is_sum = std::is_same_v<Op, Sum>;

template <class Op>
inline constexpr bool is_product = std::is_same_v<Op, Product>;
template <class Op>
inline constexpr bool is_extreme = std::is_same_v<Op, Min> || std::is_same_v<Op, Max>;
template <class Op>
inline constexpr bool is_mean = std::is_same_v<Op, Mean>;

/// The operation of the kernels.
template <class Op>
using Combining = std::conditional_t<is_mean<Op>, Sum, Op>;

/// Whether this is a sum whose result depends on the order of the terms. T is a running type.
template <class Op, class T>
inline constexpr bool rounds = [] {
  static_assert(std::is_arithmetic_v<T>, "tally: the kernels take a running type");
  return is_sum<Op> && std::is_floating_point_v<T>;
}();

/// The type of a long partial result. A float sum would stop growing at 2^24.
template <class Op, class T>
using Wide = std::conditional_t<rounds<Op, T>, double, T>;

/// T, or the unsigned integer of its size, for other people's code that sums with a plain +.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, Bits<T>, T>;

/// For a term that a functor gives, and the output's type.
template <class Term, class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr void require_no_truncation() {
  static_assert(!(std::is_floating_point_v<std::remove_cvref_t<Term>> || is_float16<std::remove_cvref_t<Term>>) ||
                    std::is_floating_point_v<T>,
                "tally: a functor gives a floating-point term to an integer output; convert it explicitly");
}

template <ReductionOp Op, class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_identity(T value) {
  return to_bits(value) == to_bits(Op::template identity<T>());
}

template <ReductionOp Op, class T>
KOKKOS_FORCEINLINE_FUNCTION void update(T& place, T value) {
  place = Op::combine(place, value);
}

/// Folds a partial result into an output. One that took no terms leaves the output's bits alone.
template <ReductionOp Op, class T, class Partial>
KOKKOS_FORCEINLINE_FUNCTION void deliver(T& place, Partial partial) {
  if (!is_identity<Op>(partial)) place = static_cast<T>(Op::combine(static_cast<Partial>(place), partial));
}

/// Kokkos's atomics under the names that a team gives its own.
struct GlobalMemory {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(T* place, T value) const {
    Kokkos::atomic_add(place, value);
  }
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word compare_exchange(Word* place, Word expected, Word value) const {
    return Kokkos::atomic_compare_exchange(place, expected, value);
  }
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word load(const Word* place) const {
    return Kokkos::atomic_load(place);
  }
};

/// An atomic update. Pass a team as `memory` for a place in its scratch.
template <ReductionOp Op, class T, class Memory = GlobalMemory>
KOKKOS_FORCEINLINE_FUNCTION void update_atomically(T* place, T value, const Memory& memory = {}) {
  if constexpr (is_sum<Op>) {
    memory.add(place, value);
  } else {
    // Compare bits, not values: a NaN never equals itself, and the loop would spin for ever.
    auto* word = reinterpret_cast<Bits<T>*>(place);
    for (Bits<T> seen = memory.load(word);;) {
      const Bits<T> wanted = to_bits(Op::combine(from_bits<T>(seen), value));
      if (wanted == seen) return;
      const Bits<T> found = memory.compare_exchange(word, seen, wanted);
      if (found == seen) return;
      seen = found;
    }
  }
}

}  // namespace detail
}  // namespace tally
