// True sums from MPFR, and terms that are hard to sum.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "tally/core/half.hpp"

namespace tally::test {

template <class T>
T true_sum(const std::vector<T>& terms) {
  mpfr_t sum;
  mpfr_init2(sum, 2400);  // every double, and room to grow
  mpfr_set_zero(sum, 1);
  for (const T term : terms) mpfr_add_d(sum, sum, term, MPFR_RNDN);
  const T rounded = sizeof(T) == 4 ? mpfr_get_flt(sum, MPFR_RNDN) : static_cast<T>(mpfr_get_d(sum, MPFR_RNDN));
  mpfr_clear(sum);
  return std::isnan(rounded) ? std::numeric_limits<T>::quiet_NaN() : rounded == 0 ? 0 : rounded;
}

/// The true sum, rounded to nearest even in a 16-bit format.
template <class H>
float true_sum_as(const std::vector<double>& terms) {
  constexpr bool ieee = std::is_same_v<H, half>;
  constexpr long precision = ieee ? 11 : 8, least_unit = ieee ? -24 : -133;
  mpfr_t sum;
  mpfr_init2(sum, 400);
  mpfr_set_zero(sum, 1);
  for (const double term : terms) mpfr_add_d(sum, sum, term, MPFR_RNDN);
  const long unit = mpfr_regular_p(sum) ? std::max(mpfr_get_exp(sum) - precision, least_unit) : 0;
  mpfr_mul_2si(sum, sum, -unit, MPFR_RNDN);
  mpfr_rint(sum, sum, MPFR_RNDN);
  const double rounded = std::ldexp(mpfr_get_d(sum, MPFR_RNDN), static_cast<int>(unit));
  mpfr_clear(sum);
  if (std::abs(rounded) >= (ieee ? 0x1p16 : 0x1p128)) return rounded > 0 ? INFINITY : -INFINITY;
  return std::isnan(rounded) ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(rounded);
}

enum class Terms { ordinary, one_scale, whole_range, subnormal, cancelling, tie, near_overflow, non_finite, count };

/// About `count` terms, shuffled.
template <class T>
std::vector<T> hard_terms(Terms kind, std::size_t count, std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  constexpr int lowest = Limits::min_exponent - Limits::digits, highest = Limits::max_exponent;
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  const auto sign = [&] { return static_cast<T>(random() % 2 == 0 ? 1 : -1); };
  const auto below = [&](int exponent) {
    return sign() * std::ldexp(std::uniform_real_distribution<T>(0.5, 0.999)(random), exponent);
  };
  const int scale = between(lowest + 2 * Limits::digits, highest - 20);
  std::vector<T> terms;
  while (terms.size() < count) {
    const T any = below(between(lowest, highest));
    switch (kind) {
      case Terms::ordinary:
      case Terms::non_finite:
        terms.push_back(std::normal_distribution<T>()(random));
        break;
      case Terms::one_scale:
        terms.push_back(std::abs(below(scale)));
        break;
      case Terms::whole_range:
        terms.push_back(any);
        break;
      case Terms::subnormal:
        terms.push_back(below(between(lowest, Limits::min_exponent)));
        break;
      case Terms::near_overflow:
        terms.insert(terms.end(), {Limits::max(), -Limits::max()});
        break;
      default:
        terms.insert(terms.end(), {any, -any});
    }
  }
  // Half a unit in the last place, then a nudge up, down or not at all.
  const T nudge = static_cast<T>(between(-1, 1)) * Limits::denorm_min(), base = below(scale);
  if (kind == Terms::tie) terms.insert(terms.end(), {base, std::ldexp(sign(), scale - Limits::digits - 1), nudge});
  if (kind == Terms::near_overflow)
    terms.insert(terms.end(), {Limits::max(), std::ldexp(T{1}, highest - Limits::digits - 1), nudge});
  if (kind == Terms::cancelling) terms.push_back(nudge);
  for (int i = between(0, 2); kind == Terms::non_finite && i > 0; --i) {
    terms.push_back(sign() * (random() % 4 == 0 ? Limits::quiet_NaN() : Limits::infinity()));
  }
  std::shuffle(terms.begin(), terms.end(), random);
  return terms;
}

}  // namespace tally::test
