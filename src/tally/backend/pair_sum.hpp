// Two additions of doubles in one SIMD register of a host, with a test that neither was rounded.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/config.hpp"

namespace tally::backend {

struct alignas(16) DoublePair {
  double first, second;
};

/// Adds both terms if both sums are exact and finite, and otherwise neither. Taking the larger operand from a rounded
/// sum is exact, and so does not give the other one back.
KOKKOS_FORCEINLINE_FUNCTION bool try_add(DoublePair& sums, double first, double second) {
  TALLY_STRICT_FP
#if defined(__SSE2__) && defined(__GNUC__) && !defined(__CUDACC__) && !defined(__HIP__) && !defined(TALLY_PORTABLE)
  using Vector = double __attribute__((vector_size(16)));  // unlike __m128d, it aliases only doubles
  const Vector before{sums.first, sums.second}, terms{first, second}, after = before + terms;
  const auto inexact = (after - before != terms) | (after - terms != before);
  if (__builtin_ia32_movmskpd(reinterpret_cast<Vector>(inexact)) != 0) return false;
  *reinterpret_cast<Vector*>(&sums) = after;
#else
  const double a = sums.first + first, b = sums.second + second;
  if (a - sums.first != first || a - first != sums.first || b - sums.second != second || b - second != sums.second) {
    return false;
  }
  sums = {a, b};
#endif
  return true;
}

}  // namespace tally::backend
