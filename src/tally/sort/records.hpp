// Keys and payloads as plain words, so that a kernel is compiled once for each width, not for each type. Kernels
// compare keys by their codes (primitives/key_order.hpp).
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tally/backend/config.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/core/bits.hpp"
#include "tally/core/context.hpp"
#include "tally/primitives/key_order.hpp"

namespace tally::detail::sorting {

template <class Word>
KOKKOS_FORCEINLINE_FUNCTION int leading_zeros(Word word) {
  return Kokkos::Experimental::countl_zero_builtin(word);
}

template <class Word>
KOKKOS_FORCEINLINE_FUNCTION int trailing_zeros(Word word) {
  return Kokkos::Experimental::countr_zero_builtin(word);
}

/// The highest 32 bits.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t high_word(Word word) {
  return static_cast<std::uint32_t>(word >> (8 * sizeof(Word) - 32));
}

/// The smallest b with n <= 2^b.
KOKKOS_INLINE_FUNCTION int bits_for(Size n) {
  return n <= 1 ? 0 : 64 - leading_zeros(static_cast<std::uint64_t>(n - 1));
}

struct NoPayload {};

/// A key's position, where a sort keeps track of that.
using Place = std::uint32_t;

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

/// Items in scratch or workspace, as a structure of arrays. It must never point into the caller's memory, whose
/// elements may be floats.
template <class I>
struct Buffer {
  typename I::Key* keys = nullptr;
  typename I::Payload* payload = nullptr;

  [[nodiscard]] KOKKOS_FUNCTION static constexpr Size bytes(Size count) { return round_up(count, 4) * I::bytes; }
  [[nodiscard]] KOKKOS_FUNCTION static Buffer at(std::byte* memory, Size count) {
    auto* keys = reinterpret_cast<typename I::Key*>(memory);
    return {keys, reinterpret_cast<typename I::Payload*>(keys + round_up(count, 4))};
  }

  [[nodiscard]] static Buffer take(Arena& arena, Size count) {
    std::byte* memory = arena.take<std::byte>(bytes(count));
    return memory ? at(memory, count) : Buffer{};
  }

  [[nodiscard]] KOKKOS_FUNCTION Buffer from(Size first) const {
    return {keys + first, I::has_payload ? payload + first : payload};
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

/// A word through which memory of any type may be read and written.
template <class Word>
struct __attribute__((may_alias)) Alias {
  Word bits;
};

/// The widest access of a GPU thread.
struct alignas(16) TwoWords {
  std::uint64_t first, second;
};

/// The caller's keys and payload.
template <class I>
struct Records {
  Alias<typename I::Key>* keys;
  Alias<typename I::Payload>* payload;
  Size size, key_stride, payload_stride;
  KeyOrder<typename I::Key> order;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool contiguous() const {
    return key_stride == 1 && (!I::has_payload || payload_stride == 1);
  }

  /// With the key's own bits.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I get(Size i) const {
    I item{keys[i * key_stride].bits, {}};
    if constexpr (I::has_payload) item.payload = payload[i * payload_stride].bits;
    return item;
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(Size i, const I& item) const {
    keys[i * key_stride].bits = item.key;
    if constexpr (I::has_payload) payload[i * payload_stride].bits = item.payload;
  }

  /// From an item whose key is a code.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I decoded(I item) const { return {order.decode(item.key), item.payload}; }

  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void encode_all(const I (&items)[N], typename I::Key (&codes)[N]) const {
    order.with_kind([&](const KeyOrder<typename I::Key> known) {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) codes[i] = known.encode(items[i].key);
    });
  }

  /// Reads every Step-th item from `first` on. Those from `first + count` on read as the first.
  template <int Step, int N>
  KOKKOS_FORCEINLINE_FUNCTION void get_all(I (&items)[N], Size first, int count) const {
    Records part = from(first);
    if (count > (N - 1) * Step && contiguous()) {
      part.key_stride = part.payload_stride = 1;  // known to the compiler, which then computes no addresses
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) items[i] = part.get(i * Step);
      TALLY_NO_MERGE;
    } else {
      TALLY_UNROLL
      for (int i = 0; i < N; ++i) items[i] = part.get(static_cast<unsigned>(i * Step < count ? i * Step : 0));
    }
  }

  /// Every step-th item from `first` on. Its `size` is not updated.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Records from(Size first, Size step = 1) const {
    Records part = *this;
    part.keys += first * key_stride;
    if constexpr (I::has_payload) part.payload += first * payload_stride;
    part.key_stride *= step;
    part.payload_stride *= step;
    return part;
  }

  [[nodiscard]] KOKKOS_FUNCTION Records slice(Interval range) const {
    Records part = from(range.begin);
    part.size = range.size();
    return part;
  }

  /// The same keys with another payload, or none.
  template <class Payload>
  [[nodiscard]] Records<Item<typename I::Key, Payload>> carrying(void* data, Size stride) const {
    return {keys, static_cast<Alias<Payload>*>(data), size, key_stride, stride, order};
  }
  [[nodiscard]] auto bare() const { return carrying<NoPayload>(nullptr, 1); }
};

template <class Key>
using BareKeys = Records<Item<Key, NoPayload>>;

}  // namespace tally::detail::sorting
