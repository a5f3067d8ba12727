// An exact sum for indices that ascend, in runs that are not long. It needs no atomics and no extra memory.
//
// A warp takes a contiguous stretch, and owns the runs that begin in it: it skips the run that it starts in, and reads
// on to the end of its last. Each lane holds a few consecutive updates. A segmented scan carries a run's total from
// lane to lane, and the lane that holds its last update rounds it into the output, with certified rounding.
#pragma once

#include "tally/primitives/gpu/run_scan.hpp"
#include "tally/scatter/gpu/exact/prepass.hpp"

namespace tally::detail {

template <class T>
struct AscendingKernel {
  static constexpr int items = 4, threads = 256, teams_per_processor = sizeof(T) == 4 ? 4 : 3;
  using Total = CertifiedTotal<T, 1>;

  AnyIndices indices;
  Array<const T> values;
  Array<T> out;
  Prepass<T> prepass;
  Rounding rounding;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr int lanes = Team::warp_size, tile = lanes * items;
    if (!prepass.ascending(team)) return;
    const int warps = team.size() / lanes;
    const Interval own = share(indices.count, Size{team.league_rank()} * warps + team.rank() / lanes,
                               Size{team.league_size()} * warps, tile);
    if (own.size() == 0) return;
    const auto lowest = static_cast<Position>(own.begin > 0 ? indices(own.begin - 1) + 1 : 0);
    const auto end = static_cast<Position>(Kokkos::min(indices(own.end - 1) + 1, indices.bins));
    const auto count = static_cast<Position>(indices.count);
    const bool flat = values.row_stride == 1 && backend::is_wide_aligned(values.data);
    Total carry = Total::identity();
    bool more = lowest < end, open = false;  // whether this lane's last run went on
    for (auto first = static_cast<Position>(own.begin + team.lane() * items); more; first += tile) {
      Position bins[items + 1];
      T run[items], terms[items][1], held[items];
      if (flat && first + items <= count) {
        backend::load_vector(run, values.data + first);
      } else {
        TALLY_UNROLL
        for (int j = 0; j < items; ++j) run[j] = first + j < count ? values(first + j) : T{0};
      }
      indices.load_run(bins, first);
      TALLY_UNROLL
      for (int j = 0; j < items; ++j) terms[j][0] = run[j];
      const auto writes = [&](int j) { return bins[j] != bins[j + 1] && bins[j] >= lowest && bins[j] < end; };
      TALLY_UNROLL
      for (int j = 0; j < items; ++j) held[j] = writes(j) ? out(bins[j]) : T{0};
      more = team.all(bins[items] < end);

      bool joined = open || rounding != Rounding::to_nearest;
      TALLY_UNROLL
      for (int j = 0; j < items; ++j) joined |= bins[j] == bins[j + 1];
      open = bins[items - 1] == bins[items];
      if (!team.any(joined)) {  // a single addition is correctly rounded
        TALLY_UNROLL
        for (int j = 0; j < items; ++j) {
          if (writes(j)) out(bins[j]) = Total::canonical(held[j] + run[j]);
        }
        continue;
      }
      Total total = carried_in(team, bins, terms, carry);
      TALLY_UNROLL
      for (int j = 0; j < items; ++j) {
        total.add(terms[j]);
        if (writes(j)) {
          if (!total.round_into(held[j], rounding)) held[j] = sum_again(indices, values, first + j, held[j], rounding);
          out(bins[j]) = held[j];
        }
        if (bins[j] != bins[j + 1]) total = Total::identity();
      }
      carry = team.shuffle(total, lanes - 1);
    }
  }

 private:
  /// `held` plus the run that ends at `last`, where its rounding could not be certified.
  TALLY_COLD KOKKOS_FUNCTION static T sum_again(const AnyIndices list, const Array<const T> terms, Size last, T held,
                                                Rounding mode) {
    Accumulator<T> sum;
    for (Size i = last; i >= 0 && list(i) == list(last); --i) sum += terms(i);
    return (sum += held).value(mode);
  }
};

}  // namespace tally::detail
