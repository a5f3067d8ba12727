// A sum of finite doubles as an integer of any length. It is slow and plain, for the terms that two doubles cannot
// hold.
#pragma once

#include <cstdint>
#include <vector>

namespace tally::app {

class BigSum {
 public:
  /// Adds value * 2^shift, which must be a multiple of the smallest double.
  void add(double value, int shift = 0);

  /// One of the numbers value * 2^shift that make up the sum.
  struct Piece {
    double value;
    int shift;
  };
  /// The nonzero digits in base 2^32, the lowest first, each with the sign of the sum.
  [[nodiscard]] std::vector<Piece> pieces() const;

  struct Rounded {
    double value = 0;  ///< the nearest, with ties to even
    Piece rest = {};   ///< the sum less that, to 2^-63 of the sum
  };
  [[nodiscard]] Rounded rounded() const;

 private:
  static constexpr int digit_bits = 32;
  static constexpr int bias = 38 * digit_bits;  ///< puts the lowest bit of any double's mantissa above place 0

  std::vector<__int128_t> digits_;  ///< not carried; each has room for 2^42 terms
  int first_ = 0;                   ///< the place of digits_[0]
};

}  // namespace tally::app
