// Finishes the runs that end a stretch: the tail of one stretch, and the leads of those that follow up to the next
// head. A team takes a stretch and `lanes` columns, and its groups share out the leads, in a fixed order.
#pragma once

#include "tally/segment/gpu/walk.hpp"

namespace tally::detail {

template <class Totals>
struct JoinRuns {
  using T = typename Totals::Value;
  using Total = typename Totals::template Total<1>;

  Runs given_runs;
  Rows<T> rows;
  RowOutput<T, 1, true> output;
  Carries<typename Total::Word> carries;
  int stretches, lanes;

  [[nodiscard]] KOKKOS_FUNCTION int slabs() const { return (output.any.columns + lanes - 1) / lanes; }
  static std::size_t scratch_bytes(int team_size) { return team_size * sizeof(Slot) + sizeof(Position); }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int stretch = team.league_rank() / slabs(), groups = team.size() / lanes, group = team.rank() / lanes;
    const int column = team.league_rank() % slabs() * lanes + team.rank() % lanes;
    const Position bin = carries.last_bins[stretch];
    if (bin >= given_runs.bins) return;
    const int last = last_stretch(team, stretch), followers = last - stretch;
    const bool active = group < groups && column < output.any.columns;

    Slot* const slots = team.template scratch<Slot>();
    auto* const doubts = reinterpret_cast<Position*>(slots + team.size());
    Total total = Total::identity();
    if (active) {
      if (group == 0) total = carries.tail(stretch).template load<Total>(column);
      TALLY_UNROLL_8
      for (int next = stretch + 1 + group; next <= last; next += groups) {
        total.merge(carries.lead(next).template load<Total>(column));
      }
      slots[team.rank()].total = total;
    }
    if (team.rank() == 0) *doubts = 0;
    team.barrier();
    bool doubt = false;
    if (active && group == 0) {
      for (int other = 1; other < groups && other < followers; ++other) {
        total.merge(slots[team.rank() + other * lanes].total);
      }
      doubt = !output.template add<Totals>(bin, total, {column, 1, 1}, false);
    }
    if constexpr (Totals::exact) {
      if (doubt) team.add(doubts, Position{1});
      team.barrier();
      if (*doubts > 0) sum_again_together(team, *this, bin, column, doubt);
    }
  }

 private:
  union Slot {
    Total total;
    std::int64_t word;
  };

  /// The last stretch that the run at the end of `stretch` can reach into.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int last_stretch(const Team& team, int stretch) const {
    for (int first = stretch + 1; first < stretches; first += Team::warp_size) {
      const int next = first + team.lane();
      const auto heads = team.ballot(next < stretches && carries.last_bins[next] != continues);
      if (heads != 0) return first + Kokkos::countr_zero(heads);
    }
    return stretches - 1;
  }

  /// The slow path, for a run that may be long: the groups share its positions, and add their accumulators up.
  template <class Team>
  TALLY_COLD KOKKOS_FUNCTION static void sum_again_together(const Team team, const JoinRuns self, Position bin,
                                                            int column, bool doubt) {
    const int groups = team.size() / self.lanes, group = team.rank() / self.lanes, lane = team.rank() % self.lanes;
    Slot* const slots = team.template scratch<Slot>();
    if (group == 0) slots[lane].word = doubt ? 1 : 0;
    team.barrier();
    const Runs runs = self.given_runs.resolved();
    const Interval run = runs.run_of(bin);
    Accumulator<T> sum;
    if (group < groups && slots[lane].word != 0) {
      sum = accumulate_column(runs, self.rows, {run.begin + group, run.end}, groups, column);
      sum.carry();
    }
    for (std::int64_t& word : sum.words) {
      team.barrier();
      slots[team.rank()].word = word;
      team.barrier();
      for (int other = 1; doubt && other < groups; ++other) word += slots[other * self.lanes + lane].word;
    }
    const AnyArray<T>& out = self.output.any;
    if (doubt) out.store(bin, column, (sum += out(bin, column)).value(rounding_for(out)));
  }
};

}  // namespace tally::detail
