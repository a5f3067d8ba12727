// The radix key transform: a bijection from a number's bits to an unsigned word, its *code*, whose order is the
// number's. Floats run from -inf to -0, then from +0 to +inf, and end with the NaNs in the order of their bits.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

namespace tally::detail {

/// The kind of number is a run-time value, so that a kernel is compiled once for each width, not for each type.
template <class Word>
struct KeyOrder {
  static_assert(std::is_same_v<Word, std::uint32_t> || std::is_same_v<Word, std::uint64_t>);
  static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  static constexpr Word infinity = static_cast<Word>(sizeof(Word) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  static constexpr Word minus_infinity = sign | infinity;

  bool floating = false;
  Word flip = 0;  ///< an integer's sign bit, if it has one

  template <class Key>
  KOKKOS_FUNCTION static constexpr KeyOrder of() {
    static_assert(sizeof(Key) == sizeof(Word));
    return {std::is_floating_point_v<Key>, std::is_signed_v<Key> ? sign : Word{0}};
  }

  // The negative NaNs are their own codes, and the codes of all other floats are shifted down to make room for them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word encode(Word bits) const {
    if (!floating) return bits ^ flip;
    const Word number = mirror_negative(bits) + (infinity + 1);
    return bits > minus_infinity ? bits : number;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word decode(Word code) const {
    if (!floating) return code ^ flip;
    const Word number = mirror_negative(code - (infinity + 1));
    return code > minus_infinity ? code : number;
  }

  /// Calls body(order) with a copy that the compiler knows to be floating or not, which keeps the branch out of loops.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void with_kind(const Body& body) const {
    if (floating) {
      body(KeyOrder{true});
    } else {
      body(KeyOrder{false, flip});
    }
  }

 private:
  /// Inverts all but the sign of a negative word, without a branch that random signs would defeat.
  KOKKOS_FORCEINLINE_FUNCTION static Word mirror_negative(Word word) {
    return word ^ (static_cast<Word>(static_cast<std::make_signed_t<Word>>(word) >> (8 * sizeof(Word) - 1)) >> 1);
  }
};

}  // namespace tally::detail
