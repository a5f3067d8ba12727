// Certified rounding: the fast path of an exact sum of rows.
//
// The sum is kept as an interval that is sure to hold the true sum. Rounding is monotonic, so if both ends round
// to the same number, that number is the correctly rounded sum. Where no addition lost a bit the interval is a
// point, so ties and exact zeros are certified too. The caller sums the rare rest again in an Accumulator.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/backend/vector_ops.hpp"
#include "tally/core/values.hpp"
#include "tally/exact/expansion.hpp"

namespace tally::detail {

/// An interval in two doubles, both 0 for an empty sum. With directed rounding they are its ends. Otherwise they
/// are the rounded sum and the summed sizes of its rounding errors.
struct Enclosure {
  using Directed = backend::DirectedRounding;

  KOKKOS_FORCEINLINE_FUNCTION static void add(double& first, double& second, double term) {
    if constexpr (Directed::available) {
      merge(first, second, term, term);
    } else {
      second += Kokkos::abs(two_sum(first, term));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void merge(double& first, double& second, double other_first,
                                                double other_second) {
    if constexpr (Directed::available) {
      first = Directed::add_down(first, other_first);
      second = Directed::add_up(second, other_second);
    } else {
      second += other_second + Kokkos::abs(two_sum(first, other_first));
    }
  }

  /// Turns the two doubles into the lower and the upper end.
  KOKKOS_FORCEINLINE_FUNCTION static void to_ends(double& first, double& second) {
    if constexpr (!Directed::available) {
      // The factor covers the rounding of the errors' own sum, and the last term that of the two lines below.
      const double reach = 2 * second + Kokkos::abs(first) * 0x1p-52;
      const double radius = from_bits<double>(to_bits(reach) & (second > 0 ? ~std::uint64_t{0} : 0));
      second = first + radius;
      first -= radius;
    }
  }
};

/// N sums side by side. A sum of floats is an Enclosure. A sum of doubles is a rounded sum, in the last plane, and
/// an Enclosure of its rounding errors.
template <class T, int N>
struct CertifiedTotal {
  static constexpr bool of_doubles = std::is_same_v<T, double>;
  static constexpr int planes = of_doubles ? 3 : 2;
  using Word = double;
  Word plane[planes][N];

  KOKKOS_FORCEINLINE_FUNCTION static CertifiedTotal identity() { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION void add(const T (&terms)[N]) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      Enclosure::add(plane[0][j], plane[1][j], of_doubles ? two_sum(plane[planes - 1][j], terms[j]) : terms[j]);
    }
  }

  /// For a single sum, a term that may have more bits than a T.
  KOKKOS_FORCEINLINE_FUNCTION void add_double(double term) {
    Enclosure::add(plane[0][0], plane[1][0], of_doubles ? two_sum(plane[planes - 1][0], term) : term);
  }

  /// For a single sum, allows for an error of up to this size.
  KOKKOS_FORCEINLINE_FUNCTION void widen(double error) {
    Enclosure::merge(plane[0][0], plane[1][0], Enclosure::Directed::available ? -error : 0, error);
  }

  /// Adds a single sum to `held`, rounding once, if that can be certified. Returns whether it did.
  KOKKOS_FORCEINLINE_FUNCTION bool round_into(T& held, Rounding rounding) {
    T sum[1] = {held};
    bool sure = false;
    if (of_doubles || rounding == Rounding::to_nearest) {
      sure = fold_into(sum, Storage::same);
    } else {
      add(sum);
      Enclosure::to_ends(plane[0][0], plane[1][0]);
      sum[0] = canonical(round_to_odd(plane[0][0]));
      sure = to_bits(sum[0]) == to_bits(canonical(round_to_odd(plane[1][0])));
    }
    if (sure) held = sum[0];
    return sure;
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const CertifiedTotal& other) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      Enclosure::merge(plane[0][j], plane[1][j], other.plane[0][j], other.plane[1][j]);
      if constexpr (of_doubles) Enclosure::add(plane[0][j], plane[1][j], two_sum(plane[2][j], other.plane[2][j]));
    }
  }

  /// Adds the sums to `held`, rounding once. After `false`, neither `held` nor this total is of any use. For an output
  /// of 16 bits, `held` gets floats that round to the right ones.
  KOKKOS_FORCEINLINE_FUNCTION bool fold_into(T (&held)[N], Storage storage) {
    require_strict_arithmetic<T>();
    add(held);
    if constexpr (!of_doubles) {
      if (storage != Storage::same) return round_for_16_bits(held, storage);
    }
    Bits<T> doubt = 0;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      Enclosure::to_ends(plane[0][j], plane[1][j]);
      const double rest = of_doubles ? plane[planes - 1][j] : 0.0;
      const T lower = static_cast<T>(rest + plane[0][j]) + T{0}, upper = static_cast<T>(rest + plane[1][j]);
      // Floats cannot overflow a double, so their infinities and NaNs are the true ones. Doubles can.
      if constexpr (of_doubles) {
        doubt |= (lower != upper ? 1 : 0) | (is_finite(lower) ? 0 : 1);
        held[j] = lower;
      } else {
        doubt |= lower < upper ? 1 : 0;
        held[j] = canonical(lower);
      }
    }
    return doubt == 0;
  }

  /// What an exact sum makes of an output that takes no terms: -0 becomes +0, and a NaN the canonical one.
  KOKKOS_FORCEINLINE_FUNCTION static T canonical(T value) {
    const Bits<T> bits = to_bits(value), size = bits & ~Format<T>::sign;
    return from_bits<T>(size > Format<T>::infinity ? Format<T>::nan : size == 0 ? 0 : bits);
  }

 private:
  /// A shortcut with no branches: the floats just outside the interval nearly always round to the same 16 bits.
  template <int ExponentBits>
  KOKKOS_FORCEINLINE_FUNCTION bool floats_certify(float (&held)[N]) const {
    bool sure = true;
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      const float upper = Enclosure::Directed::narrow_up(plane[1][j]) + 0.0F;
      held[j] = Enclosure::Directed::narrow_down(plane[0][j]) + 0.0F;
      sure &= held[j] <= upper;
      sure &= backend::narrow_to_16_bits<ExponentBits>(held[j]) == backend::narrow_to_16_bits<ExponentBits>(upper);
    }
    return sure;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool round_for_16_bits(float (&held)[N], Storage storage) {
    if constexpr (Enclosure::Directed::available) {
      if (storage == Storage::f16 ? floats_certify<5>(held) : floats_certify<8>(held)) return true;
    }
    bool points = true;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      Enclosure::to_ends(plane[0][j], plane[1][j]);
      held[j] = canonical(round_to_odd(plane[0][j]));
      points &= !(plane[0][j] < plane[1][j]);
    }
    if (points) return true;
    bool sure = true;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      const float upper = canonical(round_to_odd(plane[1][j]));
      sure &= storage == Storage::f16 ? half(held[j]).bits == half(upper).bits
                                      : bfloat16(held[j]).bits == bfloat16(upper).bits;
    }
    return sure;
  }
};

}  // namespace tally::detail
