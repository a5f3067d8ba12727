// Bounds the rounding error of float bins. A float sum drifts once it holds thousands of terms, and fastest where they
// are all alike. A host thread therefore samples its updates, and spills any bin that is far larger than its term
// into a double, as in blocked summation.
#pragma once

#include <cmath>
#include <unordered_map>
#include <utility>

namespace tally::detail {

class HeavyBins {
 public:
  /// To be called for one update in a few hundred, spilled at random.
  void check(float& bin, float term) {
    constexpr float max_ratio = 4096;  // up to here, a bin's drift stays below 2^-13 of its sum
    ++checks_;
    if (std::abs(bin) > max_ratio * std::abs(term) && term != 0) spill(bin);
  }

  /// Adds what was spilled back into the bins.
  void restore() const {
    for (const auto& [bin, spilled] : spilled_) *bin = static_cast<float>(*bin + spilled);
  }

 private:
  std::unordered_map<float*, double> spilled_;
  std::size_t checks_ = 0;

  [[gnu::noinline]] void spill(float& bin) {
    constexpr std::size_t checks_per_bin = 8;  // twice as many bins as equal terms can fill, in little memory
    if (spilled_.size() * checks_per_bin <= checks_ || spilled_.contains(&bin))
      spilled_[&bin] += std::exchange(bin, 0.0F);
  }
};

}  // namespace tally::detail
