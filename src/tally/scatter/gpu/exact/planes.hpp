// An exact sum in planes of digits (exact/digits.hpp) that are chosen on the GPU, so that the host never waits.
//
// Where the output is small and the number of terms is known, the planes cover every finite number, and the terms are
// read once. Otherwise a first pass finds their range. Either way, a sample tells which planes nearly all the digits
// fall in. `cached` privatizes those, and an outlier's digits are global atomics. The host cannot know how many planes
// there will be, so it launches as many passes over ranges of the bins as any data could need. Spare ones end at once.
#pragma once

#include "tally/scatter/exponent_pass.hpp"
#include "tally/scatter/gpu/cached.hpp"

namespace tally::detail {

/// A functor's terms are not counted until it runs. With more than this, some data would need more passes than were
/// launched.
inline constexpr Size most_emitted_terms = Size{1} << 40;

template <UpdateSource Source>
struct ChoosePlanes {
  using T = typename Source::Value;
  static constexpr int threads = 1024;
  static constexpr int classes = 256, exponents_per_class = sizeof(T) == 4 ? 1 : 8;

  Source source;
  const ExponentRange<T>* ranges;  ///< what the first pass found, if there was one
  int range_count;
  Size rows, columns;
  std::int64_t* words;
  Size budget;  ///< of words
  Rounding rounding;
  ChosenPlanes<T>* chosen;

  static std::size_t scratch_bytes(int team_size) { return (classes + 2 + team_size) * sizeof(int); }

  /// The first team chooses, while the others clear.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    ExponentRange<T> range;
    for (int i = team.lane(); i < range_count; i += Team::warp_size) range.merge(ranges[i]);
    warp_reduce(team, range, [](ExponentRange<T>& a, const ExponentRange<T>& b) { a.merge(b); });
    if (range_count == 0) range = ExponentRange<T>::whole();
    if (bounds_terms<Source>) range.terms = source.size();
    Digits<T> digits(range, rounding);

    if (team.league_rank() > 0) {
      const Size count = range_count == 0 ? budget : rows_per_pass(digits) * columns * digits.planes();
      const Size step = Size{team.league_size() - 1} * team.size();
      for (Size i = Size{team.league_rank() - 1} * team.size() + team.rank(); i < count; i += step) words[i] = 0;
      return;
    }
    constexpr int headroom = 2, footroom = 10;  // for the terms beyond the quantiles
    const Interval usual = sample_exponents(team);
    if (team.rank() > 0) return;
    const int top = Format<T>::lowest_bit + Format<T>::precision + static_cast<int>(usual.end) + headroom;
    if (range_count == 0) digits = digits.aligned_to(top);
    const int first = digits.plane_below(top);
    const int last = digits.plane_below(Format<T>::lowest_bit + static_cast<int>(usual.begin) - footroom);
    *chosen = {digits, rows_per_pass(digits), first, last - first + 1};
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size rows_per_pass(const Digits<T>& digits) const {
    if (digits.planes() > Digits<T>::most_planes(bounds_terms<Source> ? source.size() : most_emitted_terms))
      Kokkos::abort("tally: Exact takes at most 2^40 terms of every magnitude from a functor on a GPU");
    return Kokkos::min(rows, budget / (columns * Kokkos::max(digits.planes(), 1)));
  }

  /// The biased exponents of a sample of the terms, less one in 64 at each end. Only thread 0 gets the result.
  template <TeamHandle Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Interval sample_exponents(const Team& team) const {
    int* const counts = team.template scratch<int>();
    int* const ends = counts + classes;
    for (int i = team.rank(); i < classes + 2; i += team.size()) counts[i] = 0;
    team.barrier();
    auto note = [&](Size, int, T term) {
      if (term != 0) team.add(counts + (high_bits(term) >> 24), 1);
    };
    for (int s = team.rank(); s < KeySample::items; s += team.size())
      source.visit(sampled_item({0, source.size()}, s, KeySample::items), note);
    team.barrier();

    const Interval own = share(classes, team.rank(), team.size());
    int below = 0, total = 0;
    for (Size i = own.begin; i < own.end; ++i) below += counts[i];
    below = team_exclusive_sum(team, below, ends + 2, &total);
    const int ranks[] = {total / 64, total - 1 - total / 64};
    for (Size i = own.begin; i < own.end; below += counts[i++]) {
      TALLY_UNROLL
      for (int k = 0; k < 2; ++k) {
        if (below <= ranks[k] && ranks[k] < below + counts[i]) ends[k] = static_cast<int>(i);
      }
    }
    team.barrier();
    return {Size{ends[0]} * exponents_per_class, Size{ends[1] + 1} * exponents_per_class - 1};
  }
};

template <class T>
struct RoundPlanes {
  static constexpr int threads = 128;
  const ChosenPlanes<T>* chosen;
  std::int64_t* words;
  Array<T> out;
  int pass;

