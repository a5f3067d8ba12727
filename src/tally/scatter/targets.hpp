// Where the tuned kernels put updates: into the output as they are, or into the planes of an exact sum.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>

#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"
#include "tally/exact/digits.hpp"
#include "tally/primitives/warp.hpp"

namespace tally::detail {

/// A target is an array `out` of Words that combine by Op, or several planes of that shape, each out.size() past the
/// one before. split(terms, warp, put) turns N terms into words and calls put(plane, Word (&)[N]); `splits` says
/// that there may be several planes, whose words may be zero. split_one(term, put) calls put(plane, Word).
/// A GPU's scratch holds a word as a Stored.
template <class Target>
concept UpdateTarget = ReductionOp<typename Target::Op> && requires(const Target& target) {
  typename Target::Stored;
  { target.out } -> std::convertible_to<Array<typename Target::Word>>;
  { target.row(Size{}) } -> std::same_as<Size>;  // of `out`, for a bin; it may be out of range
  { target.span() } -> std::same_as<Size>;       // the words from the first plane's first to the last plane's last
  { target.planes() } -> std::same_as<int>;
  { Target::splits } -> std::convertible_to<bool>;
};

template <ReductionOp Operation, class T>
struct PlainTarget {
  using Op = Operation;
  using Word = T;
  using Stored = Word;
  static constexpr bool splits = false;
  Array<T> out;

  [[nodiscard]] KOKKOS_FUNCTION Size row(Size bin) const { return bin; }
  [[nodiscard]] KOKKOS_FUNCTION Size span() const { return out.span(); }
  [[nodiscard]] KOKKOS_FUNCTION int planes() const { return 1; }

  template <int N, WarpHandle Warp, class Put>
  KOKKOS_FORCEINLINE_FUNCTION void split(const T (&terms)[N], const Warp&, const Put& put) const {
    put(0, terms);
  }
  template <class Put>
  KOKKOS_FORCEINLINE_FUNCTION void split_one(T term, const Put& put) const {
    put(0, term);
  }
};

/// The planes of an exact sum, as a GPU chose them.
template <class T>
struct ChosenPlanes {
  Digits<T> digits;
  Size rows;               ///< of one pass
  int first_usual, usual;  ///< the planes that nearly all digits fall in
};

/// The integer planes of an exact sum, for the bins from `first_bin` on. `out` is the most significant plane.
template <class T>
struct DigitTarget {
  using Op = Sum;
  using Word = typename Digits<T>::Word;
  using Stored = Word;
  static constexpr bool splits = true;
  Array<Word> out;
  Size first_bin;
  Digits<T> digits;
  /// If this is set, the members above are only a guess. `cached` replaces them by those of this pass over the bins.
  const ChosenPlanes<T>* chosen = nullptr;
  int pass = 0;
  Size bins = 0;
  typename Digits<T>::Usual usual = {};  ///< set by `cached`, for planes that its windows hold

  [[nodiscard]] KOKKOS_FUNCTION Size row(Size bin) const { return Sum::combine(bin, -first_bin); }
  [[nodiscard]] KOKKOS_FUNCTION Size span() const { return out.size() * planes(); }
  [[nodiscard]] KOKKOS_FUNCTION int planes() const { return digits.planes(); }

  template <int N, WarpHandle Warp, class Put>
  KOKKOS_FORCEINLINE_FUNCTION void split(const T (&terms)[N], const Warp& warp, const Put& put) const {
    digits.split(terms, warp, put);
  }
  template <class Put>
  KOKKOS_FORCEINLINE_FUNCTION void split_one(T term, const Put& put) const {
    digits.split_one(term, put);
  }
};

/// Calls put(offset, word) for each word of one update, unless its bin is out of range.
template <UpdateTarget Target, class T, class Put>
KOKKOS_FORCEINLINE_FUNCTION void place_update(const Target& target, Size bin, int component, T value, const Put& put) {
  const Size row = target.row(bin);
  if (!target.out.has_row(row)) return;
  target.split_one(value, [&](int plane, typename Target::Word word) {
    put(plane * target.out.size() + target.out.offset(row, component), word);
  });
}

}  // namespace tally::detail
