// Exact sums on a GPU, as floating-point expansions that are updated by atomics. An atomic addition returns the old
// value, from which TwoSum gives its rounding error, and that error is added to the next of four doubles. What the last
// one loses goes to a superaccumulator in a small hash table.
//
// A double is first cut into two halves of 26 and 27 bits, for the first two words. Each half then has room to be added
// without error, so both additions can be in flight at once, and the other words are rarely touched. Neighbouring lanes
// swap halves, which puts both words of an element into one memory request. Invariant: the words of an element, in all
// replicas, and its superaccumulator add up to exactly the sum of its terms, or else the `overflowed` flag is set.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>

#include "tally/backend/global_atomics.hpp"
#include "tally/backend/pair_sum.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/compat/gpu/aggregate.hpp"
#include "tally/compat/gpu/replicas.hpp"
#include "tally/exact/expansion.hpp"

namespace tally::compat::detail {

using backend::global_fetch_add, backend::global_raise;

/// The device memory of the sums. A cell is an element of one replica.
template <class T>
struct ExactCells {
  static constexpr int levels = 4;
  static constexpr int group = 128;  // cells that share a flag: few flags, and yet most stay clear
  static constexpr int probes = 64;  // a table that needs more is nearly full

  double* hot = nullptr;          ///< words 0 and 1 of each cell
  double* cold = nullptr;         ///< words 2 and 3
  std::int64_t* flags = nullptr;  ///< whether a group has used cold words or superaccumulators
  std::int64_t* table = nullptr;  ///< the `overflowed` flag, then the slots: an element + 1, and a superaccumulator
  Size slots = 0;                 ///< a power of two
  Replication replication;
  ExactCells* copy = nullptr;  ///< of this in device memory, so that a call passes one pointer

  static constexpr int slot_words = 1 + Accumulator<T>::word_count;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t* overflowed() const { return table; }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t* slot(Size number) const { return table + 1 + number * slot_words; }
  [[nodiscard]] KOKKOS_FUNCTION double* word(Size cell, int level) const {
    return (level < 2 ? hot : cold) + 2 * cell + level % 2;
  }
  [[nodiscard]] KOKKOS_FUNCTION int levels_in_use(Size cell) const { return flags[cell / group] != 0 ? levels : 2; }

  /// Double hashing, whose first probe never collides in a table with a slot for each element.
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t* probe(Size element, int attempt) const {
    const auto step = static_cast<Size>(static_cast<std::uint64_t>(element) * 0x9e3779b97f4a7c15 >> 32) | 1;
    return slot((element + attempt * step) & (slots - 1));
  }

  /// The words of an element's superaccumulator, or null.
  [[nodiscard]] KOKKOS_FUNCTION const std::int64_t* find(Size element) const {
    for (int attempt = 0; attempt < probes; ++attempt) {
      const std::int64_t* entry = probe(element, attempt);
      if (*entry == element + 1) return entry + 1;
      if (*entry == 0) break;
    }
    return nullptr;
  }

  /// Adds a term at one level of the cell that begins at `words`, and each rounding error at the next. Every kernel
  /// that updates must leave room for its registers, so nothing in it is unrolled.
  TALLY_COLD KOKKOS_FUNCTION void cascade(const double* words, int level, double term) const {
    TALLY_STRICT_FP
    const Size cell = (words - hot) >> 1;
    TALLY_NO_UNROLL
    for (; level < levels && term != 0 && is_finite(term); ++level) {
      if (level >= 2) global_raise(flags + cell / group);
      double before = global_fetch_add(word(cell, level), term);
      term = two_sum(before, term);
    }
    if (!is_finite(term)) {
      // Word 0 sums the terms that are not finite. Its rounding errors are then NaN, which must not come back to it.
      if (level > levels) global_fetch_add(word(cell, 0), term);
    } else if (term != 0) {
      spill(replication.count > 1 ? static_cast<unsigned>(cell) % static_cast<unsigned>(replication.stride) : cell,
            term);
    }
  }
  /// The level for a term that is too large for the words, or not finite.
  static constexpr int outside = levels + 1;

