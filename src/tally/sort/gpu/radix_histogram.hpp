// The first kernel of Onesweep (onesweep.hpp). In one read of the keys it makes the histogram of every byte of their
// codes, and notes which bytes differ and whether any key descends. Teams stride over the keys and count in scratch, so
// each makes one global atomic for each counter.
#pragma once

#include <cstdint>

#include "tally/backend/memory.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

inline constexpr int radix_bits = 8, radix_digits = 1 << radix_bits;

template <class Key>
KOKKOS_FORCEINLINE_FUNCTION unsigned digit_of(Key code, int byte) {
  return static_cast<unsigned>(code >> (radix_bits * byte)) & (radix_digits - 1);
}

/// What the kernels of one sort tell one another. It starts as zeros.
struct RadixState {
  static constexpr int most_bytes = 8;
  std::uint32_t histograms[most_bytes][radix_digits];
  std::uint32_t tiles_drawn[most_bytes];  ///< by step
  /// Each is 0 or 1: whether two codes differ in this byte, and in the last whether any key descends.
  std::uint32_t flags[most_bytes + 1];
};

template <class Key>
struct RadixHistogramKernel {
  static constexpr int threads = 512, teams_per_multiprocessor = 2, per_thread = sizeof(Key) == 8 ? 8 : 16;
  static constexpr int counters = sizeof(Key) * radix_digits;
  static constexpr int flags = RadixState::most_bytes + 1;
  BareKeys<Key> keys;
  RadixState* state;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto* const counts = team.template scratch<std::uint32_t>();
    for (int i = team.rank(); i < counters + flags; i += team.size()) counts[i] = 0;
    team.barrier();
    const int tile = per_thread * team.size(), offset = (team.rank() - team.lane()) * per_thread + team.lane();
    bool descends = false;
    for (Size first = Size{team.league_rank()} * tile + offset; first < keys.size;
         first += Size{team.league_size()} * tile) {
      const int left = static_cast<int>(Kokkos::min<Size>(keys.size - first, tile));
      Item<Key, NoPayload> items[per_thread];
      Key codes[per_thread];
      keys.template get_all<Team::warp_size>(items, first, left);
      keys.encode_all(items, codes);
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        if (i * Team::warp_size >= left) break;
        TALLY_UNROLL
        for (int byte = 0; byte < int{sizeof(Key)}; ++byte) {
          team.add(&counts[byte * radix_digits + digit_of(codes[i], byte)], 1U);
        }
      }
      if (!descends && left > 1) descends = any_descent<Team::warp_size>(codes, first, left);
    }
    if (descends) counts[counters + flags - 1] = 1;
    team.barrier();

    const Key first_code = keys.order.encode(keys.get(0).key);
    for (int i = team.rank(); i < counters; i += team.size()) {
      const int byte = i / radix_digits, digit = i % radix_digits;
      if (counts[i] > 0) Kokkos::atomic_add(&state->histograms[byte][digit], counts[i]);
      if (counts[i] > 0 && static_cast<unsigned>(digit) != digit_of(first_code, byte)) counts[counters + byte] = 1;
    }
    team.barrier();
    for (int f = team.rank(); f < flags; f += team.size()) {
      if (counts[counters + f] != 0) backend::publish(&state->flags[f], 1U);
    }
  }

 private:
  template <int Step>
  KOKKOS_FORCEINLINE_FUNCTION bool any_descent(const Key (&codes)[per_thread], Size first, int left) const {
    bool found = false;
    TALLY_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const int next = Kokkos::min(i * Step + 1, left - 1);
      found |= i * Step + 1 < left && keys.order.encode(keys.keys[first + next].bits) < codes[i];
    }
    return found;
  }
};

}  // namespace tally::detail::sorting
