// The three types of a call: of its values, of the running total, and of its output.
#pragma once

#include <Kokkos_Core.hpp>
#include <complex>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "tally/core/half.hpp"
#include "tally/core/operations.hpp"
#include "tally/core/options.hpp"

namespace tally::detail {

/// A complex number is two real parts, each summed on its own.
template <class V>
struct Parts {
  using Part = V;
  static constexpr int count = 1;
};
template <class V>
struct Parts<Kokkos::complex<V>> {
  using Part = V;
  static constexpr int count = 2;
};
template <class V>
struct Parts<std::complex<V>> : Parts<Kokkos::complex<V>> {};

template <class V>
inline constexpr int parts_of = Parts<std::remove_cv_t<V>>::count;

template <std::size_t Bytes>
using Unsigned =
    std::tuple_element_t<Bytes / 2 - Bytes / 8, std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

template <class V>
auto stored_as() {
  if constexpr (sizeof(V) == 2 && std::is_same_v<V, Kokkos::Experimental::half_t>) {
    return half{};
  } else if constexpr (sizeof(V) == 2 && std::is_same_v<V, Kokkos::Experimental::bhalf_t>) {
    return bfloat16{};
  } else if constexpr (std::is_integral_v<V> && sizeof(V) <= 8) {
    return std::conditional_t<std::is_signed_v<V>, std::make_signed_t<Unsigned<sizeof(V)>>, Unsigned<sizeof(V)>>{};
  } else {
    return V{};
  }
}

/// The one type that stands for all with the same bits as a V, or as its parts.
template <class V>
using Stored = decltype(stored_as<typename Parts<std::remove_cv_t<V>>::Part>());

template <class V>
inline constexpr bool is_real = is_float16<V> || std::is_same_v<V, float> || std::is_same_v<V, double>;

/// The type in which an output's terms are combined. The kernels are compiled for this type alone.
template <class Out>
using Running = std::conditional_t<is_float16<Stored<Out>>, float, Stored<Out>>;

/// The type of an array's elements, beside the running type.
enum class Storage : std::uint8_t { same, f16, bf16, f32, i8, u8, i16, u16, i32, u32 };

template <class V, class T>
constexpr Storage storage_of() {
  using S = Stored<V>;
  if (std::is_same_v<S, std::remove_const_t<T>>) return Storage::same;
  if (is_real<S>) return std::is_same_v<S, half> ? Storage::f16 : sizeof(S) == 2 ? Storage::bf16 : Storage::f32;
  return static_cast<Storage>(static_cast<int>(Storage::i8) + sizeof(S) / 2 * 2 + (std::is_signed_v<S> ? 0 : 1));
}

/// What the rules for a call's types look at. It is a value, so that callers with run-time types can ask too.
struct NumberType {
  enum Family { other, signed_integer, unsigned_integer, ieee, bfloat } family;
  std::size_t bytes;  ///< of each part
  int parts = 1;

  [[nodiscard]] constexpr bool is_floating() const { return family == ieee || family == bfloat; }
  /// Whether every part of this type is also one of `out`.
  [[nodiscard]] constexpr bool widens_to(const NumberType& out) const {
    if (bytes >= out.bytes) return bytes == out.bytes && family == out.family;
    return is_floating() == out.is_floating() && !(family == signed_integer && out.family == unsigned_integer);
  }
};

template <class V, class S = Stored<V>>
inline constexpr NumberType number_type{std::is_same_v<S, bfloat16> ? NumberType::bfloat
                                        : is_real<S>                ? NumberType::ieee
                                        : !std::is_integral_v<S>    ? NumberType::other
                                        : std::is_signed_v<S>       ? NumberType::signed_integer
                                                                    : NumberType::unsigned_integer,
                                        sizeof(S), parts_of<V>};

template <class V, class Out>
inline constexpr bool widens = number_type<V>.widens_to(number_type<Out>);

/// The number of the first rule that these types break, as CallTypes words them, or 0. A mean `adds` and `divides`.
constexpr int type_mistake(NumberType values, NumberType out, bool adds, bool divides) {
  return values.family == NumberType::other || values.bytes > 8                                      ? 3
         : out.family == NumberType::other || out.bytes > 8 || (!out.is_floating() && out.bytes < 4) ? 4
         : values.parts != out.parts                                                                 ? 5
         : values.is_floating() != out.is_floating()                                                 ? 6
         : !values.widens_to(out)                                                                    ? 7
         : out.parts == 2 && !adds                                                                   ? 8
         : divides && !out.is_floating()                                                             ? 9
                                                                                                     : 0;
}

/// Names the first thing that is wrong with a call's types. A call compiles its body only if `valid`, so that no other
/// error follows.
template <class Op, class Strategy, class Value, class Output>
struct CallTypes {
  using V = Stored<Value>;
  using Out = Stored<Output>;
  static constexpr int of_types =
      type_mistake(number_type<Value>, number_type<Output>, is_sum<Combining<Op>>, is_mean<Op>);
  static constexpr int mistake = !(is_sum<Combining<Op>> || is_extreme<Op> || is_product<Op>)        ? 1
                                 : std::is_const_v<Output>                                           ? 2
                                 : of_types != 0                                                     ? of_types
                                 : is_product<Op> && is_real<Out> && std::is_same_v<Strategy, Exact> ? 10
                                                                                                     : 0;
  static constexpr bool valid = mistake == 0;
  static_assert(mistake != 1, "tally: the operation must be tally::Sum, Min, Max, Product or Mean");
  static_assert(mistake != 2, "tally: the output must not be const");
  static_assert(mistake != 3, "tally: values must be half, bfloat16, float, double, complex, or integers");
  static_assert(mistake != 4, "tally: an output must be floating, complex, or an integer of 32 or 64 bits");
  static_assert(mistake != 5, "tally: the values and the output must both be complex, or neither");
  static_assert(mistake != 6, "tally: the values and the output must both be integers, or neither");
  static_assert(mistake != 7, "tally: the output must have the values' type, or a wider one that holds every value");
  static_assert(mistake != 8, "tally: complex numbers take Sum and Mean only");
  static_assert(mistake != 9, "tally: a mean needs a floating-point output");
  static_assert(mistake != 10, "tally: Exact does not take a product of floating-point numbers");
};

}  // namespace tally::detail
