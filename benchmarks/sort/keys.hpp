// Makes and checks keys where they lie, so that they may fill the device.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <string_view>

#include "contenders.hpp"
#include "runtime/mix.hpp"

namespace sort_benchmark {

using tally::runtime::mix;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;

/// `random` is every bit of an integer, and a bell curve about 0 for floats. `few` has 16 values. `skewed` is
/// random bits shifted right by a random count, and `zipf` draws rank k with probability about 1/k.
enum class Pattern { random, sorted, reversed, equal, few, skewed, zipf, narrow };
inline constexpr std::array<std::string_view, 8> pattern_names{"random", "sorted", "reversed", "equal",
                                                               "few",    "skewed", "zipf",     "20 bits"};

template <class Key>
KOKKOS_FUNCTION Key random_key(std::uint64_t counter) {
  if constexpr (std::is_integral_v<Key>) {
    return static_cast<Key>(mix(counter));
  } else if constexpr (sizeof(Key) == 2) {
    return Key(random_key<float>(counter));
  } else {
    Key sum = 0;
    for (int term = 0; term < 4; ++term) sum += static_cast<std::int64_t>(mix(mix(counter) + term)) * Key{0x1p-63};
    return sum;
  }
}

template <class Key>
KOKKOS_FUNCTION Key key_at(Pattern pattern, Size i, Size size) {
  const std::uint64_t word = mix(i), other = mix(word);
  switch (pattern) {
    case Pattern::random:
      return random_key<Key>(i);
    case Pattern::sorted:
      return static_cast<Key>(i);
    case Pattern::reversed:
      return static_cast<Key>(size - i);
    case Pattern::equal:
      return static_cast<Key>(1);
    case Pattern::narrow:
      return static_cast<Key>(word >> 44);
    case Pattern::few:
      return random_key<Key>(word % 16);
    case Pattern::skewed:
      return static_cast<Key>(static_cast<Word<Key>>(word) >> other % (8 * sizeof(Key)));
    default:
      return random_key<Key>((word | std::uint64_t{1} << 63) >> (63 - other % 28));
  }
}

template <class Key>
KOKKOS_FUNCTION std::uint64_t bits_of(Key key) {
  return Kokkos::bit_cast<std::conditional_t<sizeof(Key) == 2, std::uint16_t, Word<Key>>>(key);
}

/// The payload is each key's position.
template <class Key>
void generate(const Arrays<Key>& arrays, Pattern pattern) {
  const Size size = arrays.keys.size();
  Kokkos::parallel_for(
      "sort_benchmark::generate", Range(0, size), KOKKOS_LAMBDA(Size i) {
        arrays.keys(i) = key_at<Key>(pattern, i, size);
        if (arrays.payload.size() > 0) arrays.payload(i) = static_cast<Word<Key>>(i);
      });
  Kokkos::fence();
}

struct Survey {
  std::uint64_t hash = 0;  ///< of the keys, each with its payload and its segment, in any order
  Size descents = 0;
};

template <class Key>
Survey survey(const Arrays<Key>& arrays) {
  Survey result;
  Kokkos::parallel_reduce(
      "sort_benchmark::survey", Range(0, arrays.keys.size()),
      KOKKOS_LAMBDA(Size i, std::uint64_t& hash, Size& descents) {
        Size begin = 0;
        for (int low = 0, high = arrays.offsets.extent_int(0) - 1; high - low > 1; begin = arrays.offsets(low)) {
          const int middle = (low + high) / 2;
          (arrays.offsets(middle) <= i ? low : high) = middle;
        }
        const std::uint64_t payload = arrays.payload.size() > 0 ? arrays.payload(i) : 0;
        hash += mix(mix(mix(begin) + bits_of(arrays.keys(i))) + payload);
        if (i > begin && arrays.keys(i) < arrays.keys(i - 1)) ++descents;
      },
      result.hash, result.descents);
  return result;
}

/// Positions in range that ascend strictly, by key and then by themselves, are each there once.
inline bool is_stable_order(const Vector<double>& keys, const Vector<Size>& order) {
  Size faults = 0;
  Kokkos::parallel_reduce(
      "sort_benchmark::survey", Range(1, keys.size()),
      KOKKOS_LAMBDA(Size i, Size & wrong) {
        const std::size_t a = order(i - 1), b = order(i);
        wrong += a >= keys.size() || b >= keys.size() || keys(b) < keys(a) || (keys(b) == keys(a) && b <= a);
      },
      faults);
  return faults == 0;
}

}  // namespace sort_benchmark
