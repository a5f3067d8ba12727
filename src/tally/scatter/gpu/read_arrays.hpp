// How a team reads an index array and a value array into its cache.
//
// Each warp takes a tile of updates_per_thread updates for each lane. Where the indices have runs the arrangement is
// blocked, so that a lane holds consecutive updates and can aggregate them. Otherwise it is warp-striped, so that the
// global atomics of neighbouring lanes coalesce wherever their bins are neighbours too.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/scatter/gpu/aggregate.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <class Index, class T>
KOKKOS_FORCEINLINE_FUNCTION bool takes_wide_loads(const ArraySource<Index, T>& source) {
  return source.is_flat() && backend::is_wide_aligned(source.indices.data) &&
         backend::is_wide_aligned(source.values.data);
}

/// Whole tiles of contiguous scalars. The loads of the next tile are in flight while this one is added.
template <bool Blocked, TeamHandle Team, UpdateTarget Target, class Index, class T>
KOKKOS_FORCEINLINE_FUNCTION void read_tiles(const CacheWriter<Team, Target>& writer, const Index* bins, const T* values,
                                            int count) {
  constexpr int width = updates_per_thread;
  const Team& team = writer.team;
  const int step = team.size() * width;
  Index next_bins[width] = {};
  T next_values[width] = {};
  const auto fetch = [&](int i) {
    if constexpr (Blocked) {
      backend::load_wide(next_bins, bins + i);
      backend::load_wide(next_values, values + i);
    } else {
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) {
        next_bins[j] = backend::load_once(bins + i + j * Team::warp_size);
        next_values[j] = backend::load_once(values + i + j * Team::warp_size);
      }
    }
  };
  int i = team.rank() * width - (Blocked ? 0 : team.lane() * (width - 1));
  if (i < count) fetch(i);
  for (; i < count; i += step) {
    Key keys[width];
    T terms[width];
    TALLY_UNROLL
    for (int j = 0; j < width; ++j) {
      keys[j] = key_of(writer.target, static_cast<Size>(next_bins[j]), 0);
      terms[j] = next_values[j];
    }
    if (i + step < count) fetch(i + step);
    if constexpr (Blocked) {
      writer.add_runs(keys, terms);
    } else {
      writer.add_each(keys, terms);
    }
  }
}

/// Any strides and any number of components. Where a bin's components are contiguous, neighbouring lanes take them:
/// `interleaved` components of each item are then numbered as consecutive updates.
template <TeamHandle Team, UpdateTarget Target, class Index, class T>
KOKKOS_FORCEINLINE_FUNCTION void read_strided(const CacheWriter<Team, Target>& writer,
                                              const ArraySource<Index, T>& source, Interval items, bool has_runs) {
  constexpr int width = updates_per_thread;
  const Team& team = writer.team;
  const Target& target = writer.target;
  const unsigned interleaved = target.out.column_stride == 1 && !has_runs ? source.values.columns : 1;
  const unsigned count = static_cast<unsigned>(items.size()) * interleaved, step = team.size() * width;
  const unsigned stride = has_runs ? 1 : Team::warp_size, lane = team.lane() * (has_runs ? width : 1);
  const unsigned tile = (team.rank() - team.lane()) * width;
  // Steps through (item, component) without a division.
  const auto advance = [&](unsigned& item, unsigned& c, unsigned more_items, unsigned more_components) {
    c += more_components;
    item += more_items + (c >= interleaved ? 1 : 0);
    c -= c >= interleaved ? interleaved : 0;
  };
  const unsigned stride_items = stride / interleaved, step_items = step / interleaved;
  for (int column = 0; column < source.values.columns && tile < count; column += static_cast<int>(interleaved)) {
    unsigned first_item = (tile + lane) / interleaved, first_c = (tile + lane) % interleaved;
    for (unsigned i = tile; i < count; i += step) {
      Key keys[width];
      T terms[width];
      unsigned item = first_item, c = first_c;
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) {
        const Size row = items.begin + Kokkos::min<Size>(item, items.size() - 1);  // no branch before the loads
        const Key key = key_of(target, static_cast<Size>(source.indices(row)), column + static_cast<int>(c));
        terms[j] = source.values(row, column + static_cast<int>(c));
        keys[j] = item < items.size() ? key : no_key;
        advance(item, c, stride_items, stride - stride_items * interleaved);
      }
      advance(first_item, first_c, step_items, step - step_items * interleaved);
      writer.add(keys, terms, has_runs);
    }
  }
}

/// The items begin at a multiple of a warp's tile, and with their components number less than 2^31.
template <TeamHandle Team, UpdateTarget Target, class Index, class T>
KOKKOS_FORCEINLINE_FUNCTION void read_updates(const CacheWriter<Team, Target>& writer,
                                              const ArraySource<Index, T>& source, Interval items, bool has_runs) {
  if (has_runs ? takes_wide_loads(source) : source.is_flat()) {
    const Index* bins = source.indices.data + items.begin;
    const T* values = source.values.data + items.begin;
    const int tiled = static_cast<int>(items.size() - items.size() % (Team::warp_size * updates_per_thread));
    items.begin += tiled;
    if (has_runs) {
      read_tiles<true>(writer, bins, values, tiled);
    } else {
      read_tiles<false>(writer, bins, values, tiled);
    }
  }
  read_strided(writer, source, items, has_runs);
}

}  // namespace tally::detail
