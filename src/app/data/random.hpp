// Counter-based random numbers. They use only operations that IEEE 754 defines exactly, never libm, so every
// machine makes the same bits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "app/common/types.hpp"

namespace tally::app {

/// The SplitMix64 sequence, read at any position.
class RandomBits {
 public:
  /// Different purposes give unrelated sequences from one seed.
  enum Purpose : std::uint64_t { values = 1, indices, order, segments };
  RandomBits(Size seed, Purpose purpose) : key_(scramble(scramble(seed) + purpose)) {}

  std::uint64_t operator()(Size position) const { return scramble(key_ + position * 0x9e3779b97f4a7c15); }

  static std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

 private:
  std::uint64_t key_;
};

/// Uniform in [0, 1).
inline double to_unit(std::uint64_t bits) { return static_cast<double>(static_cast<Size>(bits >> 11)) * 0x1p-53; }
/// Uniform in [0, bound).
inline Size to_below(std::uint64_t bits, Size bound) { return static_cast<Size>(__uint128_t{bits} * bound >> 64); }

inline double power_of_two(Size exponent) { return std::bit_cast<double>((exponent + 1023) << 52); }

template <std::size_t N>
double polynomial(double x, const std::array<double, N>& highest_first) {
  double sum = highest_first[0];
  for (std::size_t i = 1; i < N; ++i) sum = sum * x + highest_first[i];
  return sum;
}

inline constexpr double ln_2 = 0.6931471805599453;

/// The natural logarithm of a positive normal number, to about 1e-11.
inline double portable_log(double x) {
  const Size exponent = (std::bit_cast<Size>(x) - std::bit_cast<Size>(0.7071067811865476)) >> 52;
  const double mantissa = x * power_of_two(-exponent);  // within a factor of sqrt(2) of 1
  const double s = (mantissa - 1) / (mantissa + 1);
  const double atanh = s * polynomial(s * s, std::array{1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1.});
  return static_cast<double>(exponent) * ln_2 + 2 * atanh;
}

/// e^x for |x| < 700, to about 1e-11.
inline double portable_exp(double x) {
  const Size exponent = static_cast<Size>(x * (1 / ln_2) + 1024.5) - 1024;
  const double r = x - static_cast<double>(exponent) * ln_2;
  // Even and odd terms apart: two short chains of operations overlap.
  const double cosh = polynomial(r * r, std::array{1. / 40320, 1. / 720, 1. / 24, 1. / 2, 1.});
  const double sinh = r * polynomial(r * r, std::array{1. / 362880, 1. / 5040, 1. / 120, 1. / 6, 1.});
  return (cosh + sinh) * power_of_two(exponent);
}

/// A standard normal, by Acklam's rational approximation of the inverse distribution function (good to 1e-9).
/// All 64 bits measure the distance from the centre, so values near zero are as finely spread as real ones.
inline double to_normal(std::uint64_t bits) {
  const double q = static_cast<double>(static_cast<Size>(bits)) * 0x1p-64;
  if (std::abs(q) <= 0.47575) {
    constexpr std::array above{-3.969683028665376e+01, 2.209460984245205e+02,  -2.759285104469687e+02,
                               1.383577518672690e+02,  -3.066479806614716e+01, 2.506628277459239e+00};
    constexpr std::array below{-5.447609879822406e+01, 1.615858368580409e+02,  -1.556989798598866e+02,
                               6.680131188771972e+01,  -1.328068155288572e+01, 1.0};
    return q * polynomial(q * q, above) / polynomial(q * q, below);
  }
  constexpr std::array above{-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838e+00,
                             -2.549732539343734e+00, 4.374664141464968e+00,  2.938163982698783e+00};
  constexpr std::array below{7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996e+00, 3.754408661907416e+00,
                             1.0};
  const double r = std::sqrt(-2 * portable_log(0.5 - std::abs(q) + 0x1p-55));
  const double lower_tail = polynomial(r, above) / polynomial(r, below);
  return q < 0 ? lower_tail : -lower_tail;
}

/// Draws k - 1 with probability about k^-exponent, for k from 1 to `count`. Rank 1 has its exact weight, and rank k
/// has the integral of x^-exponent from k - 1/2 to k + 1/2, which can be inverted with no table.
class ZipfRanks {
 public:
  ZipfRanks(Size count, double exponent)
      : last_(count - 1), rise_(std::abs(1 - exponent) < 1e-4 ? 0 : 1 - exponent), start_(integral(1.5)) {
    total_ = 1 + std::max(0.0, integral(static_cast<double>(count) + 0.5) - start_);
  }

  Size operator()(std::uint64_t bits) const {
    const double weight = to_unit(bits) * total_ - 1;
    const double y = start_ + std::max(weight, 0.0);
    const double x = portable_exp(rise_ == 0 ? y : std::min(portable_log(std::max(y * rise_, 1e-300)) / rise_, 40.0));
    return std::min(std::max<Size>(static_cast<Size>(x - 0.5), 1), last_) * (weight >= 0);
  }

 private:
  [[nodiscard]] double integral(double x) const {
    return rise_ == 0 ? portable_log(x) : portable_exp(rise_ * portable_log(x)) / rise_;
  }

  Size last_;
  double rise_, start_, total_;
};

/// A permutation of [0, count): a bijection on the next power of two, applied until it lands inside.
class Shuffle {
 public:
  Shuffle(Size count, const RandomBits& random)
      : count_(count),
        mask_(std::bit_ceil(count_) - 1),
        shift_(std::popcount(mask_) / 2 + 1),
        keys_{random(0), random(1), random(2)} {}

  Size operator()(Size position) const {
    std::uint64_t x = position;
    do {
      for (const std::uint64_t key : keys_) {
        x = (x + key) * 0xbf58476d1ce4e5b9 & mask_;
        x ^= x >> shift_;
      }
    } while (x >= count_);
    return static_cast<Size>(x);
  }

 private:
  std::uint64_t count_, mask_;
  int shift_;
  std::array<std::uint64_t, 3> keys_;
};

}  // namespace tally::app