 private:
  KOKKOS_FORCEINLINE_FUNCTION void spill(Size element, double term) const {
    global_raise(flags + element / group);
    std::int64_t* digits = nullptr;
    TALLY_NO_UNROLL
    for (int attempt = 0; digits == nullptr; ++attempt) {
      if (attempt == probes) return global_raise(overflowed());
      std::int64_t* entry = probe(element, attempt);
      const std::int64_t owner = Kokkos::atomic_compare_exchange(entry, 0, element + 1);
      if (owner == 0 || owner == element + 1) digits = entry + 1;
    }
    Accumulator<T>::spread(term, [&](int digit, std::int64_t amount) {
      constexpr std::int64_t full = Accumulator<T>::capacity << Accumulator<T>::digit_bits;
      const std::int64_t before = global_fetch_add(digits + digit, amount);
      if (before > full || before < -full) global_raise(overflowed());
    });
  }
};

template <class Device, class T>
class GpuExactSums {
  using Exec = typename Device::execution_space;
  using Cells = ExactCells<T>;
  using Lanes = backend::ActiveLanes<Exec>;

 public:
  struct Sink {
    const Cells* cells = nullptr;
    double* hot = nullptr;
    Replication replication;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sink for_this_thread() const {
      return {cells, hot + 2 * replication.template mine<Exec>(), replication};
    }

    KOKKOS_FORCEINLINE_FUNCTION void update(Place place, T value) const { add(cells, hot + 2 * place.element, value); }

   private:
    /// Out of line, which also keeps the compiler from fusing a product in the user's term into an addition here.
    TALLY_COLD KOKKOS_FUNCTION static void add(const Cells* cells, double* words, double term) {
      TALLY_STRICT_FP
      constexpr double huge = 0x1p900;  // no number of smaller terms can overflow a word
      if (!(Kokkos::abs(term) < huge)) return cells->cascade(words, Cells::outside, term);
      const double high = from_bits<double>(to_bits(term) & ~std::uint64_t{0} << 27);  // all of a float
      const Expansion errors = add_halves(words, {high, has_low ? term - high : 0});
      if (errors.high != 0) cells->cascade(words, 1, errors.high);
      if (errors.low != 0) cells->cascade(words, 2, errors.low);
    }

    /// Lanes that meet combine their halves first, unless that would round.
    KOKKOS_FORCEINLINE_FUNCTION static Expansion add_halves(double* words, Expansion halves) {
      if (lanes_meet(Lanes(), words)) {
        const Lanes lanes;
        bool rounded = false;
        const auto mine = aggregate(lanes, words, halves, [&](Expansion& sum, const Expansion& other) {
          rounded = two_sum(sum.high, other.high) != 0 || (has_low && two_sum(sum.low, other.low) != 0) || rounded;
        });
        if (lanes.ballot(rounded) == 0) return mine.leads ? add_two(words, words + 1, mine.value) : Expansion{};
      }
      return has_low ? add_in_pairs(words, halves) : add_two(words, words + 1, halves);
    }

    static constexpr bool has_low = sizeof(T) == 8;

    /// Returns the two rounding errors.
    KOKKOS_FORCEINLINE_FUNCTION static Expansion add_two(double* first, double* second, Expansion terms) {
      double a = global_fetch_add(first, terms.high);
      double b = has_low ? global_fetch_add(second, terms.low) : 0;
      return {two_sum(a, terms.high), has_low ? two_sum(b, terms.low) : 0};
    }

    /// The first addition of a pair of lanes serves the even lane's element, and the second the odd lane's.
    KOKKOS_FORCEINLINE_FUNCTION static Expansion add_in_pairs(double* words, Expansion halves) {
      const Lanes lanes;
      const int lane = lanes.lane(), partner = (lanes.mask() >> (lane ^ 1) & 1) != 0 ? lane ^ 1 : lane;
      const bool odd = partner < lane, even = lane < partner;
      const auto swapped = [&](Expansion own) {
        const double received = lanes.shuffle(odd ? own.high : own.low, partner);
        return Expansion{odd ? received : own.high, even ? received : own.low};
      };
      double* theirs = lanes.shuffle(words, partner);
      const Expansion errors = add_two(odd ? theirs + 1 : words, even ? theirs : words + 1, swapped(halves));
      return lanes.ballot(errors.high != 0 || errors.low != 0) != 0 ? swapped(errors) : Expansion{};
    }
  };

