// Some rounds of odd-even transposition on keys in team scratch, which sort any run of as many keys as there are rounds
// that is in order with its neighbours.
//
// A thread holds neighbouring keys in registers, and lanes exchange their outer ones by shuffles. Each warp also holds
// a halo of its neighbours' keys, so that warps need not communicate. Invariant: after r rounds, only the outer r keys
// of a halo can be wrong.
#pragma once

#include "tally/backend/unroll.hpp"
#include "tally/backend/vector_ops.hpp"
#include "tally/sort/gpu/network.hpp"

namespace tally::detail::sorting {

template <class I>
struct Transposition {
  static constexpr int per_thread = 16;  // as many keys as stay in registers
  static constexpr int margin = 64;      // room for the widest halo
  Buffer<I> buffer;

  /// The places are a multiple of what a warp holds.
  KOKKOS_FUNCTION static constexpr int bytes(int places) { return Buffer<I>::bytes(places + 2 * margin); }
  KOKKOS_FUNCTION Transposition(std::byte* scratch, int places)
      : buffer(Buffer<I>::at(scratch, places + 2 * margin).from(margin)) {}

  /// The team needs a thread for every `per_thread` keys. It begins with a barrier, and leaves each warp's keys
  /// ready for that warp.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void sort(const Team& team, int size, int rounds) const {
    // Two more keys for each lane make the halo, and a stride without bank conflicts.
    constexpr int lanes = Team::warp_size, count = per_thread + (lanes == 1 ? 4 : 2);
    constexpr int halo = (count - per_thread) * lanes / 2;
    const int begin = (team.rank() - team.lane()) * per_thread, offset = team.lane() * count - halo;
    const int first = begin + offset;
    const Buffer<I> mine = buffer.from(first);
    if (team.all(rounds < 2)) return team.barrier();
    const bool works = team.any(begin < size);  // the votes tell the compiler that no warp diverges
    for (; team.any(rounds > 0); rounds -= halo) {
      TALLY_NO_UNROLL
      for (int i = team.rank(); i < halo; i += team.size()) {
        buffer.keys[-1 - i] = 0;
        buffer.keys[size + i] = sentinel<I>().key;
      }
      team.barrier();
      I items[count] = {};
      if (works) {
        TALLY_UNROLL
        for (int i = 0; i < count; i += 2) load_two(items[i], items[i + 1], mine.from(i));
      }
      team.barrier();
      if (works) {
        TALLY_NO_UNROLL
        for (int left = Kokkos::min(rounds, +halo); team.any(left > 0); left -= 2) two_rounds(team, items);
        TALLY_UNROLL
        for (int i = 0; i < count; i += 2) {
          if (static_cast<unsigned>(offset + i) < per_thread * lanes) store_two(mine.from(i), items[i], items[i + 1]);
        }
      }
      rounds > halo ? team.barrier() : team.warp_barrier();
    }
  }

 private:
  template <TeamHandle Team, int N>
  KOKKOS_FORCEINLINE_FUNCTION static void two_rounds(const Team& team, I (&items)[N]) {
    TALLY_UNROLL
    for (int i = 0; i < N; i += 2) order_two(items[i], items[i + 1]);
    if constexpr (Team::warp_size > 1) {
      I before{team.shuffle(items[N - 1].key, team.lane() - 1), {}};
      I after{team.shuffle(items[0].key, team.lane() + 1), {}};
      if constexpr (I::has_payload) {
        before.payload = team.shuffle(items[N - 1].payload, team.lane() - 1);
        after.payload = team.shuffle(items[0].payload, team.lane() + 1);
      }
      order_two(before, items[0]);
      order_two(items[N - 1], after);
    }
    TALLY_UNROLL
    for (int i = 1; i + 1 < N; i += 2) order_two(items[i], items[i + 1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void load_two(I& a, I& b, const Buffer<I>& from) {
    typename I::Key keys[2];
    backend::load_vector(keys, from.keys);
    a.key = keys[0], b.key = keys[1];
    if constexpr (I::has_payload) {
      typename I::Payload payload[2];
      backend::load_vector(payload, from.payload);
      a.payload = payload[0], b.payload = payload[1];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void store_two(const Buffer<I>& to, const I& a, const I& b) {
    backend::store_vector(to.keys, {a.key, b.key});
    if constexpr (I::has_payload) backend::store_vector(to.payload, {a.payload, b.payload});
  }
};

}  // namespace tally::detail::sorting
