// Keys and payloads as plain words, so that a kernel is compiled once for each width, not for each type.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/core/context.hpp"

namespace tally::detail::sorting {

template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// The smallest b with n <= 2^b.
KOKKOS_INLINE_FUNCTION int bits_for(Size n) {
  return n <= 1 ? 0 : 64 - Kokkos::Experimental::countl_zero_builtin(static_cast<std::uint64_t>(n - 1));
}

/// A bijection from a key's bits to a code: an unsigned word whose order is the sort's order.
template <class Word>
struct Order {
  static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  static constexpr Word infinity = static_cast<Word>(sizeof(Word) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  static constexpr Word minus_infinity = sign | infinity;

  bool floating = false;
  Word flip = 0;  ///< of an integer: its sign bit, if it has one

  template <class Key>
  static Order of() {
    return {std::is_floating_point_v<Key>, std::is_signed_v<Key> ? sign : Word{0}};
  }

  // The codes of floats run from -inf to -0, from +0 through +inf and the positive NaNs, and end with the
  // negative NaNs, which are their own codes.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word encode(Word bits) const {
    if (!floating) return bits ^ flip;
    const Word number = bits < sign ? bits + (infinity + 1) : minus_infinity - bits;
    return bits > minus_infinity ? bits : number;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word decode(Word code) const {
    if (!floating) return code ^ flip;
    const Word number = code > infinity ? code - (infinity + 1) : minus_infinity - code;
    return code > minus_infinity ? code : number;
  }
};

struct NoPayload {};

/// A key and its payload, in registers.
template <class K, class P>
struct Item {
  using Key = K;
  using Payload = P;
  static constexpr bool has_payload = !std::is_same_v<P, NoPayload>;
  static constexpr int bytes = sizeof(K) + (has_payload ? sizeof(P) : 0);
  K key;
  P payload;
};

/// A word through which memory of any type may be read and written.
template <class Word>
struct __attribute__((may_alias)) Alias {
  Word bits;
};

/// The caller's keys and payload.
template <class I>
struct Records {
  Alias<typename I::Key>* keys;
  Alias<typename I::Payload>* payload;
  Size size, key_stride, payload_stride;
  Order<typename I::Key> order;

  /// As stored.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I get(Size i) const {
    I item{keys[i * key_stride].bits, {}};
    if constexpr (I::has_payload) item.payload = payload[i * payload_stride].bits;
    return item;
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(Size i, const I& item) const {
    keys[i * key_stride].bits = item.key;
    if constexpr (I::has_payload) payload[i * payload_stride].bits = item.payload;
  }

  /// With the key as its code.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I encoded(I item) const { return {order.encode(item.key), item.payload}; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I decoded(I item) const { return {order.decode(item.key), item.payload}; }

  [[nodiscard]] KOKKOS_FUNCTION Records slice(Interval range) const {
    Records part = *this;
    part.keys += range.begin * key_stride;
    if constexpr (I::has_payload) part.payload += range.begin * payload_stride;
    part.size = range.size();
    return part;
  }
};

/// Items in scratch or workspace: all the keys, then all the payloads.
template <class I>
struct Store {
  typename I::Key* keys = nullptr;
  typename I::Payload* payload = nullptr;

  [[nodiscard]] KOKKOS_FUNCTION static constexpr Size bytes(Size count) { return round_up(count, 4) * I::bytes; }
  [[nodiscard]] KOKKOS_FUNCTION static Store at(std::byte* memory, Size count) {
    auto* keys = reinterpret_cast<typename I::Key*>(memory);
    return {keys, reinterpret_cast<typename I::Payload*>(keys + round_up(count, 4))};
  }

  template <class Index>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I get(Index i) const {
    I item{keys[i], {}};
    if constexpr (I::has_payload) item.payload = payload[i];
    return item;
  }
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION void set(Index i, const I& item) const {
    keys[i] = item.key;
    if constexpr (I::has_payload) payload[i] = item.payload;
  }
};

}  // namespace tally::detail::sorting