  GpuExactSums(const Exec& exec, Size elements) : cells_(layout_for(elements)) {
    require_strict_arithmetic<T>();
    memory_ = Words(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tally::compat::exact_sums"),
                    most_bytes(elements) / sizeof(std::int64_t));
    cells_.hot = reinterpret_cast<double*>(memory_.data());
    cells_.cold = cells_.hot + 2 * cell_count(cells_);
    cells_.flags = memory_.data() + Cells::levels * cell_count(cells_);
    cells_.table = cells_.flags + flag_count(cells_);
    cells_.copy = reinterpret_cast<Cells*>(cells_.slot(cells_.slots));
    Kokkos::deep_copy(exec, memory_, 0);
    Kokkos::parallel_for("tally::compat::exact::describe", Range<Exec>(exec, 0, 1), ClearTable{cells_, 0});
  }

  [[nodiscard]] Sink sink() const { return {cells_.copy, cells_.hot, cells_.replication}; }
  [[nodiscard]] std::size_t bytes() const { return memory_.size() * sizeof(std::int64_t); }

  static std::size_t most_bytes(Size elements) {
    const Cells cells = layout_for(elements);
    const Size words = Cells::levels * cell_count(cells) + flag_count(cells) + 1 + cells.slots * Cells::slot_words;
    return words * sizeof(std::int64_t) + sizeof(Cells);
  }

  void clear(const Exec& exec) const {
    const Size flags = flag_count(cells_);
    Kokkos::parallel_for("tally::compat::exact::clear", Range<Exec>(exec, 0, cell_count(cells_)), ClearWords{cells_});
    Kokkos::parallel_for("tally::compat::exact::clear_table", Range<Exec>(exec, 0, std::max(flags, cells_.slots)),
                         ClearTable{cells_, flags});
  }

  /// Replaces each element of `out` by its sum with the terms and with that element of `extra`, if that is not null.
  void fold(const Exec& exec, const Elements<T>& out, const T* extra) const {
    if (cells_.replication.count > 1) {
      Kokkos::parallel_for("tally::compat::exact::flush",
                           Range<Exec>(exec, cells_.replication.stride, cell_count(cells_)), Flush{cells_});
    }
    // Without a bound, the rare path's registers would leave room for too few threads.
    using Bounded = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>, Kokkos::LaunchBounds<256, 4>>;
    const Size threads = divide_up(out.size, Round::per_thread);
    Kokkos::parallel_for("tally::compat::exact::round", Bounded(exec, 0, threads), Round{cells_, out, extra, threads});
    std::int64_t overflowed = 0;
    Kokkos::deep_copy(exec, Kokkos::View<std::int64_t*, Kokkos::HostSpace>(&overflowed, 1),
                      Words(cells_.overflowed(), 1));
    exec.fence("tally::compat::exact::check");
    if (overflowed != 0) {
      fail<Unsupported>("tally::compat::contribute: too many exact sums span more bits than four doubles hold; ",
                        "there is room for about ", cells_.slots, " such elements. The destination is unchanged");
    }
  }

  struct ClearWords {
    Cells cells;
    KOKKOS_FUNCTION void operator()(Size cell) const {
      reinterpret_cast<backend::DoublePair*>(cells.hot)[cell] = {};
      if (cells.levels_in_use(cell) > 2) reinterpret_cast<backend::DoublePair*>(cells.cold)[cell] = {};
    }
  };

  struct ClearTable {
    Cells cells;
    Size flags;
    KOKKOS_FUNCTION void operator()(Size i) const {
      if (i == 0) *cells.overflowed() = 0, *cells.copy = cells;
      if (i < flags) cells.flags[i] = 0;
      if (i >= cells.slots || *cells.slot(i) == 0) return;
      for (int word = 0; word < Cells::slot_words; ++word) cells.slot(i)[word] = 0;
    }
  };

