// A team in Kokkos alone: the twin of NativeTeam. Kokkos has no shuffle or vote, so each thread is a
// warp of its own, and kernels written for any warp size work unchanged.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tally/backend/launcher.hpp"

namespace tally::backend {

template <class Member>
class PortableTeam {
 public:
  using Mask = std::uint32_t;
  static constexpr int warp_size = 1;

  KOKKOS_FUNCTION PortableTeam(const Member& member, std::byte* scratch, LeagueSlice slice)
      : member_(member), scratch_(scratch), slice_(slice) {}

  KOKKOS_FUNCTION int rank() const { return member_.team_rank(); }
  KOKKOS_FUNCTION int size() const { return member_.team_size(); }
  KOKKOS_FUNCTION int league_rank() const { return slice_.first_team + member_.league_rank(); }
  KOKKOS_FUNCTION int league_size() const { return slice_.league_size; }
  KOKKOS_FUNCTION void barrier() const { member_.team_barrier(); }
  /// The team's scratch, aligned to 16 bytes.
  template <class T>
  KOKKOS_FUNCTION T* scratch(std::size_t byte_offset = 0) const {
    return reinterpret_cast<T*>(scratch_ + byte_offset);
  }

  // Every lane of a warp must make these calls together.
  KOKKOS_FUNCTION int lane() const { return 0; }
  KOKKOS_FUNCTION void warp_barrier() const {}
  KOKKOS_FUNCTION Mask ballot(bool vote) const { return vote ? 1 : 0; }
  KOKKOS_FUNCTION bool all(bool vote) const { return vote; }
  KOKKOS_FUNCTION bool any(bool vote) const { return vote; }
  /// The value that lane `source` (modulo the warp size) passed.
  template <class T>
  KOKKOS_FUNCTION T shuffle(T value, int /*source*/) const {
    return value;
  }
  /// Whether the whole warp is here now, and so may make those calls inside divergent code.
  KOKKOS_FUNCTION bool converged() const { return true; }

  // Atomics on scratch.
  template <class T>
  KOKKOS_FUNCTION void add(T* place, T value) const {
    if (size() > 1) {
      Kokkos::atomic_add(place, value);
    } else if constexpr (std::is_integral_v<T>) {
      *place = static_cast<T>(static_cast<std::make_unsigned_t<T>>(*place) + value);
    } else {
      *place += value;
    }
  }
  KOKKOS_FUNCTION std::uint32_t fetch_add(std::uint32_t* place, std::uint32_t value) const {
    return Kokkos::atomic_fetch_add(place, value);
  }
  template <class Word>
  KOKKOS_FUNCTION Word compare_exchange(Word* place, Word expected, Word value) const {
    return Kokkos::atomic_compare_exchange(place, expected, value);
  }
  template <class Word>
  KOKKOS_FUNCTION Word load(const Word* place) const {
    return Kokkos::atomic_load(place);
  }

 private:
  const Member& member_;
  std::byte* scratch_;
  LeagueSlice slice_;
};

}  // namespace tally::backend
