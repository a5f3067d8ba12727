// How a team of `cached` reads a stretch of updates into its cache.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/scatter/sources.hpp"
#include "tally/scatter/targets.hpp"
#include "tally/scatter/team_cache.hpp"
#include "tally/scatter/warp_runs.hpp"

namespace tally::detail {

/// Updates that a thread takes from arrays at once.
inline constexpr int feed_width = 4;

template <class Target>
KOKKOS_FORCEINLINE_FUNCTION Key key_of(const Target& target, Size bin, int component) {
  const Size row = target.row(bin);
  return target.out.has_row(row)
             ? Key(row) * Key(target.out.row_stride) + Key(component) * Key(target.out.column_stride)
             : no_key;
}

template <class Team, class Target>
struct TeamFeed {
  using Op = typename Target::Op;
  using Word = typename Target::Word;
  using Cache = TeamCache<Op, Word, Team>;
  static constexpr int width = feed_width;

  const Team& team;
  const Target& target;
  Cache& cache;

  /// A functor's updates come one at a time. Lanes work together whenever the whole warp arrives together.
  template <class Source>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Source& source, Interval items, bool has_runs) const {
    using T = typename Source::Value;
    if constexpr (Team::warp_size > 1) {
      if (!has_runs && cache.table != Cache::Table::closed) return add_pairs(source, items);
    }
    auto sink = [&](Size bin, int c, T value) {
      const Key keys[1] = {key_of(target, bin, c)};
      const T values[1] = {value};
      if (has_runs && team.converged()) {
        add_runs(keys, values);
      } else {
        add_each(keys, values);
      }
    };
    for (Size first = items.begin; first < items.end; first += team.size()) {
      team.warp_barrier();
      if (first + team.rank() < items.end) source.visit(first + team.rank(), sink);
    }
  }

