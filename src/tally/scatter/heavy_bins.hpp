// A float bin drifts once it holds thousands of terms, and fastest where the terms are all alike. A host thread
// therefore spot-checks its updates, and empties any bin that has far outgrown its term into a double.
#pragma once

#include <cmath>
#include <unordered_map>
#include <utility>

namespace tally::detail {

class HeavyBins {
 public:
  /// To be called for one update in a few hundred, taken at random.
  void check(float& bin, float term) {
    constexpr float outgrown = 4096;  // up to here, a bin's drift stays below 2^-13 of its sum
    ++checks_;
    if (std::abs(bin) > outgrown * std::abs(term) && term != 0) empty(bin);
  }

  /// Returns what was taken to the bins.
  void restore() const {
    for (const auto& [bin, taken] : taken_) *bin = static_cast<float>(*bin + taken);
  }

 private:
  std::unordered_map<float*, double> taken_;
  std::size_t checks_ = 0;

  [[gnu::noinline]] void empty(float& bin) {
    constexpr std::size_t checks_per_bin = 8;  // twice as many bins as equal terms can fill, in little memory
    if (taken_.size() * checks_per_bin <= checks_ || taken_.contains(&bin)) taken_[&bin] += std::exchange(bin, 0.0F);
  }
};

}  // namespace tally::detail
