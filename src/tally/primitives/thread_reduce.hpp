// Reductions within one thread.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/core/operations.hpp"
#include "tally/core/size.hpp"

namespace tally::detail {

/// Reduces a batch of registers as a tree, in place. N is a power of two.
template <ReductionOp Op, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION T fold_batch(T (&batch)[N]) {
  TALLY_UNROLL
  for (int i = N - 1; i > 0; --i) update<Op>(batch[i & (i - 1)], batch[i]);
  return batch[0];
}

/// Reduces term(begin) to term(end - 1) on a host. Independent lanes let the compiler use SIMD without reordering
/// anything itself, and each lane is emptied into the wide total before its rounding errors can grow.
template <ReductionOp Op, class T, class Term>
KOKKOS_FORCEINLINE_FUNCTION Wide<Op, T> fold(Size begin, Size end, const Term& term) {
  constexpr int lanes = 128 / sizeof(T);  // four AVX2 registers hide the latency of an add
  constexpr Size block = Size{lanes} * 128;
  auto total = Op::template identity<Wide<Op, T>>();
  Size i = begin;
  while (end - i >= lanes) {
    T lane[lanes];
    for (int j = 0; j < lanes; ++j) lane[j] = term(i + j);
    const Size last = Kokkos::min(end, i + block) - lanes;
    for (i += lanes; i <= last; i += lanes) {
      for (int j = 0; j < lanes; ++j) update<Op>(lane[j], term(i + j));
    }
    for (int j = 0; j < lanes / 2; ++j) update<Op>(lane[j], lane[j + lanes / 2]);
    for (int j = 0; j < lanes / 4; ++j) update<Op>(lane[j], lane[j + lanes / 4]);
    for (int j = 0; j < lanes / 4; ++j) update<Op, Wide<Op, T>>(total, lane[j]);
  }
  T rest = Op::template identity<T>();
  for (; i < end; ++i) update<Op>(rest, term(i));
  return Op::template combine<Wide<Op, T>>(total, rest);
}

}  // namespace tally::detail
