// The launch before a partitioned exact sum. Its teams find out whether the indices ascend, and settle the output's
// zeros. One of them also finds the hot bins, whose terms the split then sums in Accumulators of their own.
#pragma once

#include "tally/exact/fixed_point.hpp"
#include "tally/exact/settle.hpp"
#include "tally/scatter/gpu/partition/split.hpp"

namespace tally::detail {

/// The longest run of equal indices that one warp is given to sum. Twice as long is sure to be noticed.
inline constexpr int longest_ascending_run = 4096;

/// What the prepass leaves in global memory.
template <class T>
struct Prepass {
  HotBins hot;
  int* exponents = nullptr;        ///< of each hot bin's FixedPoint; one more says whether any bin is hot
  std::int64_t* sums = nullptr;    ///< the words of an Accumulator for each hot bin
  Position* disordered = nullptr;  ///< for each team, whether its share descends or has a long run
  int teams = 0;                   ///< 0 where the order is not looked at

  void reserve(Arena& arena) {
    hot.bins = arena.take<Position>(hot.slots);
    exponents = arena.take<int>(hot.slots + 1);
    sums = arena.take<std::int64_t>(Size{hot.slots} * Accumulator<T>::word_count);
    disordered = arena.take<Position>(teams);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool some_hot() const { return exponents[hot.slots] != 0; }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t* sum_of(int slot) const {
    return sums + slot * Accumulator<T>::word_count;
  }

  /// The whole warp calls this.
  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool ascending(const Team& team) const {
    Position any = teams == 0 ? 1 : 0;
    for (int i = team.lane(); i < teams; i += Team::warp_size) any |= disordered[i];
    return team.all(any == 0);
  }
};

template <class T>
struct PrepassKernel {
  AnyIndices indices;
  Array<const T> values;
  Array<T> settled;  ///< the output, or nothing
  Prepass<T> prepass;
  PartitionCounters* counters;

  static std::size_t scratch_bytes(int team_size) {
    return (HotBins::work_words(team_size) + 2 * hot_slots(team_size)) * sizeof(Position);
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int others = team.league_size() - 1;
    if (team.league_rank() == others) return find_hot_bins(team);
    if (prepass.teams > 0) {
      const bool ordered = is_ordered(team, share(indices.count, team.league_rank(), others, Team::warp_size));
      const Position objections = team_sum(team, ordered ? 0 : 1, team.template scratch<Position>());
      if (team.rank() == 0) prepass.disordered[team.league_rank()] = objections;
    }
    const Size threads = Size{others} * team.size(), me = Size{team.league_rank()} * team.size() + team.rank();
    settle_zeros<T>(me, threads, settled.rows, [&](Size bin) { return &settled(bin); });
    for (Size i = me; i < Size{prepass.hot.slots} * Accumulator<T>::word_count; i += threads) prepass.sums[i] = 0;
  }

 private:
  /// A warp stops at the first fault that it sees.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION bool is_ordered(const Team& team, Interval own) const {
    constexpr int batch = 8;
    const Size step = team.size() * batch;
    for (Size first = own.begin + team.rank() * batch; first - team.lane() * batch < own.end; first += step) {
      Position bins[batch + 1];
      indices.load_run(bins, first);
      const Size far = first + longest_ascending_run;
      const bool is_long = team.lane() == 0 && far < indices.count && indices(far) == bins[0];
      if (first + 2 * step < own.end) backend::prefetch_global(indices.address(first + 2 * step));
      bool fault = is_long;
      TALLY_UNROLL
      for (int k = 0; k < batch; ++k) fault |= bins[k + 1] < bins[k];
      if (team.any(fault)) return false;
    }
    return true;
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_hot_bins(const Team& team) const {
    constexpr int headroom = 3;  // for larger terms than the sample found
    const HotBins hot{team.template scratch<Position>(), prepass.hot.slots};
    int* const exponents = reinterpret_cast<int*>(hot.bins + hot.slots);
    for (int slot = team.rank(); slot < hot.slots; slot += team.size()) exponents[slot] = 0;
    const int taken = HotBins::sampled_for(indices.count / team.league_size(), team.size());
    const bool some_hot = hot.build(team, indices, {0, indices.count}, taken, hot.bins + 2 * hot.slots);
    if (team.rank() == 0) *counters = {}, prepass.exponents[hot.slots] = some_hot ? 1 : 0;
    if (!some_hot) return;
    const Size first = sampled_item({0, indices.count}, team.rank(), team.size());
    for (Size i = first; i < Kokkos::min(first + taken, indices.count); ++i) {
      const int slot = hot.find(static_cast<Position>(indices(i)));
      if (slot >= 0) update_atomically<Max>(exponents + slot, FixedPoint<T>::exponent_of(values(i)), team);
    }
    team.barrier();
    for (int slot = team.rank(); slot < hot.slots; slot += team.size()) {
      prepass.hot.bins[slot] = hot.bins[slot];
      prepass.exponents[slot] = Kokkos::min(exponents[slot] + headroom, FixedPoint<T>::non_finite - 1);
    }
  }
};

/// Sums a hot bin's terms in fixed point in scratch. One that does not fit goes to the bin's Accumulator at once.
template <class T>
struct ExactCombiner {
  using Word = std::int64_t;
  static constexpr int words = FixedPoint<T>::words, replicas = HotScratch::slot_bytes / sizeof(Word) / words;
  Prepass<T> prepass;
  FixedPoint<T> fixed;  ///< for a team's share

  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool skips(const Team& team) const {
    return prepass.ascending(team);
  }

  /// No term may be rounded.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void bypass(Update<T> (&)[N]) const {}

  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool open(const Team& team, const HotScratch& hot, const AnyIndices&,
                                                      Interval) const {
    if (!prepass.some_hot()) return false;
    for (int slot = team.rank(); slot < hot.table.slots; slot += team.size()) {
      hot.table.bins[slot] = prepass.hot.bins[slot];
      hot.exponents[slot] = prepass.exponents[slot];
    }
    for (int i = team.rank(); i < hot.table.slots * replicas * words; i += team.size()) totals(hot, 0)[i] = 0;
    team.barrier();
    return true;
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Team& team, const HotScratch& hot, int slot, T term) const {
    const int top = hot.exponents[slot];
    Word digits[words];
    if (FixedPoint<T>::exponent_of(term) > top || !fixed.split(term, top, digits))
      return add_to_sum(prepass.sum_of(slot), term);
    TALLY_UNROLL
    for (int w = 0; w < words; ++w) team.add(totals(hot, slot) + w * replicas + team.rank() % replicas, digits[w]);
  }

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void close(const Team& team, const HotScratch& hot) const {
    for (int i = team.rank(); i < hot.table.slots * words; i += team.size()) {
      const int slot = i / words, w = i % words;
      Word total = 0;
      for (int r = 0; r < replicas; ++r) total += totals(hot, slot)[w * replicas + r];
      add_to_sum(prepass.sum_of(slot), total, fixed.lowest_bit(hot.exponents[slot], w));
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Word* totals(const HotScratch& hot, int slot) {
    return reinterpret_cast<Word*>(hot.totals) + slot * replicas * words;
  }

  template <class... Term>
  TALLY_COLD KOKKOS_FUNCTION static void add_to_sum(Word* sum, Term... term) {
    Accumulator<T>::spread(term..., [sum](int word, Word amount) {
      if (amount != 0) Kokkos::atomic_add(sum + word, amount);
    });
  }
};

}  // namespace tally::detail
