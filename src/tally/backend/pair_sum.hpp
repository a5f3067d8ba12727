// Two additions of doubles in one SIMD register of a host, with a test that neither was rounded.
#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/backend/config.hpp"

namespace tally::backend {

struct alignas(16) DoublePair {
  double first, second;
};

/// Cuts a term into the bits under `mask` and the rest. It adds those to the two sums if both results are exact and
/// finite, and otherwise neither. Taking the larger operand from a rounded sum is exact, and so does not give the other
/// one back.
KOKKOS_FORCEINLINE_FUNCTION bool try_add_halves(DoublePair& sums, double term, std::uint64_t mask) {
  TALLY_STRICT_FP
#if defined(__SSE2__) && defined(__GNUC__) && !defined(__CUDACC__) && !defined(__HIP__) && !defined(TALLY_PORTABLE)
  using Vector = double __attribute__((vector_size(16)));  // unlike __m128d, it aliases only doubles
  using Words = long long __attribute__((vector_size(16)));
  const auto bits = [](Vector vector) { return reinterpret_cast<Words>(vector); };
  const auto kept = [&](Words words) { return reinterpret_cast<Vector>(bits(Vector{term, term}) & words); };
  const auto high = static_cast<long long>(mask);
  const Vector before{sums.first, sums.second}, terms = kept(Words{high, -1}) - kept(Words{0, high});
  const Vector after = before + terms;
#if defined(__SSE4_1__)
  const Words inexact = (bits(after - before) ^ bits(terms)) | (bits(after - terms) ^ bits(before));
  if (__builtin_ia32_ptestz128(inexact, inexact) == 0) return false;
#else
  const auto inexact = (after - before != terms) | (after - terms != before);
  if (__builtin_ia32_movmskpd(reinterpret_cast<Vector>(inexact)) != 0) return false;
#endif
  *reinterpret_cast<Vector*>(&sums) = after;
#else
  const auto first = Kokkos::bit_cast<double>(Kokkos::bit_cast<std::uint64_t>(term) & mask);
  const double second = term - first;
  const double a = sums.first + first, b = sums.second + second;
  if (a - sums.first != first || a - first != sums.first || b - sums.second != second || b - second != sums.second) {
    return false;
  }
  sums = {a, b};
#endif
  return true;
}

}  // namespace tally::backend
