// What a reduce, grid, scatter or segmented reduction must give, worked out on the host with no code of the library's.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/run/sums/counts.hpp"
#include "app/run/sums/fold.hpp"
#include "app/run/sums/true_sums.hpp"

namespace tally::app {

/// This rank's terms, in rows of real numbers, a piece at a time.
struct TermReader {
  Type type;
  Size rows;
  /// The row of the output that each row goes to, or -1.
  std::function<void(Size first_row, std::span<Size>)> places;
  std::function<void(Size first_term, Span)> values;
  int width = 1;
  /// Where the terms are gathered, the row of the stored array that each row comes from.
  std::function<void(Size first_row, std::span<Size>)> origins = {};
  /// For argmin and argmax: row i has the position (first_row + i) / rows_per_position.
  Size first_row = 0, rows_per_position = 1;
};

/// Every rank must construct it; only rank 0 can judge a result. Where the terms come in rows, it keeps sums
/// only for the rows of the output that they reach.
class Reference {
 public:
  /// `output` is a real type, and `outputs` counts real numbers.
  Reference(Operation op, Type output, Size outputs, const TermReader& terms);

  /// Writes what an output starts from to `one`, a single number.
  static void write_identity(Operation op, Span one);
  /// The host memory that it takes, for this many rows of terms.
  static Size bytes(Size outputs, Size rows, int width);

  /// Whether the order of the terms may change the result.
  [[nodiscard]] bool rounds() const { return is_floating(output_) && (sums_ || op_ == Operation::product); }
  /// Names the first output whose bits are not the right ones; empty where there is none.
  [[nodiscard]] std::string first_difference(Span result) const;
  /// The results' `error`. `flushes` allows the smallest normal number for each term.
  [[nodiscard]] double error(Span result, bool flushes) const;

  /// The rounds of zeros and ones that show whether a term is lost; 0 where the result itself shows it.
  [[nodiscard]] int probe_rounds() const { return counts_ && op_ != Operation::count ? counts_->rounds() : 0; }
  /// What stands for a zero and for a one. A product counts its ones as changes of sign.
  static std::array<Size, 2> probe_terms(Operation op);
  struct Losses {
    Size ones = 0, missing = 0;
    std::string first_difference;
  };
  void check_round(int round, Span result, Losses& losses) const;

  [[nodiscard]] bool has_nan_or_minus_zero() const { return has_nan_or_minus_zero_; }
  /// How many results of integers, or of 16-bit floats, lie outside the output's range.
  [[nodiscard]] Size overflows() const { return overflows_; }

 private:
  using PieceVisitor = std::function<void(Size first_row, std::span<const Size> places, std::span<const Size> origins)>;

  Size number_rows_reached(Size output_rows, const TermReader& terms);
  void for_each_piece(const TermReader& terms, const PieceVisitor& visit) const;
  void combine_terms(const TermReader& terms);
  void count_overflows(Size cells);
  template <class Tally, class Visit>
  std::vector<Tally> scan(Size outputs, const Visit& visit) const;
  /// What a sum is divided by.
  [[nodiscard]] Size divisor(Size cell) const;
  [[nodiscard]] double expected_real(Size cell) const;
  [[nodiscard]] Whole expected_whole(Size cell) const;
  [[nodiscard]] double error_of(Span result, Size output, Size cell, bool flushes) const;

  Operation op_;
  Type output_;
  int width_;
  Size last_exact_;  ///< ones are counted exactly below this
  Buffer identity_;
  /// For each row of the output, its row among the cells, or -1. Empty at a width of 1, where outputs are cells.
  std::vector<Size> slots_;
  std::optional<TrueSums> sums_;
  std::optional<Fold> fold_;  ///< where there are no `sums_`
  std::optional<Counts> counts_;
  bool has_nan_or_minus_zero_ = false;
  Size overflows_ = 0;
};

}  // namespace tally::app
