// Long runs cut into pieces, so that one huge bin is shared by the whole device.
#pragma once

#include "tally/plan/runs.hpp"

namespace tally::detail {

struct Piece {
  Position begin, end;  ///< in Runs::order
  Position bin;
  Position slot;   ///< of its partial result, where the run has several pieces
  Position count;  ///< of the run's pieces in its first, and 0 in the others
};

struct Pieces {
  const Piece* list = nullptr;
  Size count = 0, slots = 0;
};

/// A run up to this long is one thread's work; a longer one is cut into pieces, for several lanes each.
template <class Exec>
inline constexpr Size longest_short_run = on_host<Exec> ? 1024 : 20;

template <class Exec>
struct CutRuns {
  using value_type = std::uint64_t;  // pieces in the high half, slots in the low
  Runs runs;
  Piece* list;

  KOKKOS_FUNCTION void operator()(Size run, value_type& before, bool last) const {
    constexpr Size piece_length = 2048;  // pays for a warp's merge, and keeps partial results few
    constexpr Size most_pieces = 8192;   // fill a device, and one warp still adds them up quickly
    const Size begin = runs.starts[run], length = runs.starts[run + 1] - begin;
    if (length <= longest_short_run<Exec>) return;
    const Size count = Kokkos::min(divide_up(length, piece_length), most_pieces);
    for (Size p = 0; last && list && p < count; ++p) {
      const Interval part = share(length, p, count);
      list[(before >> 32) + p] = {Position(begin + part.begin), Position(begin + part.end), runs.bins[run],
                                  Position(before + p), Position(p == 0 ? count : 0)};
    }
    before += count << 32 | (count > 1 ? count : 0);
  }
};

template <class Exec>
[[gnu::noinline]] Pieces cut_runs(Context<Exec>& context, const Runs& runs) {
  const Range<Exec> all(context.exec, 0, runs.count);
  std::uint64_t total = 0;
  Kokkos::parallel_scan("tally::plan::count_pieces", all, CutRuns<Exec>{runs, nullptr}, total);
  const Size count = static_cast<Size>(total >> 32);
  Piece* list = context.template take<Piece>(count);
  Kokkos::parallel_scan("tally::plan::pieces", all, CutRuns<Exec>{runs, list}, total);
  return {list, count, static_cast<Position>(total)};
}

}  // namespace tally::detail
