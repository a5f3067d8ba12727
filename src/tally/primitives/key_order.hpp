// The radix key transform: a bijection from a number's bits to an unsigned word, its *code*, whose order is the
// number's. Floats run from -inf to -0, then from +0 to +inf, and end with the NaNs in the order of their bits. A
// descending order reverses all but the NaNs.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace tally::detail {

/// The kind of number is a run-time value, so that a kernel is compiled once for each width, not for each type.
template <class Word>
struct KeyOrder {
  static_assert(std::is_unsigned_v<Word> && sizeof(Word) >= 2);
  static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  static constexpr std::uint16_t half_infinity = 0x7c00, bfloat16_infinity = 0x7f80;

  bool floating = false;
  std::uint16_t narrow_infinity = 0;  ///< tells the two formats of 16 bits apart
  /// The bits to invert: an integer's sign if it has one, and then every bit to descend.
  Word flip = 0;

  /// A Key of 16 bits that is no integer is half or bfloat16, of any library.
  template <class Key>
  KOKKOS_FUNCTION static constexpr KeyOrder of() {
    static_assert(sizeof(Key) == sizeof(Word));
    if constexpr (std::is_integral_v<Key>) {
      return {false, 0, std::is_signed_v<Key> ? sign : Word{0}};
    } else if constexpr (sizeof(Key) == 2) {
      const Key one(1.0F);
      std::uint16_t bits = 0;
      memcpy(&bits, static_cast<const void*>(&one), sizeof bits);
      return {true, static_cast<std::uint16_t>(bits | sign >> 1)};  // 1 has every bit of the exponent but the highest
    } else {
      return {true};
    }
  }

  [[nodiscard]] constexpr KeyOrder reversed() const { return {floating, narrow_infinity, static_cast<Word>(~flip)}; }

  // The negative NaNs are their own codes, and the codes of all other floats are shifted down to make room for them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word encode(Word bits) const {
    if (!floating) return bits ^ flip;
    const Word number = flip_number(mirror_negative(bits)) + (infinity() + 1);
    return bits > (sign | infinity()) ? bits : number;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word decode(Word code) const {
    if (!floating) return code ^ flip;
    const Word number = mirror_negative(flip_number(code - (infinity() + 1)));
    return code > (sign | infinity()) ? code : number;
  }

  /// Calls body(order) with a copy whose kind the compiler knows, which keeps the branches out of loops.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void with_kind(const Body& body) const {
    if (!floating) {
      body(KeyOrder{false, 0, flip});
    } else if (flip == 0) {
      body(KeyOrder{true, narrow_infinity, 0});
    } else {
      body(KeyOrder{true, narrow_infinity, static_cast<Word>(~Word{0})});
    }
  }

 private:
  using Signed = std::make_signed_t<Word>;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word infinity() const {
    if constexpr (sizeof(Word) == 2) return narrow_infinity;
    return static_cast<Word>(sizeof(Word) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  }

  /// Leaves a positive NaN as it is.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word flip_number(Word word) const {
    return word ^ (static_cast<Signed>(word) > static_cast<Signed>(infinity()) ? Word{0} : flip);
  }

  /// Inverts all but the sign of a negative word, without a branch that random signs would defeat.
  KOKKOS_FORCEINLINE_FUNCTION static Word mirror_negative(Word word) {
    return word ^ (static_cast<Word>(static_cast<Signed>(word) >> (8 * sizeof(Word) - 1)) >> 1);
  }
};

}  // namespace tally::detail
