// The reference for floating-point sums. It shares no code and no method with the library: each output is
// two doubles, and what they cannot hold goes to a list of long doubles that do not overlap (Shewchuk, 1997).
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "app/run/sums/sharing.hpp"

namespace tally::app {

class TrueSums {
 public:
  explicit TrueSums(Size outputs);

  template <class T>
  void add(std::span<const Size> outputs, std::span<const T> terms);
  /// After the last add(). Every rank must call it, and rank 0 then has all ranks' terms.
  void gather();

  struct Sum {
    /// Rounded to odd, so that rounding it again to a float or a double rounds the true sum once.
    long double value;
    long double squares;
  };
  [[nodiscard]] Sum sum(Size output) const;

 private:
  struct Cell {
    double high = 0, low = 0, squares = 0;
  };
  struct Rest {
    std::vector<long double> partials;  ///< ascending in size
    long double non_finite = 0, squares = 0;
    void add(long double value);
  };
  struct Record {
    Size output;
    long double value, squares;
  };
  using Rests = std::unordered_map<Size, Rest>;

  static void add_to(Cell& cell, Rests& rests, Size output, double value);
  [[nodiscard]] std::vector<Record> records(int table, std::span<const Rests> rests, Size begin, Size end) const;
  void absorb(std::span<const Record> records);

  Size outputs_;
  Sharing sharing_;
  std::vector<std::vector<Cell>> tables_;
  std::vector<Rests> rests_;  ///< of each thread; after gather(), of each owner
};

}  // namespace tally::app
