// Runs stages of the bitonic network on each tile of an array. One team loads a tile into scratch, sorts it there and
// writes it back.
#pragma once

#include <algorithm>

#include "tally/core/teams.hpp"
#include "tally/sort/gpu/network.hpp"

namespace tally::detail::sorting {

/// The usual tile has work for 2^8 threads: four such teams share a multiprocessor and hide each other's barriers.
template <class I>
inline constexpr int usual_tile_bits = register_bits<I> + 8;

/// The largest tile, up to 2^wanted places, that fits in scratch beside `other_bytes`.
template <class I>
int tile_bits_within(const backend::Limits& limits, int wanted, int other_bytes = 0) {
  int bits = wanted;
  while (static_cast<std::size_t>(Tile<I>::bytes(bits)) + other_bytes > limits.scratch) --bits;
  return bits;
}

/// The tile for sorting `size` keys tile by tile: twice the usual one saves a stage through device memory.
template <class I>
int tile_bits_for(const backend::Limits& limits, Size size) {
  return tile_bits_within<I>(limits, std::clamp(bits_for(size), register_bits<I> + 1, usual_tile_bits<I> + 1));
}

template <class I, class Exec>
int tile_team_size(const Context<Exec>& context, const backend::Limits& limits, int tile_bits) {
  return team_size_for(context, limits, 1 << (tile_bits - register_bits<I>), network_threads<I>);
}

template <class I>
struct TileKernel {
  Records<I> records;
  int bits;
  Stages stages;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Tile<I> tile(team.template scratch<std::byte>(), bits);
    const Size begin = Size{team.league_rank()} << bits;
    const Records<I> mine = records.slice({begin, Kokkos::min(begin + tile.places, records.size)});
    const int size = static_cast<int>(mine.size);
    const auto holds_key = [&](int place) { return place < size; };
    tile.fill(team, mine, [&](int place) { return place < size ? place : 0; }, holds_key);
    tile.sort(team, stages, holds_key);
    tile.drain(team, mine, [](int place) { return place; }, holds_key);
  }
};

template <class Exec, class I>
void run_on_tiles(const char* label, const Context<Exec>& context, const Records<I>& records, int bits, Stages stages) {
  const backend::Shape shape{static_cast<int>(divide_up(records.size, Size{1} << bits)),
                             tile_team_size<I>(context, backend::limits(context.exec), bits),
                             static_cast<std::size_t>(Tile<I>::bytes(bits))};
  backend::launch<network_threads<I>>(label, context.exec, shape, TileKernel<I>{records, bits, stages});
}

}  // namespace tally::detail::sorting
