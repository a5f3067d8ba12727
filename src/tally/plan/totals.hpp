// How a sorted plan adds up a stretch of a run: plainly, or exactly. A Partial is what a piece of a long run
// leaves for the second kernel.
#pragma once

#include "tally/backend/memory.hpp"
#include "tally/exact/expansion.hpp"
#include "tally/plan/base.hpp"
#include "tally/primitives/thread_reduce.hpp"

namespace tally::detail {

/// The threads that share a stretch: one, a part of a warp, or all of it.
struct OneLane {
  static constexpr int warp_size = 1;
  [[nodiscard]] KOKKOS_FUNCTION int lane() const { return 0; }
  [[nodiscard]] KOKKOS_FUNCTION bool all(bool vote) const { return vote; }
  template <class V>
  [[nodiscard]] KOKKOS_FUNCTION V shuffle(V value, int) const {
    return value;
  }
};

/// All parts of the warp make their calls together.
template <class Team, int Lanes>
struct WarpPart {
  static constexpr int warp_size = Lanes;
  Team team;
  [[nodiscard]] KOKKOS_FUNCTION int lane() const { return team.lane() % Lanes; }
  [[nodiscard]] KOKKOS_FUNCTION bool all(bool vote) const { return team.all(vote); }
  template <class V>
  [[nodiscard]] KOKKOS_FUNCTION V shuffle(V value, int source) const {
    return team.shuffle(value, team.lane() - lane() + source);
  }
};

/// Merges the lanes' values into every lane, by merge(V&, V).
template <class Lanes, class V, class Merge>
KOKKOS_FORCEINLINE_FUNCTION void merge_lanes(const Lanes& lanes, V& value, const Merge& merge) {
  TALLY_UNROLL
  for (int step = Lanes::warp_size / 2; step > 0; step /= 2) merge(value, lanes.shuffle(value, lanes.lane() ^ step));
}

/// One component of the updates order[begin] to order[end - 1].
template <class T>
struct Stretch {
  const Position* order;
  const T* values;
  Size stride, begin, end;

  /// Calls visit(T (&)[N]) with this lane's terms, several loads at a time, padded with `nothing`.
  template <class Lanes, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const Lanes& lanes, T nothing, const Visit& visit) const {
    constexpr int depth = Lanes::warp_size > 1 ? 8 : 4, step = Lanes::warp_size;
    for (Size i = begin + lanes.lane(); i < end; i += Size{depth} * step) {
      T batch[depth];
      KOKKOS_IF_ON_HOST((gather<step>(batch, i, nothing);))
      KOKKOS_IF_ON_DEVICE((gather_in_two_rounds<step>(batch, i, nothing);))
      visit(batch);
    }
  }

 private:
  template <Size Step, int N>
  KOKKOS_FORCEINLINE_FUNCTION void gather(T (&batch)[N], Size i, T nothing) const {
    TALLY_UNROLL
    for (int d = 0; d < N; ++d) batch[d] = i + d * Step < end ? values[order[i + d * Step] * stride] : nothing;
  }

  /// A GPU issues loads in order, so every position is asked for before the first value waits for its own.
  template <int Step, int N>
  KOKKOS_FORCEINLINE_FUNCTION void gather_in_two_rounds(T (&batch)[N], Size i, T nothing) const {
    const int left = static_cast<int>(Kokkos::min(end - i, Size{N} * Step));
    Position places[N];
    TALLY_UNROLL
    for (int d = 0; d < N; ++d) places[d] = d * Step < left ? order[i + Size{d} * Step] : 0;
    TALLY_UNROLL
    for (int d = 0; d < N; ++d) batch[d] = d * Step < left ? values[places[d] * stride] : nothing;
  }
};

template <class Op, class T>
struct PlainTotals {
  using Partial = Wide<Op, T>;

  /// Adds the stretch to `out`, or stores it in `partial` where that is set.
  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Lanes& lanes, const Stretch<T>& stretch, T& out, Partial* partial) {
    auto total = Op::template identity<Partial>();
    stretch.visit(lanes, Op::template identity<T>(),
                  [&](auto& batch) { update<Op, Partial>(total, fold_batch<Op>(batch)); });
    finish(lanes, total, out, partial);
  }

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Lanes& lanes, const Partial* partials, Size count, T& out) {
    auto total = Op::template identity<Partial>();
    for (Size i = lanes.lane(); i < count; i += Lanes::warp_size) update<Op>(total, partials[i]);
    finish(lanes, total, out, nullptr);
  }

 private:
  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION static void finish(const Lanes& lanes, Partial total, T& out, Partial* partial) {
    merge_lanes(lanes, total, [](Partial& a, Partial b) { update<Op>(a, b); });
    if (lanes.lane() > 0) return;
    if (partial) {
      *partial = total;
    } else {
      deliver<Op>(out, total);
    }
  }
};

/// Tries two doubles first, and reads the stretch again into full accumulators where they lost a bit.
template <class T>
struct ExactTotals {
  using Partial = Accumulator<T>;

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Lanes& lanes, const Stretch<T>& stretch, T& out, Partial* partial) {
    Expansion sum{partial || lanes.lane() > 0 ? 0.0 : static_cast<double>(out)};
    bool fits = true;
    stretch.visit(lanes, T{0}, [&](const auto& batch) { fits &= sum.try_add_all(batch); });
    merge_lanes(lanes, sum, [&](Expansion& a, Expansion b) { fits &= a.try_add(b.high) && a.try_add(b.low); });
    if (!lanes.all(fits)) return add_slowly(lanes, stretch, out, partial);
    if (lanes.lane() > 0) return;
    if (partial) {
      store(sum, partial);
    } else {
      out = sum.value<T>();
    }
  }

  template <class Lanes>
  KOKKOS_FUNCTION static void add(const Lanes& lanes, const Partial* partials, Size count, T& out) {
    Partial sum;
    for (Size i = lanes.lane(); i < count; i += Lanes::warp_size) sum += partials[i];
    finish(lanes, sum, out, nullptr);
  }

 private:
  TALLY_COLD KOKKOS_FUNCTION static void store(Expansion sum, Partial* partial) {
    *partial = {};
    partial->add_any(sum.high);
    partial->add_any(sum.low);
  }

  template <class Lanes>
  TALLY_COLD KOKKOS_FUNCTION static void add_slowly(const Lanes lanes, const Stretch<T> stretch, T& out,
                                                    Partial* partial) {
    Partial sum;
    stretch.visit(lanes, T{0}, [&](const auto& batch) {
      for (const T term : batch) sum += term;
    });
    finish(lanes, sum, out, partial);
  }

  template <class Lanes>
  KOKKOS_FUNCTION static void finish(const Lanes& lanes, Partial& sum, T& out, Partial* partial) {
    sum.carry();
    for (std::int64_t& word : sum.words) merge_lanes(lanes, word, [](std::int64_t& a, std::int64_t b) { a += b; });
    if (lanes.lane() > 0) return;
    if (partial) {
      *partial = sum;
    } else {
      out = (sum += out).value();
    }
  }
};

}  // namespace tally::detail
