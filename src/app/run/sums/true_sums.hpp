// The reference for floating-point sums. It shares no code with the library: each output is two doubles, and what
// they cannot hold goes to an integer of any length. It needs no type wider than double.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "app/run/sums/big_sum.hpp"
#include "app/run/sums/sharing.hpp"

namespace tally::app {

class TrueSums {
 public:
  TrueSums(Size outputs, int width);

  /// Rows of terms, as Sharing::for_each takes them.
  void add(std::span<const Size> places, Span terms);
  /// After the last add(). Every rank must call it, and rank 0 then has all ranks' terms.
  void gather();

  struct Sum {
    double nearest;
    // The rest are in units of 2^exponent, so that they neither overflow nor vanish.
    double residual = 0;  ///< the true sum, less `nearest`
    double norm = 0;      ///< the root of the sum of the terms' squares
    int exponent = 0;
    int side = 0;  ///< the residual's sign, even where it vanishes in those units

    /// The true sum, rounded once.
    [[nodiscard]] double as(Type type) const;
  };
  [[nodiscard]] Sum sum(Size output) const;

 private:
  struct Cell {
    double high, low, squares;
  };
  /// The number sum * 4^exponent.
  struct Squares {
    double sum = 0;
    int exponent = 0;
    void add(Squares other);
  };
  struct Rest {
    BigSum finite;
    double non_finite = 0;
    Squares squares;
    void add(BigSum::Piece piece);
  };
  struct Record {
    Size output;
    BigSum::Piece piece;
    Squares squares = {};
  };
  using Rests = std::unordered_map<Size, Rest>;

  static void add_to(Cell& cell, Rests& rests, Size output, double value);
  static void add_to_rest(Rests& rests, Size output, double value, bool is_term);
  [[nodiscard]] std::vector<Record> records(int table, std::span<const Rests> rests, Size begin, Size end) const;
  void absorb(std::span<const Record> records);

  Size outputs_;
  Sharing sharing_;
  std::vector<ZeroedTable<Cell>> tables_;
  std::vector<Rests> rests_;  ///< of each thread; after gather(), of each owner
};

}  // namespace tally::app
