// The zeros and ones that stand in for a sum's terms, to show that none is lost.
#pragma once

#include "runtime/mix.hpp"
#include "runtime/types.hpp"

namespace tally::runtime {

/// Each position is a one in exactly one round. A hash picks it, so that two bins with equally many terms
/// still get different counts.
struct Probe {
  int round = 0;
  int rounds = 0;  ///< 0 for the real terms

  KOKKOS_FUNCTION static int round_of(Size position, int rounds) {
    return static_cast<int>((mix(position) >> 32) * rounds >> 32);
  }
  [[nodiscard]] KOKKOS_FUNCTION int operator()(Size position) const {
    return round_of(position, rounds) == round ? 1 : 0;
  }
};

}  // namespace tally::runtime
