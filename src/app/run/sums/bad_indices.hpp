// `out_of_range: count` and `throw`: the library's two reports of indices that are out of range.
#pragma once

#include "app/report/result.hpp"
#include "app/run/sums/views.hpp"

namespace tally::app {

class BadIndices {
 public:
  explicit BadIndices(const Inputs& inputs);

  /// The options with the check that the deck asks for, unless it would throw and so leave nothing to time.
  [[nodiscard]] Options timed(Options options) const;
  /// Makes the call once more with that check, and fails `result` unless it reports the indices that the input has.
  void verify(const Prepare& prepare, const SumViews& views, Options options, Measurement& result) const;

 private:
  /// What is wrong with the report; empty where nothing is.
  [[nodiscard]] std::string fault_in_count(const std::function<void()>& call) const;
  [[nodiscard]] std::string fault_in_throw(const std::function<void()>& call, const SumViews& views) const;

  OutOfRange rule_;
  Size count_;
  std::string first_;  ///< its subscript, such as "(5)"
  Vector<Size> counter_;
};

}  // namespace tally::app
