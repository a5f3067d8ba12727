// The second half of a partitioned exact sum. A team takes one bucket after another, and is alone in writing its bins.
//
// It reads the bucket twice. The first pass finds each bin's largest exponent, and the second adds the terms in fixed
// point below that (exact/fixed_point.hpp), so neither an outlier nor a scale of a bin's own costs anything. The sums
// whose rounding cannot be certified, which are rare, get Accumulators in scratch and further passes.
//
// A *window* of the bucket's slots is in scratch at a time. One with more slots than scratch has places is a hash table
// of those that occur, and is halved if that overflows. So the time follows the bins touched.
#pragma once

#include "tally/scatter/gpu/exact/prepass.hpp"

namespace tally::detail {

template <class T>
struct ExactBucketsKernel {
  using Word = std::int64_t;
  using Fixed = FixedPoint<T>;
  static constexpr int words = Fixed::words, header_bytes = 32;
  /// For a place that a slot is sent to directly, and for one in a hash table.
  static constexpr int direct_bytes = words * sizeof(Word) + sizeof(int),
                       hashed_bytes = direct_bytes + sizeof(Position);
  /// The fewest places, which must hold an Accumulator.
  static constexpr Position least_places = 64;

  AnyIndices indices;
  Array<const T> values;
  Array<T> out;
  SplitUpdates<T> partition;  ///< without counters, the updates were not split: each team reads them all
  Prepass<T> prepass;
  Position places;  ///< a power of two where they are hashed
  Position window;  ///< the most slots in one
  Position listed;  ///< the most updates that a team can keep in scratch, if they were not split
  bool settles;
  Rounding rounding;

  [[nodiscard]] KOKKOS_FUNCTION std::size_t table_bytes() const {
    return header_bytes + places * (window > places ? hashed_bytes : direct_bytes);
  }
  [[nodiscard]] std::size_t scratch_bytes() const { return table_bytes() + listed * sizeof(Update<T>); }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Position tiles = partition.counters ? partition.counters->tiles : 0;
    if (partition.counters && tiles == 0) return;  // the indices ascend
    if (partition.counters && prepass.some_hot()) round_hot_bins(team);
    Table<Team> table{*this, team};
    partition.for_buckets(team, &table.header().next_bucket, [&](int bucket) {
      if (tiles == 0) list(team, bucket);
      if (settles) settle(team, bucket);
      Position length = window;
      for (Position first = 0; first < partition.map.slots;) {
        length = Kokkos::min(length, partition.map.slots - first);
        if (table.sum(tiles, bucket, first, length)) {
          first += length;
          length = length > window / 2 ? window : 2 * length;
        } else {
          length /= 2;
        }
      }
    });
  }

 private:
  struct Header {
    Position next_bucket, listed, terms, doubtful, overflowed;
  };
  static_assert(sizeof(Header) <= header_bytes);

  /// A place has its FixedPoint's words, and a state. That is 0 while it has no terms. It then holds the exponent,
  /// and above that the number of inexact terms. After the rounding, it numbers the doubtful sums from 1.
  template <class Team>
  struct Table {
    static constexpr int exponent_bits = 12, most_inexact = 1 << 18;  // with room for a team's late additions
    enum Pass { exponents, fixed_point, accumulators };

    const ExactBucketsKernel& kernel;
    const Team& team;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Header& header() const { return *team.template scratch<Header>(); }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* sums() const { return team.template scratch<Word>(header_bytes); }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int* states() const {
      return reinterpret_cast<int*>(sums() + words * kernel.places);
    }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position* keys() const {
      return reinterpret_cast<Position*>(states() + kernel.places);
    }

