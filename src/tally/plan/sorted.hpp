// sorted: the plan sorts the updates' positions by bin, and each application gathers: a segmented reduction
// with no atomics. A short run is one thread's work, and a long one is cut into pieces whose partial results a
// second kernel adds up. The order is fixed, so the bits repeat on one backend; built with tally::Exact they
// are those of the true sum. Wins where neighbouring bins take neighbouring values, as in a mesh. Extra
// memory: 4 to 5 bytes for each update and 8 for each bin that takes one.
#pragma once

#include <algorithm>
#include <memory>

#include "tally/core/teams.hpp"
#include "tally/plan/pieces.hpp"
#include "tally/plan/totals.hpp"

namespace tally {

struct Sorted {
  static constexpr std::string_view name = "sorted";
};

namespace detail {

/// The components that one round of kernels takes, and that the partial results have room for.
inline constexpr int plan_components = 4;
/// The lanes for a short piece: their loads of positions fill a sector of memory.
inline constexpr int few_lanes = 8;

template <class Totals, class T, class Exec>
struct SortedKernels {
  Runs runs;
  Pieces pieces;
  typename Totals::Partial* partials;
  Array<const T> values;
  Array<T> out;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stretch<T> stretch(Size begin, Size end, int c) const {
    return {runs.order, &values(0, c), values.row_stride, begin, end};
  }

  /// On a GPU, neighbouring threads take the components of one run, which lie together.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task) const {
    const Size run = on_host<Exec> ? task : out.columns == 3 ? task / 3 : task >> (out.columns / 2);
    const Size begin = runs.starts[run], end = runs.starts[run + 1], bin = runs.bins[run];
    if (end - begin > longest_short_run<Exec>) return;
    const int first = on_host<Exec> ? 0 : static_cast<int>(task - run * out.columns);
    for (int c = first; c < (on_host<Exec> ? out.columns : first + 1); ++c) {
      Totals::add(OneLane{}, stretch(begin, end, c), out(bin, c), nullptr);
    }
  }

  /// A few lanes for each piece, where most are too short to pay for a whole warp.
  struct ForShortPieces {
    SortedKernels self;

    template <class Team>
    KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
      const WarpPart<Team, std::min(few_lanes, Team::warp_size)> lanes{team};
      const Size number = (Size{team.league_rank()} * team.size() + team.rank()) / lanes.warp_size;
      const bool idle = number >= self.pieces.count;
      const Piece piece = idle ? Piece{0, 0, 0, 0, 1} : self.pieces.list[number];  // an empty run
      for (int c = 0; c < self.out.columns; ++c) {
        T nowhere = 0;
        auto* partial = piece.count == 1 ? nullptr : self.partials + c * self.pieces.slots + piece.slot;
        Totals::add(lanes, self.stretch(piece.begin, piece.end, c), idle ? nowhere : self.out(piece.bin, c), partial);
      }
    }
  };

  /// A warp for each piece, and afterwards for each run of several pieces.
  template <bool Afterwards>
  struct ForPieces {
    SortedKernels self;

    template <class Team>
    KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
      const Size number = (Size{team.league_rank()} * team.size() + team.rank()) / Team::warp_size;
      if (number >= self.pieces.count) return;
      const Piece piece = self.pieces.list[number];
      for (int c = 0; c < self.out.columns; ++c) {
        auto* partial = piece.count == 1 ? nullptr : self.partials + c * self.pieces.slots + piece.slot;
        if constexpr (!Afterwards) {
          Totals::add(team, self.stretch(piece.begin, piece.end, c), self.out(piece.bin, c), partial);
        } else if (piece.count > 1) {
          Totals::add(team, partial, piece.count, self.out(piece.bin, c));
        }
      }
    }
  };
};

template <class Totals, class T, class Exec>
class SortedPlan final : public PlanBase<T, Exec> {
 public:
  SortedPlan(Context<Exec> context, const AnyIndices& indices)
      : runs_(find_runs(context, indices)),
        pieces_(cut_runs(context, runs_)),
        partials_(context.template take<typename Totals::Partial>(pieces_.slots * plan_components)),
        limits_(backend::limits(context.exec)),
        team_size_(team_size_for(context, limits_, most_threads, most_threads)),
        short_pieces_(indices.count < pieces_.count * short_piece) {}

  void apply(const Exec& exec, Array<const T> values, Array<T> out) const override {
    using Kernels = SortedKernels<Totals, T, Exec>;
    const auto shape = [&](int lanes) {
      return backend::Shape{static_cast<int>(divide_up(pieces_.count * lanes, team_size_)), team_size_};
    };
    for (int first = 0; first < out.columns; first += plan_components) {
      Kernels kernels{runs_, pieces_, partials_, values, out};
      kernels.values.data = &values(0, first);
      kernels.out.data = &out(0, first);
      kernels.out.columns = std::min(out.columns - first, plan_components);
      const Size tasks = runs_.count * (on_host<Exec> ? 1 : kernels.out.columns);
      Kokkos::parallel_for("tally::plan::sorted::short", Range<Exec>(exec, 0, tasks), kernels);
      if (short_pieces_) {
        backend::launch<most_threads>("tally::plan::sorted::long", exec, shape(std::min(few_lanes, limits_.warp_size)),
                                      typename Kernels::ForShortPieces{kernels});
      } else {
        backend::launch<most_threads>("tally::plan::sorted::long", exec, shape(limits_.warp_size),
                                      typename Kernels::template ForPieces<false>{kernels});
      }
      if (pieces_.slots == 0) continue;
      backend::launch<most_threads>("tally::plan::sorted::merge", exec, shape(limits_.warp_size),
                                    typename Kernels::template ForPieces<true>{kernels});
    }
  }

 private:
  static constexpr int most_threads = 128;  // small teams, since their warps finish at different times
  static constexpr Size short_piece = 128;  // at a higher mean, a few long pieces would hold up the rest
  Runs runs_;
  Pieces pieces_;
  typename Totals::Partial* partials_;
  backend::Limits limits_;
  int team_size_;
  bool short_pieces_;
};

template <class Op, class T, class Exec>
std::unique_ptr<PlanBase<T, Exec>> make_plan(Sorted, const Context<Exec>& context, const AnyIndices& indices) {
  return std::make_unique<SortedPlan<PlainTotals<Op, T>, T, Exec>>(context, indices);
}

template <class Op, class T, class Exec>
std::unique_ptr<PlanBase<T, Exec>> make_plan(Exact, const Context<Exec>& context, const AnyIndices& indices) {
  if constexpr (rounds<Op, T>) {
    if (context.ranks) fail<Unsupported>("an exact plan serves one rank; scatter_add with Exact serves several");
    return std::make_unique<SortedPlan<ExactTotals<T>, T, Exec>>(context, indices);
  } else {
    return make_plan<Op, T>(Sorted{}, context, indices);  // nothing rounds, so any order is exact
  }
}

}  // namespace detail
}  // namespace tally
