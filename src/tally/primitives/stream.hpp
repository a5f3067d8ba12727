// A coalesced, vectorized pass of a whole launch over an array.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/memory.hpp"
#include "tally/core/any_array.hpp"

namespace tally::detail {

/// The whole league reads `values` once: visit(T (&)[N]) gets every element in exactly one call. Each
/// thread keeps four 16-byte loads in flight where the array is contiguous.
template <TeamHandle Team, class T, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void stream(const Team& team, const Array<const T>& values, const Visit& visit) {
  constexpr int width = backend::wide_bytes / sizeof(T), depth = 4;
  const Size threads = Size{team.league_size()} * team.size();
  const Size me = Size{team.league_rank()} * team.size() + team.rank();
  const Size count = values.size();
  if (!values.is_contiguous()) {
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

/// The same, with the elements widened to T, in batches of no more bytes than before.
template <class T, TeamHandle Team, class V, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void stream_as(const Team& team, const Array<const V>& values, const Visit& visit) {
  if constexpr (std::is_same_v<T, V>) {
    stream(team, values, visit);
  } else {
    stream(team, values, [&](const auto& stored) {
      constexpr int count = std::extent_v<std::remove_reference_t<decltype(stored)>>;
      constexpr int each = count > 1 ? count * sizeof(V) / sizeof(T) : 1;
      TALLY_UNROLL
      for (int first = 0; first < count; first += each) {
        T batch[each];
        TALLY_UNROLL
        for (int j = 0; j < each; ++j) batch[j] = static_cast<T>(stored[first + j]);
        visit(batch);
      }
    });
  }
}

}  // namespace tally::detail
