// A host's first try at the exact sum of a few floats. A double has 29 bits more than a float, so plain additions of
// doubles lose nothing while the terms' exponents lie close together. Finding those exponents takes only integer SIMD,
// and so a quarter of the floating-point work that finding each addition's error does.
#pragma once

#include <bit>
#include <cstdint>

#include "tally/exact/certified.hpp"

namespace tally::detail {

/// N sums side by side, each of up to MostTerms terms.
template <int N, unsigned MostTerms>
class WidenedSum {
 public:
  [[gnu::always_inline]] WidenedSum() {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) sum_[j] = 0, largest_[j] = 0, least_[j] = ~std::uint32_t{0};
  }

  [[gnu::always_inline]] void add(const float (&terms)[N]) {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      const std::uint32_t size = high_bits(terms[j]), below = size - 1;  // a zero wraps round, and is never least
      sum_[j] += terms[j];
      largest_[j] = size > largest_[j] ? size : largest_[j];
      least_[j] = below < least_[j] ? below : least_[j];
    }
  }

  /// Whether no addition can have rounded, in any order.
  [[nodiscard, gnu::always_inline]] bool is_exact() const {
    constexpr int spare_bits = Format<double>::precision - Format<float>::precision - std::bit_width(MostTerms - 1);
    constexpr int to_exponent = Format<float>::precision;
    int short_of_bits = 0;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) {
      short_of_bits |= spare_bits + int(least_[j] >> to_exponent) - int(largest_[j] >> to_exponent);
    }
    return short_of_bits >= 0;
  }

  /// Only where is_exact(), as for the next.
  [[gnu::always_inline]] void round(float (&to)[N]) const {
    TALLY_SIMD
    for (int j = 0; j < N; ++j) to[j] = CertifiedTotal<float, N>::canonical(static_cast<float>(sum_[j]));
  }

  [[nodiscard, gnu::always_inline]] CertifiedTotal<float, N> certified() const {
    CertifiedTotal<float, N> total;
    TALLY_SIMD
    for (int j = 0; j < N; ++j) total.plane[0][j] = sum_[j], total.plane[1][j] = 0;
    return total;
  }

 private:
  double sum_[N];
  std::uint32_t largest_[N], least_[N];
};

}  // namespace tally::detail
