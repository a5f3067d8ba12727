// What a reduce, grid or scatter must give, worked out on the host with no code of the library's.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/run/sums/counts.hpp"
#include "app/run/sums/true_sums.hpp"

namespace tally::app {

/// This rank's terms, a piece at a time.
template <class T>
struct TermReader {
  Size count;
  /// The output that each term goes to, or -1.
  std::function<void(Size first, std::span<Size>)> outputs;
  std::function<void(Size first, std::span<T>)> values;
};

/// Every rank must construct it; only rank 0 can judge a result.
template <class T>
class Reference {
 public:
  Reference(Operation op, Size outputs, const TermReader<T>& terms);

  /// What an output starts from.
  static T identity(Operation op);
  /// Bytes of host memory for each output.
  static constexpr Size bytes_per_output =
      sizeof(T) + 2 * sizeof(Size) + (std::is_floating_point_v<T> ? 3 * sizeof(double) : 0);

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

 private:
  std::vector<T> expected_;
  std::optional<TrueSums> sums_;
  std::optional<Counts> counts_;
  bool has_nan_or_minus_zero_ = false;
};

}  // namespace tally::app