  /// Threads take the items as they do an array's in add_tiles().
  template <BatchedSource Source>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Source& source, Interval items, bool has_runs) const {
    auto sink = [&](const Size(&bins)[width], const typename Source::Value(&terms)[width]) {
      Key keys[width];
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) keys[j] = key_of(target, bins[j], 0);
      if (has_runs) {
        add_runs(keys, terms);
      } else {
        add_each(keys, terms);
      }
    };
    const int apart = has_runs ? 1 : Team::warp_size, lane = team.lane() * (has_runs ? width : 1);
    for (Size tile = items.begin + (team.rank() - team.lane()) * width; tile < items.end; tile += team.size() * width) {
      source.template visit_batch<width>({tile + lane, items.end}, apart, sink);
    }
  }

  /// The items begin at a multiple of a warp's tile, and with their components number less than 2^31.
  template <class Index, class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(const ArraySource<Index, T>& source, Interval items, bool has_runs) const {
    const bool flat = source.is_flat();
    if (flat && (!has_runs ||
                 (backend::is_wide_aligned(source.indices.data) && backend::is_wide_aligned(source.values.data)))) {
      const Index* bins = source.indices.data + items.begin;
      const T* values = source.values.data + items.begin;
      const int tiled = static_cast<int>(items.size() - items.size() % (Team::warp_size * width));
      items.begin += tiled;
      if (has_runs) {
        add_tiles<true>(bins, values, tiled);
      } else {
        add_tiles<false>(bins, values, tiled);
      }
    }
    add_any(source, items, has_runs);
  }

 private:
  /// An item's next update often goes next to its last, and memory merges such atomics only where one instruction
  /// of a warp makes both. So two lanes trade: together they add a pair of the one's, then a pair of the other's.
  template <class Source>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(const Source& source, Interval items) const {
    using T = typename Source::Value;
    const bool odd = (team.lane() & 1) != 0;
    const auto trade = [&](auto& pair) {
      const auto received = team.shuffle(odd ? pair[0] : pair[1], team.lane() ^ 1);
      pair[0] = odd ? received : pair[0];
      pair[1] = odd ? pair[1] : received;
    };
    for (Size first = items.begin; first < items.end; first += team.size()) {
      Key held_key[1] = {};
      T held[1] = {};
      bool holding = false;
      auto sink = [&](Size bin, int c, T value) {
        if (holding) {
          Key keys[2] = {held_key[0], key_of(target, bin, c)};
          T terms[2] = {held[0], value};
          if (team.converged()) {
            trade(keys);
            trade(terms);
          }
          add_each(keys, terms);
        } else {
          held_key[0] = key_of(target, bin, c);
          held[0] = value;
        }
        holding = !holding;
      };
      team.warp_barrier();
      if (first + team.rank() < items.end) source.visit(first + team.rank(), sink);
      if (holding) add_each(held_key, held);
    }
  }

  /// For runs, a thread takes neighbouring updates, to combine them. Otherwise neighbouring threads do: memory
  /// merges their atomics where their bins are neighbours too. The next tile is on its way meanwhile.
  template <bool InRuns, class Index, class T>
  KOKKOS_FORCEINLINE_FUNCTION void add_tiles(const Index* bins, const T* values, int count) const {
    const int step = team.size() * width;
    Index next_bins[width] = {};
    T next_values[width] = {};
    const auto fetch = [&](int i) {
      if constexpr (InRuns) {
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
    int i = team.rank() * width - (InRuns ? 0 : team.lane() * (width - 1));
    if (i < count) fetch(i);
    for (; i < count; i += step) {
      Key keys[width];
      T terms[width];
      TALLY_UNROLL
      for (int j = 0; j < width; ++j) {
        keys[j] = key_of(target, static_cast<Size>(next_bins[j]), 0);
        terms[j] = next_values[j];
      }
      if (i + step < count) fetch(i + step);
      if constexpr (InRuns) {
        add_runs(keys, terms);
      } else {
        add_each(keys, terms);
      }
    }
  }

  /// Any strides and components. Where a bin's components lie together, neighbouring threads take them.
  template <class Index, class T>
  KOKKOS_FORCEINLINE_FUNCTION void add_any(const ArraySource<Index, T>& source, Interval items, bool has_runs) const {
    const unsigned together = target.out.column_stride == 1 && !has_runs ? source.values.columns : 1;
    const unsigned count = static_cast<unsigned>(items.size()) * together, step = team.size() * width;
    const unsigned apart = has_runs ? 1 : Team::warp_size, lane = team.lane() * (has_runs ? width : 1);
    const unsigned tile = (team.rank() - team.lane()) * width;
    const auto advance = [&](unsigned& item, unsigned& c, unsigned more_items, unsigned more_components) {
      c += more_components;
      item += more_items + (c >= together ? 1 : 0);
      c -= c >= together ? together : 0;
    };
    const unsigned apart_items = apart / together, step_items = step / together;
    for (int column = 0; column < source.values.columns && tile < count; column += static_cast<int>(together)) {
      unsigned first_item = (tile + lane) / together, first_c = (tile + lane) % together;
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
          advance(item, c, apart_items, apart - apart_items * together);
        }
        advance(first_item, first_c, step_items, step - step_items * together);
        if (has_runs) {
          add_runs(keys, terms);
        } else {
          add_each(keys, terms);
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(int plane, Key key, Word word) const {
    if (!Target::splits || word != 0) cache.add(plane, key, word);
  }

  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_each(const Key (&keys)[N], const T (&terms)[N]) const {
    target.split(terms, SingleLane{}, [&](int plane, const Word(&words)[N]) {
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) put(plane, keys[j], words[j]);
    });
  }

  /// The whole warp adds each run of equal keys once.
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_runs(const Key (&keys)[N], const T (&terms)[N]) const {
    bool all_equal = true;
    TALLY_UNROLL
    for (int j = 1; j < N; ++j) all_equal = all_equal && keys[j] == keys[0];
    const WarpRuns<Team> runs(team, keys[0], keys[N - 1], all_equal);
    target.split(terms, team, [&](int plane, const Word(&words)[N]) {
      Word total = words[0];
      if (runs.worthwhile) {
        Word last = words[0];
        TALLY_UNROLL
        for (int j = 1; j < N; ++j) last = keys[j] == keys[j - 1] ? Op::combine(last, words[j]) : words[j];
        last = runs.template scan<Op>(team, last);
        const Word before = team.shuffle(last, team.lane() - 1);
        if (runs.continues) update<Op>(total, before);
      }
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        const int next = j + 1 < N ? j + 1 : j;
        const bool ends = j + 1 < N ? keys[next] != keys[j] : !runs.goes_on;
        if (ends) put(plane, keys[j], total);
        total = ends ? words[next] : Op::combine(total, words[next]);
      }
    });
  }
};

}  // namespace tally::detail
