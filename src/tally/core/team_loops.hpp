// Loops and reductions that the tuned team kernels share.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/memory.hpp"
#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

/// The whole league reads `values` once: visit(T (&)[N]) gets every element in exactly one call. Each
/// thread keeps four 16-byte loads in flight where the array is contiguous.
template <class Team, class T, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void stream(const Team& team, const Array<const T>& values, const Visit& visit) {
  constexpr int width = backend::wide_bytes / sizeof(T), depth = 4;
  const Size threads = Size{team.league_size()} * team.size();
  const Size me = Size{team.league_rank()} * team.size() + team.rank();
  const Size count = values.size();
  if (values.span() != count) {
    for (Size row = me; row < values.rows; row += threads) {
      for (int c = 0; c < values.columns; ++c) {
        T one[1] = {values(row, c)};
        visit(one);
      }
    }
    return;
  }

  const Size misaligned = reinterpret_cast<std::uintptr_t>(values.data) % backend::wide_bytes / sizeof(T);
  const Size head = Kokkos::min(count, (width - misaligned) % width), packs = (count - head) / width;
  const T* body = values.data + head;
  const Size tile = Size{team.size()} * depth, tiled = packs / tile * tile;
  for (Size first = team.league_rank() * tile; first < tiled; first += team.league_size() * tile) {
    T batch[depth * width];
    TALLY_UNROLL
    for (int d = 0; d < depth; ++d) {
      T pack[width];
      backend::load_wide(pack, body + (first + d * team.size() + team.rank()) * width);
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) batch[d * width + j] = pack[j];
    }
    visit(batch);
  }
  for (Size i = tiled + me; i < packs; i += threads) {
    T pack[width];
    backend::load_wide(pack, body + i * width);
    visit(pack);
  }
  for (Size i = me; i < count - packs * width; i += threads) {
    T one[1] = {values.data[i < head ? i : i + packs * width]};
    visit(one);
  }
}

/// Combines a batch as a tree, in place. N is a power of two.
template <class Op, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION T fold_batch(T (&batch)[N]) {
  TALLY_UNROLL
  for (int i = N - 1; i > 0; --i) update<Op>(batch[i & (i - 1)], batch[i]);
  return batch[0];
}

/// Merges every thread's `value` into that of thread 0, by merge(V&, const V&). It uses one V of scratch
/// for each warp, from `byte_offset` on.
template <class Team, class V, class Merge>
KOKKOS_FORCEINLINE_FUNCTION void merge_team(const Team& team, V& value, const Merge& merge, int byte_offset = 0) {
  const auto merge_lanes = [&](int lanes) {
    TALLY_UNROLL
    for (int step = Team::warp_size / 2; step > 0; step /= 2) {
      const V other = team.shuffle(value, team.lane() + step);
      if (team.lane() < step && team.lane() + step < lanes) merge(value, other);
    }
  };
  merge_lanes(Team::warp_size);
  const int warps = team.size() / Team::warp_size;
  V* of_warp = team.template scratch<V>(byte_offset);
  if (team.lane() == 0) of_warp[team.rank() / Team::warp_size] = value;
  team.barrier();
  if (team.rank() >= Team::warp_size) return;
  if (team.lane() < warps) value = of_warp[team.lane()];
  for (int warp = team.lane() + Team::warp_size; warp < warps; warp += Team::warp_size) merge(value, of_warp[warp]);
  merge_lanes(warps);
}

}  // namespace tally::detail