  /// Also clears the words, if another pass will need them.
  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Digits<T> digits = chosen->digits;
    const Size first = pass * chosen->rows, stride = chosen->rows * out.columns;
    const Size count = Kokkos::min(chosen->rows, out.rows - first) * out.columns;
    const bool last = first + chosen->rows >= out.rows;
    for (Size i = Size{team.league_rank()} * team.size() + team.rank(); i < count;
         i += Size{team.league_size()} * team.size()) {
      const Size row = out.columns == 1 ? i : i / out.columns;
      T& held = out(first + row, static_cast<int>(i - row * out.columns));
      const T start = held;
      const Interval used = digits.used_planes(words + i, stride);
      held = digits.round(start, words + i, stride, used);
      for (Size plane = used.begin; plane < used.end && !last; ++plane) words[plane * stride + i] = 0;
    }
  }
};

/// Clearing and reading this many bytes of planes costs no more than a launch or two.
inline constexpr int cheap_plane_bytes = 16777216;

/// Sized by the shape alone, and then run on any data.
template <class Exec, UpdateSource Source>
class DevicePlanes {
  using T = typename Source::Value;
  using Word = std::int64_t;

 public:
  DevicePlanes(const Context<Exec>& context, const Source& source, const Array<T>& out)
      : source_(source),
        out_(out),
        most_planes_(Digits<T>::most_planes(bounds_terms<Source> ? source.size() : most_emitted_terms)) {
    constexpr Size usual_planes = 4, roomy_words = Size{8} << 20;  // beyond 64 MiB, only what ordinary data needs
    const Size affordable = (Size(context.available()) - fixed_bytes(context.exec)) / Size{sizeof(Word)};
    budget_ = std::min(
        {all_words(), std::max({roomy_words, cheap_words(), usual_planes * out.size()}), affordable, max_cached_words});
  }

  /// Whether the planes are so few that their range need not be found.
  [[nodiscard]] bool reads_once() const {
    return bounds_terms<Source> && budget_ == all_words() && budget_ <= cheap_words();
  }

  [[nodiscard]] bool fits() const {
    constexpr Size most_passes = 64;  // their launches then cost far more than waiting for the host
    return out_.columns <= max_cached_components && budget_ >= out_.columns * most_planes_ && passes() <= most_passes;
  }

  void run(Context<Exec> context) const {
    const Exec& exec = context.exec;
    const backend::Limits limits = backend::limits(exec);
    Arena arena = context.take_arena(fixed_bytes(exec) + budget_ * sizeof(Word));
    if (context.measuring()) return;
    auto* const chosen = arena.take<ChosenPlanes<T>>(1);
    auto* const ranges = arena.take<ExponentRange<T>>(exponent_teams(exec, source_.size()));
    auto* const words = arena.take<Word>(budget_);
    const int range_count = reads_once() ? 0 : exponent_teams(exec, source_.size());
    launch_exponent_pass(exec, source_, range_count, ranges);

    using Choose = ChoosePlanes<Source>;
    const int team_size = std::min(Choose::threads, limits.team_size);
    const Size clearing = std::min<Size>(divide_up(budget_, 4 * team_size), 2 * limits.processors);
    backend::launch<Choose::threads>(
        "tally::scatter::exact::choose", exec,
        {static_cast<int>(1 + clearing), team_size, Choose::scratch_bytes(team_size)},
        Choose{source_, ranges, range_count, out_.rows, out_.columns, words, budget_, context.rounding, chosen});
    const int round_threads = std::min(RoundPlanes<T>::threads, limits.team_size);
    const Size rounding =
        std::min<Size>(divide_up(out_.size(), round_threads), resident_teams<Exec>(limits, round_threads, 16));
    for (int pass = 0; pass < passes(); ++pass) {
      scatter_cached(context, source_,
                     DigitTarget<T>{packed(words, std::min(out_.rows, budget_ / out_.columns), out_.columns), 0,
                                    Digits<T>(ExponentRange<T>::ordinary(source_.size())), chosen, pass, out_.rows});
      backend::launch<RoundPlanes<T>::threads>("tally::scatter::exact::round", exec,
                                               {static_cast<int>(rounding), round_threads, 0, true},
                                               RoundPlanes<T>{chosen, words, out_, pass});
    }
  }

 private:
  const Source& source_;
  Array<T> out_;
  Size most_planes_, budget_;

  [[nodiscard]] Size all_words() const { return out_.size() * most_planes_; }
  /// Or half as many bytes as the values have: a pass to find their range would cost as much.
  [[nodiscard]] Size cheap_words() const {
    return std::max<Size>(cheap_plane_bytes, source_.size() * sizeof(T) / 2) / sizeof(Word);
  }
  [[nodiscard]] Size passes() const { return divide_up(out_.rows, budget_ / (out_.columns * most_planes_)); }
  [[nodiscard]] Size fixed_bytes(const Exec& exec) const {
    return Arena::bytes_for<ChosenPlanes<T>>(1) +
           Arena::bytes_for<ExponentRange<T>>(exponent_teams(exec, source_.size()));
  }
};

}  // namespace tally::detail
