// The reference for a Probe: how many ones each output gets in each round.
#pragma once

#include <span>
#include <vector>

#include "app/run/sums/sharing.hpp"

namespace tally::app {

class Counts {
 public:
  Counts(Size outputs, int width, int rounds);

  /// Rows of terms, as Sharing::for_each takes them. Row i reads row origins[i] of the array that the probe fills.
  void add(std::span<const Size> places, std::span<const Size> origins);
  /// After the last add(). Every rank must call it, and then has all ranks' counts.
  void gather();

  [[nodiscard]] int rounds() const { return rounds_; }
  [[nodiscard]] Size ones(Size output, int round) const { return tables_[0][output * rounds_ + round]; }
  [[nodiscard]] Size terms(Size output) const;
  [[nodiscard]] Size largest() const;

 private:
  int rounds_;
  Sharing sharing_;
  std::vector<ZeroedTable<Size>> tables_;
};

}  // namespace tally::app
