// Terms that reach every tier of an exact ScatterView, for the tests on the backend and on the emulator.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "tally/exact/accumulator.hpp"

namespace tally::test {

template <class T>
struct HardSums {
  std::vector<int> bins;
  std::vector<T> terms;

  /// Runs of 1 to 40 terms for one bin. A bin's number sets how many binades its terms span, up to the type's range.
  HardSums(int count, int outputs, std::mt19937_64& random) {
    using Limits = std::numeric_limits<T>;
    constexpr int spans[] = {1, 20, 45, 100, 2 * Limits::max_exponent + Limits::digits - 16};
    while (std::ssize(terms) < count) {
      const int bin = static_cast<int>(random() % outputs), span = spans[bin % 5];
      const int top = std::min(span / 2, Limits::max_exponent - 12);
      for (int run = random() % 2 == 0 ? 1 : static_cast<int>(random() % 40); run > 0; --run) {
        const T fraction = std::uniform_real_distribution<T>(-1, 1)(random);
        add(bin, std::ldexp(fraction, top - static_cast<int>(random() % span)));
        if (std::abs(terms.back()) > 1000) add(bin, -terms.back());  // so that the small terms decide the result
      }
    }
  }

  void add(int bin, T term) {
    bins.push_back(bin);
    terms.push_back(term);
  }

  /// The bits of the true sums, from a superaccumulator, which has tests of its own against MPFR.
  [[nodiscard]] std::vector<detail::Bits<T>> rounded(int outputs, T start) const {
    std::vector<Accumulator<T>> sums(outputs);
    for (std::size_t i = 0; i < terms.size(); ++i) sums[bins[i]] += terms[i];
    std::vector<detail::Bits<T>> bits(outputs);
    for (int bin = 0; bin < outputs; ++bin) bits[bin] = detail::to_bits((sums[bin] += start).value());
    return bits;
  }

  /// Replaces the terms of bins 0 to 4 by a tie, an overflow that cancels, one that does not, and infinities.
  void add_edge_cases() {
    using Limits = std::numeric_limits<T>;
    for (std::size_t i = 0; i < bins.size(); ++i) terms[i] = bins[i] < 5 ? 0 : terms[i];
    const std::vector<T> cases[] = {{8, 4 * Limits::epsilon(), Limits::denorm_min()},
                                    {Limits::max(), Limits::max(), 3, -Limits::max(), -Limits::max()},
                                    {Limits::max(), Limits::max()},
                                    {1, -Limits::infinity(), 2},
                                    {Limits::infinity(), 1, -Limits::infinity()}};
    for (int bin = 0; bin < 5; ++bin) {
      for (const T term : cases[bin]) add(bin, term);
    }
  }
};

}  // namespace tally::test
