// Checks the Views of a sort, and reduces them to words and strides.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <span>
#include <type_traits>

#include "tally/sort/payload.hpp"
#include "tally/sort/ranges.hpp"

namespace tally::detail::sorting {

template <class Key>
using WordOf = std::conditional_t<sizeof(Key) == 2, std::uint16_t, Bits<Key>>;

template <class Exec, class View>
auto key_array(const View& view) {
  require_accessible<Exec, View>();
  using Key = typename View::non_const_value_type;
  static_assert(View::rank() == 1, "tally: the keys of a sort must have rank 1");
  static_assert(sizeof(Key) == 2 ? std::is_constructible_v<Key, float>
                                 : std::is_arithmetic_v<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8),
                "tally: the keys of a sort must be integers or floating-point numbers of 16, 32 or 64 bits");
  return writable<Exec>(view);
}

template <class T>
AnyRows rows_of(const Array<T>& array) {
  return {const_cast<std::remove_const_t<T>*>(array.data), sizeof(T), array.rows, array.row_stride};
}

template <class Key>
auto ascending_order() {
  return KeyOrder<WordOf<Key>>::template of<std::remove_const_t<Key>>();
}

template <class Key, class Word>
BareKeys<Word> words_of(const Array<Key>& keys, KeyOrder<Word> ascending, const Options& options) {
  return {static_cast<Alias<Word>*>(rows_of(keys).data),        nullptr, keys.rows, keys.row_stride, 1,
          options.descending ? ascending.reversed() : ascending};
}

/// Stands for payload arrays that the kernels cannot carry beside a key, and which follow the keys' positions.
struct ByPosition {};

/// What the kernels carry: NoPayload, ByPosition, or the element of one rank-1 View of 4 or 8 bytes.
template <class... Views>
struct CarriedBy {
  using Type = std::conditional_t<sizeof...(Views) == 0, NoPayload, ByPosition>;
};
template <class View>
struct CarriedBy<View> {
  using T = typename View::value_type;
  static constexpr bool is_word = (sizeof(T) == 4 || sizeof(T) == 8) && std::alignment_of_v<T> == sizeof(T);
  using Type = std::conditional_t<View::rank() == 1 && is_word, T, ByPosition>;
};

template <class Exec, class View>
AnyRows payload_rows(const View& view) {
  require_accessible<Exec, View>();
  using T = typename View::value_type;
  static_assert(!std::is_const_v<T>, "tally: a sort writes to its keys and payload, so they must not be const");
  static_assert(std::is_trivially_copyable_v<T>, "tally: a sort copies its payload as bytes, which this type forbids");
  return AnyRows::of(view);
}

template <class Exec, class Offsets>
auto offset_array(const Offsets& view) {
  using T = typename Offsets::non_const_value_type;
  static_assert(Offsets::rank() == 1 && std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "tally: offsets must be a rank-1 View of 32-bit or 64-bit integers");
  return readable<Exec>(view);
}

template <class T>
Ranges ranges_of(const Array<const T>& offsets) {
  constexpr auto narrow = std::is_signed_v<T> ? Ranges::Bound::i32 : Ranges::Bound::u32;
  return {offsets.data, sizeof(T) == 8 ? Ranges::Bound::i64 : narrow, std::max<Size>(offsets.rows - 1, 0),
          offsets.row_stride, offsets.row_stride};
}

/// Throws unless each payload has a row for each key, and no two arrays share memory. `noun` names a payload.
[[gnu::noinline]] inline void check_arrays(const char* label, const char* noun, const AnyRows& keys,
                                           std::span<const AnyRows> payloads, const AnyRows& offsets = {}) {
  if (offsets.overlaps(keys)) fail(label, ": the offsets overlap the keys");
  for (std::size_t p = 0; p < payloads.size(); ++p) {
    const AnyRows& payload = payloads[p];
    const std::string name = payloads.size() == 1 ? std::string("the ") + noun : noun + (" " + std::to_string(p + 1));
    if (payload.rows != keys.rows)
      fail(label, ": ", keys.rows, " keys, but ", payload.rows, " ",
           payloads.size() == 1 ? noun + std::string("s") : "rows in " + name);
    check_output(label, payload.layout());
    if (payload.overlaps(keys)) fail(label, ": ", name, " overlaps the keys");
    if (payload.overlaps(offsets)) fail(label, ": the offsets overlap ", name);
    for (std::size_t other = 0; other < p; ++other) {
      if (payload.overlaps(payloads[other])) fail(label, ": ", name, " overlaps ", noun, " ", other + 1);
    }
  }
}

}  // namespace tally::detail::sorting
