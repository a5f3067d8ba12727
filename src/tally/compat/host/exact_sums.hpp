// Exact sums on a host, in three tiers for each thread. A term is cut into two halves, each of which then has room to
// be added without error to a double of its own: one SIMD addition, and a test. If that fails, the two doubles and the
// term move to a floating-point expansion, and what that loses to a superaccumulator. All are made on demand.
//
// Threads share the merge by block. It adds by TwoSum, and falls back to a superaccumulator for an element that loses
// bits. Invariant: an element's tiers, over all threads, add up to exactly its terms.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <map>
#include <vector>

#include "tally/backend/pair_sum.hpp"
#include "tally/compat/host/private_blocks.hpp"
#include "tally/compat/shape.hpp"
#include "tally/exact/expansion.hpp"

namespace tally::compat::detail {

template <class Exec, class T>
class HostExactSums {
  using Pair = backend::DoublePair;
  using Blocks = PrivateBlocks<Exec, Pair>;
  using Spills = std::map<Size, Accumulator<T>>;

 public:
  struct Sink {
    typename Blocks::Handle halves;
    HostExactSums* owner = nullptr;
    /// If a term ends in a product, the compiler may fuse that into the next addition, unrounded. Adding a zero that it
    /// cannot see takes the fusion, and gives the rounded term either way.
    double zero = 0;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sink for_this_thread() const {
      return {halves.for_this_thread(), owner, zero};
    }

    KOKKOS_FORCEINLINE_FUNCTION void update(Place place, T value) const {
      TALLY_STRICT_FP
      const double term = sizeof(T) == 8 ? value + zero : value;
      Pair& sums = halves[place];
      if (!backend::try_add_halves(sums, term, ~std::uint64_t{0} << (53 - Format<T>::precision / 2))) {
        KOKKOS_IF_ON_HOST((owner->demote(sums, place.element, term);))
      }
    }
  };

  HostExactSums(const Exec& exec, Size elements)
      : halves_(exec, elements), expansions_(exec, elements), spills_(halves_.threads()) {
    require_strict_arithmetic<T>();
  }

  [[nodiscard]] Sink sink() {
    const volatile double zero = 0;
    return {halves_.handle(), this, zero};
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = halves_.bytes() + expansions_.bytes();
    for (const Spills& spills : spills_) total += spills.size() * sizeof(typename Spills::value_type);
    return total;
  }
  /// Without the superaccumulators.
  static std::size_t most_bytes(Size elements) { return 2 * Blocks::most_bytes(elements); }

  void clear(const Exec& exec) {
    exec.fence("tally::compat::clear");
    for (Spills& spills : spills_) spills.clear();
    halves_.clear(exec);
    expansions_.clear(exec);
  }

  /// Replaces each element of `out` by its sum with the terms and with that element of `extra`, if that is not null.
  [[gnu::noinline]] void fold(const Exec& exec, const Elements<T>& out, const T* extra) {
    halves_.for_blocks("tally::compat::exact::round", exec, true, [&](Size block) { round_block(block, out, extra); });
    expansions_.report();
  }

 private:
  Blocks halves_, expansions_;
  std::vector<Spills> spills_;  // of each thread

  [[gnu::cold, gnu::noinline]] void demote(Pair& halves, Size element, double term) noexcept {
    TALLY_STRICT_FP
    Pair& expansion = expansions_.handle().for_this_thread()[{element, element}];
    for (const double part : {halves.first, halves.second, term}) {
      // After an overflow, or for a term that is not finite, the expansion stays as it was.
      Pair sum = expansion;
      const double lost = two_sum(sum.second, two_sum(sum.first, part));
      if (is_finite(lost)) expansion = sum;
      if (lost != 0) spills_[backend::thread_number<Exec>()][element].add_any(is_finite(lost) ? lost : part);
    }
    halves = {};
  }

  /// The sums of one block, as expansions.
  struct Sums {
    double high[Blocks::length] = {}, low[Blocks::length] = {};
    std::uint64_t lost[Blocks::length] = {};

    KOKKOS_FORCEINLINE_FUNCTION void add(Size i, double term) {
      lost[i] |= to_bits(two_sum(low[i], two_sum(high[i], term))) << 1;
    }
    /// A constant count is what -O2 vectorises.
    template <class Count>
    [[gnu::noinline]] void add_all(const Pair* __restrict cells, Count count) {
      for (Size i = 0; i < count; ++i) add(i, cells[i].first), add(i, cells[i].second);
    }
  };

  template <class Visit>
  void for_copies(Size block, const Visit& visit) {
    for (Blocks* tier : {&halves_, &expansions_}) tier->for_copies(block, visit);
  }

  void round_block(Size block, const Elements<T>& out, const T* extra) {
    TALLY_STRICT_FP
    const Interval elements = halves_.elements(block);
    const Size first = elements.begin, count = elements.size();
    Sums sums;
    for (Size i = 0; i < count; ++i) sums.high[i] = out[first + i];
    for (Size i = 0; i < count && extra != nullptr; ++i) sums.add(i, extra[first + i]);
    for_copies(block, [&](Interval part, const Pair* cells) {
      if (part.size() < Blocks::length) return sums.add_all(cells, part.size());
      sums.add_all(cells, std::integral_constant<Size, Blocks::length>{});
    });
    for (const Spills& spills : spills_) {
      for (auto spill = spills.lower_bound(first); spill != spills.end() && spill->first < elements.end; ++spill) {
        sums.lost[spill->first - first] = 1;
      }
    }
    for (Size i = 0; i < count; ++i) {
      T& place = out[first + i];
      place = sums.lost[i] == 0 && is_finite(sums.high[i])
                  ? Expansion{sums.high[i], sums.low[i]}.template value<T>()
                  : round_slowly(first + i, place, extra != nullptr ? extra[first + i] : 0);
    }
  }

  [[gnu::noinline]] T round_slowly(Size element, T start, T more) {
    Accumulator<T> sum;
    sum += start;
    sum += more;
    for_copies(element / Blocks::length, [&](Interval part, const Pair* cells) {
      if (element >= part.end) return;
      sum.add_any(cells[element - part.begin].first);
      sum.add_any(cells[element - part.begin].second);
    });
    for (const Spills& spills : spills_) {
      if (const auto spill = spills.find(element); spill != spills.end()) sum += spill->second;
    }
    return sum.value();
  }
};

}  // namespace tally::compat::detail
