// The reference for all but floating-point sums. Each output is one 128-bit integer, whatever the type and operation.
#pragma once

#include <span>
#include <vector>

#include "app/run/sums/sharing.hpp"

namespace tally::app {

class Fold {
 public:
  Fold(Operation op, Type terms, Size outputs, int width);

  /// Rows of terms, as Sharing::for_each takes them. Row i has the position (first + i) / rows_per_position.
  void add(std::span<const Size> places, Span terms, Size first, Size rows_per_position);
  /// After the last add(). Every rank must call it, and rank 0 then has all ranks' terms.
  void gather();

  /// Whether a minimum or a maximum met no term.
  [[nodiscard]] bool is_empty(Size output) const { return picks_ && tables_[0][output] == identity_; }
  /// Of the first term that holds the extreme.
  [[nodiscard]] Size position(Size output) const;
  [[nodiscard]] double real(Size output) const;
  /// For integers: the result itself, or for a product its lowest 64 bits.
  [[nodiscard]] Whole whole(Size output) const;

 private:
  [[nodiscard]] Whole cell_of(Span terms, Size i, Size position) const;
  [[nodiscard]] Whole combine(Whole a, Whole b) const;
  void merge(std::span<Whole> total, const std::byte* other) const;

  bool floating_, multiplies_, picks_, largest_;
  Whole identity_;
  Size outputs_;
  Sharing sharing_;
  std::vector<std::vector<Whole>> tables_;
};

}  // namespace tally::app