    /// Sums the bucket's slots from `first` on. Returns false, with nothing written, if they overflow the table.
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool sum(Position tiles, int bucket, Position first,
                                                       Position length) const {
      const bool hashed = length > kernel.places;
      const Position used = hashed ? kernel.places : length;
      const Position at_once = words * kernel.places / Accumulator<T>::word_count;
      const auto bin_at = [&](Position place) {
        return kernel.partition.map.bin(bucket, first + (hashed ? keys()[place] : place));
      };
      team.barrier();
      for (Position place = team.rank(); place < used; place += team.size()) {
        TALLY_UNROLL
        for (int w = 0; w < words; ++w) sums()[w * kernel.places + place] = 0;
        states()[place] = 0;
        if (hashed) keys()[place] = no_position;
      }
      if (team.rank() == 0) header().terms = header().doubtful = header().overflowed = 0;

      Fixed fixed{};
      Position done = 0;  // of the doubtful sums
      for (int pass = exponents;; pass = Kokkos::min<int>(pass + 1, accumulators)) {
        team.barrier();
        Position terms = 0;
        kernel.read(team, tiles, bucket, [&](const Update<T>& update) {
          Position place = kernel.partition.map.slot(update.bin) - first;
          if (place >= length || (hashed && !find(place))) return;
          ++terms;
          take(pass, fixed, place, update.term(), done, at_once);
        });
        if (pass == exponents) {
          warp_reduce(team, terms, [](Position& a, Position b) { a += b; });
          if (team.lane() == 0) team.add(&header().terms, terms);
          team.barrier();
          if (header().overflowed != 0) return false;
          if (header().terms == 0) return true;
          fixed = Fixed::for_terms(header().terms);
          continue;
        }
        team.barrier();
        if (pass == fixed_point) {
          round_all(fixed, used, bin_at);
        } else {
          for (Position place = team.rank(); place < used; place += team.size()) {
            const Position number = states()[place] - 1 - done;
            if (number < at_once)
              add_sum(kernel.out(bin_at(place)), sums() + number * Accumulator<T>::word_count, kernel.rounding);
          }
          done += at_once;
        }
        team.barrier();
        if (done >= header().doubtful) return true;
        for (Position i = team.rank(); i < words * kernel.places; i += team.size()) sums()[i] = 0;
      }
    }

   private:
    /// Turns a slot into its place in the hash table, by quadratic probing.
    KOKKOS_FORCEINLINE_FUNCTION bool find(Position& slot) const {
      constexpr int most_probes = 64;  // unlikely below a load factor of three quarters
      const Position mask = kernel.places - 1;
      Position hash = slot * golden_ratio;
      hash = (hash ^ hash >> 15) * golden_ratio >> 16;
      for (int probe = 0; probe < most_probes; ++probe) {
        const Position place = (hash + probe * (probe + 1) / 2) & mask;
        if (claim(team, keys() + place, slot)) return slot = place, true;
      }
      team.compare_exchange(&header().overflowed, 0U, 1U);
      return false;
    }

    KOKKOS_FORCEINLINE_FUNCTION void take(int pass, Fixed fixed, Position place, T term, Position done,
                                          Position at_once) const {
      int* const state = states() + place;
      if (pass == exponents) return update_atomically<Max>(state, Fixed::exponent_of(term), team);
      const int seen = team.load(state);
      if (pass == fixed_point) {
        Word digits[words];
        const bool exact = fixed.split(term, seen & ((1 << exponent_bits) - 1), digits);
        TALLY_UNROLL
        for (int w = 0; w < words; ++w) team.add(sums() + w * kernel.places + place, digits[w]);
        if (!exact && seen >> exponent_bits < most_inexact) team.add(state, 1 << exponent_bits);
      } else if (const Position number = seen - 1 - done; number < at_once) {
        Word* const sum = sums() + number * Accumulator<T>::word_count;
        Accumulator<T>::spread(term, [&](int word, Word amount) { team.add(sum + word, amount); });
      }
    }