  /// Moves the other replicas into the first.
  struct Flush {
    Cells cells;
    KOKKOS_FUNCTION void operator()(Size cell) const {
      const Size element = cell % cells.replication.stride;
      for (int level = 0; level < Cells::levels; ++level) {
        const double word = *cells.word(cell, level);
        if (word == 0) continue;
        *cells.word(cell, level) = 0;
        cells.copy->cascade(cells.word(element, 0), is_finite(word) ? level : Cells::outside, word);
      }
    }
  };

  struct Round {
    static constexpr int per_thread = 4;  // enough loads in flight for the memory's full speed
    Cells cells;
    Elements<T> out;
    const T* extra;
    Size threads;

    KOKKOS_FUNCTION void operator()(Size thread) const {
      unsigned left = (1U << per_thread) - 1;
      if (out.packed && extra == nullptr) left = round_plainly(thread);
      TALLY_NO_UNROLL
      for (Size element = thread; left != 0 && element < out.size; element += threads, left /= 2) {
        if (left % 2 != 0 && *cells.overflowed() == 0) round(element);
      }
    }

    /// Rounds the elements that have only their first two words, and returns a bit for each of the others.
    KOKKOS_FORCEINLINE_FUNCTION unsigned round_plainly(Size thread) const {
      T starts[per_thread];
      backend::DoublePair hot[per_thread];
      unsigned left = 0;
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        const Size element = Kokkos::min(thread + i * threads, out.size - 1);
        starts[i] = thread + i * threads < out.size ? out.data[element] : 0;
        hot[i] = reinterpret_cast<const backend::DoublePair*>(cells.hot)[element];
        left |= cells.levels_in_use(element) > 2 ? 1U << i : 0;
      }
      if (*cells.overflowed() != 0) return 0;
      TALLY_UNROLL
      for (int i = 0; i < per_thread; ++i) {
        Expansion sum{starts[i]};
        if (!sum.try_add(hot[i].first) || !sum.try_add(hot[i].second)) left |= 1U << i;
        if ((left >> i) % 2 == 0 && thread + i * threads < out.size)
          out.data[thread + i * threads] = sum.template value<T>();
      }
      return left;
    }

    KOKKOS_FORCEINLINE_FUNCTION void round(Size element) const {
      T& place = out[element];
      const T start = place, more = extra != nullptr ? extra[element] : 0;
      Expansion sum{start};
      bool fits = sum.try_add(more) && sum.try_add(*cells.word(element, 0)) && sum.try_add(*cells.word(element, 1));
      if (cells.levels_in_use(element) > 2) {
        fits = fits && sum.try_add(*cells.word(element, 2)) && sum.try_add(*cells.word(element, 3)) &&
               cells.find(element) == nullptr;
      }
      place = fits ? sum.template value<T>() : round_slowly(*cells.copy, element, start, more);
    }
  };

 private:
  static constexpr Size least_slots = 8192;      // a few MiB, so that a small target never runs out
  static constexpr Size elements_per_slot = 32;  // keeps the table of a large target below half of its words

  using Words = Kokkos::View<std::int64_t*, typename Device::memory_space>;
  Cells cells_;
  Words memory_;

  static Cells layout_for(Size elements) {
    Cells cells;
    cells.replication = {elements, 2 * sizeof(double)};
    if (!Lanes::cooperative) cells.replication.count = 1;
    const auto wanted = std::max<std::uint64_t>(least_slots, elements / elements_per_slot);
    cells.slots = static_cast<Size>(std::min(std::bit_ceil<std::uint64_t>(elements), std::bit_floor(wanted)));
    return cells;
  }
  static Size cell_count(const Cells& cells) { return cells.replication.count * cells.replication.stride; }
  static Size flag_count(const Cells& cells) { return divide_up(cell_count(cells), Cells::group); }

  TALLY_COLD KOKKOS_FUNCTION static T round_slowly(const Cells& cells, Size element, T start, T more) {
    Accumulator<T> sum;
    if (const std::int64_t* words = cells.find(element)) {
      for (int i = 0; i < Accumulator<T>::word_count; ++i) sum.words[i] = words[i];
    }
    sum += start;
    sum += more;
    for (int level = 0; level < Cells::levels; ++level) sum.add_any(*cells.word(element, level));
    return sum.value();
  }
};

}  // namespace tally::compat::detail
