// Numbering keys, which may be text or sparse integers, from 0 in their ascending order.
#pragma once

#include <deque>
#include <unordered_map>

#include "app/data/stored.hpp"

namespace tally::app {

class LabelIndex {
 public:
  void add(std::string_view label);
  /// The bytes held so far.
  [[nodiscard]] Size bytes() const { return bytes_; }
  /// Sets the numbers, extent and labels. Labels that are all integers, each in one spelling, are ordered as numbers.
  void finish(Stored& stored);

 private:
  std::deque<std::string> distinct_;  ///< in the order of their first use
  std::unordered_map<std::string_view, Size> places_;
  std::vector<Size> codes_;
  Size bytes_ = 0;
};

/// The same for numbers, which must be whole.
Stored number_ids(const StoredPtr& ids);

}  // namespace tally::app