    template <class BinAt>
    KOKKOS_FORCEINLINE_FUNCTION void round_all(Fixed fixed, Position used, const BinAt& bin_at) const {
      constexpr int batch = 4;  // loads in flight
      for (Position first = team.rank(); first < used; first += batch * team.size()) {
        int state[batch];
        Position bins[batch];
        T held[batch];
        TALLY_UNROLL
        for (int k = 0; k < batch; ++k) {
          const Position place = first + k * team.size();
          state[k] = place < used ? states()[place] : 0;
          bins[k] = state[k] != 0 ? bin_at(place) : 0;
          held[k] = state[k] != 0 ? kernel.out(bins[k]) : T{0};
        }
        TALLY_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (state[k] == 0) continue;
          const Position place = first + k * team.size();
          const int top = state[k] & ((1 << exponent_bits) - 1), inexact = state[k] >> exponent_bits;
          Word sum[words];
          TALLY_UNROLL
          for (int w = 0; w < words; ++w) sum[w] = sums()[w * kernel.places + place];
          const bool sure = top < Fixed::non_finite && inexact < most_inexact &&
                            fixed.round_into(held[k], sum, top, inexact, kernel.rounding);
          if (sure) kernel.out(bins[k]) = held[k];
          states()[place] = sure ? 0 : static_cast<int>(team.fetch_add(&header().doubtful, 1) + 1);
        }
      }
    }
  };

  /// Copies the bucket's updates to scratch, if they fit. Their positions stand in for their bins meanwhile.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void list(const Team& team, int bucket) const {
    constexpr int batch = 8;
    Position* const found = &team.template scratch<Header>()->listed;
    auto* const updates = team.template scratch<Update<T>>(table_bytes());
    if (team.rank() == 0) *found = 0;
    team.barrier();
    for (Size first = team.rank() * batch; first < indices.count; first += team.size() * batch) {
      Position bins[batch + 1];
      indices.load_run(bins, first);
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (!holds(bucket, bins[k])) continue;
        if (const Position place = team.fetch_add(found, 1); place < listed) updates[place].bin = first + k;
      }
    }
    team.barrier();
    for (Position i = team.rank(); i < *found && *found <= listed; i += team.size())
      updates[i] = Update<T>::of(indices(updates[i].bin), values(updates[i].bin));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool holds(int bucket, Position bin) const {
    return partition.map.bucket(bin) == bucket && bin < static_cast<Position>(indices.bins);
  }

  template <TeamHandle Team, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void read(const Team& team, Position tiles, int bucket, const Visit& visit) const {
    constexpr int batch = 4;  // loads in flight
    if (tiles > 0) {
      return partition.tiles.template read<batch>(team, tiles, bucket, [&](const Update<T>& update, bool valid) {
        if (valid) visit(update);
      });
    }
    const Position found = team.template scratch<Header>()->listed;
    const auto* const updates = team.template scratch<Update<T>>(table_bytes());
    for (Position i = team.rank(); i < (found <= listed ? found : indices.count); i += team.size()) {
      const Update<T> update = found <= listed ? updates[i] : Update<T>::of(indices(i), values(i));
      if (holds(bucket, update.bin)) visit(update);
    }
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void settle(const Team& team, int bucket) const {
    settle_zeros<T>(team.rank(), team.size(), partition.map.slots, [&](Size slot) {
      const Position bin = partition.map.bin(bucket, static_cast<Position>(slot));
      return bin < out.rows ? &out(bin) : nullptr;
    });
  }

  /// No bucket has an update for these bins.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void round_hot_bins(const Team& team) const {
    for (int slot = team.rank() * team.league_size() + team.league_rank(); slot < prepass.hot.slots;
         slot += team.size() * team.league_size()) {
      if (const Position bin = prepass.hot.bins[slot]; bin != no_position)
        add_sum(out(bin), prepass.sum_of(slot), rounding);
    }
  }

  TALLY_COLD KOKKOS_FUNCTION static void add_sum(T& held, const Word* words_of_sum, Rounding mode) {
    Accumulator<T> sum;
    for (int i = 0; i < Accumulator<T>::word_count; ++i) sum.words[i] = words_of_sum[i];
    held = (sum += held).value(mode);
  }
};

}  // namespace tally::detail
