// What a reduce, grid, scatter or segmented reduction must give, worked out on the host with no code of the library's.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/run/sums/counts.hpp"
#include "app/run/sums/true_sums.hpp"

namespace tally::app {

/// This rank's terms, in rows, a piece at a time.
template <class T>
struct TermReader {
  Size rows;
  /// The row of the output that each row goes to, or -1.
  std::function<void(Size first_row, std::span<Size>)> places;
  std::function<void(Size first_term, std::span<T>)> values;
  int width = 1;
  /// Where the terms are gathered, the row of the stored array that each row comes from.
  std::function<void(Size first_row, std::span<Size>)> origins = {};
};

/// Every rank must construct it; only rank 0 can judge a result. Where the terms come in rows, it keeps sums
/// only for the rows of the output that they reach.
template <class T>
class Reference {
 public:
  Reference(Operation op, Size outputs, const TermReader<T>& terms);

  /// What an output starts from.
  static T identity(Operation op);
  /// The host memory that it takes, for this many rows of terms.
  static Size bytes(Size outputs, Size rows, int width);

  /// Names the first output whose bits are not the right ones; empty where there is none.
  [[nodiscard]] std::string first_difference(std::span<const T> result) const;
  /// The design's `error`. `flushes` allows the smallest normal number for each term.
  [[nodiscard]] double error(std::span<const T> result, bool flushes) const;

  /// The rounds of zeros and ones that a sum needs; 0 for a minimum or a maximum.
  [[nodiscard]] int rounds() const { return counts_ ? counts_->rounds() : 0; }
  struct Losses {
    Size ones = 0, missing = 0;
    std::string first_difference;
  };
  void check_round(int round, std::span<const T> result, Losses& losses) const;

  [[nodiscard]] bool has_nan_or_minus_zero() const { return has_nan_or_minus_zero_; }
  /// How many sums of integers lie outside the type's range.
  [[nodiscard]] Size wrapped() const { return wrapped_; }

 private:
  /// Sums are counted exactly below this.
  static constexpr Size last_exact = Size{1} << std::min(std::numeric_limits<T>::digits, 62);

  Size number_rows_reached(Size output_rows, const TermReader<T>& terms);
  template <class Visit>
  void for_each_piece(const TermReader<T>& terms, const Visit& visit) const;
  void combine_terms(Size cells, const TermReader<T>& terms);
  void count_wrapped(Size cells, const TermReader<T>& terms);
  template <class Tally, class Visit>
  std::vector<Tally> scan(Size outputs, const Visit& visit) const;
  [[nodiscard]] T expected(Size cell) const;
  [[nodiscard]] double error_of(T got, Size cell, bool flushes) const;

  Operation op_;
  int width_;
  /// For each row of the output, its row among the cells, or -1. Empty at a width of 1, where outputs are cells.
  std::vector<Size> slots_;
  std::vector<T> combined_;  ///< of each cell, for all but floating-point sums
  std::optional<TrueSums> sums_;
  std::optional<Counts> counts_;
  bool has_nan_or_minus_zero_ = false;
  Size wrapped_ = 0;
};

}  // namespace tally::app
