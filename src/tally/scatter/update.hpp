// An update as the partitioning strategies store it.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/primitives/indices.hpp"

namespace tally::detail {

/// The most bins or updates of a partition. They are numbered in 32 bits, and an index of 32 bits is read as unsigned.
inline constexpr Size most_partitioned = 2'000'000'000;

/// A bin and a term, without padding.
template <class T>
struct alignas(sizeof(T) == 4 ? 8 : 4) Update {
  struct Words {
    std::uint32_t word[sizeof(T) / 4];
  };
  Position bin;
  Words words;

  KOKKOS_FORCEINLINE_FUNCTION static Update of(Position to, T term) { return {to, Kokkos::bit_cast<Words>(term)}; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T term() const { return Kokkos::bit_cast<T>(words); }
  KOKKOS_FORCEINLINE_FUNCTION void set_term(T term) { words = Kokkos::bit_cast<Words>(term); }
};

}  // namespace tally::detail
