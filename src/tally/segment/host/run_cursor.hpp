// Steps through the runs of a stretch of positions, whether they are given by offsets or by a bin for each position.
#pragma once

#include <algorithm>

#include "tally/segment/runs.hpp"

namespace tally::detail {

class RunCursor {
 public:
  /// It stands before the first run.
  RunCursor(const Runs& runs, Interval stretch)
      : runs_(runs),
        stretch_(stretch),
        run_{stretch.begin, stretch.begin},
        segment_(runs.by_offsets ? runs.segment_from(stretch.begin + 1) - 1 : 0) {}

  /// Moves on, and returns whether there was another run.
  [[gnu::always_inline]] bool next() {
    const Size begin = run_.end, last = stretch_.end;
    if (begin >= last) return false;
    Size end = begin + 1;
    if (runs_.by_offsets) {
      while ((end = segment_end()) <= begin) ++segment_;
      bin_ = runs_.bin_of_segment(segment_);
    } else if (const BinAndPosition* const pairs = runs_.pairs) {
      for (bin_ = pairs[begin].bin; end < last && pairs[end].bin == bin_;) ++end;
    } else {
      for (bin_ = runs_.bin(begin); end < last && runs_.indices.unchecked(end) == Size{bin_};) ++end;
    }
    run_ = {begin, std::min(end, last)};
    return true;
  }

  /// The part of the run that lies in the stretch.
  [[nodiscard]] Interval run() const { return run_; }
  [[nodiscard]] Position bin() const { return bin_; }
  [[nodiscard]] bool is_dropped() const { return bin_ == runs_.bins; }

  /// Whether the run begins in an earlier stretch. Not for a dropped run, nor is the next.
  [[nodiscard]] bool is_inherited() const {
    if (run_.begin > stretch_.begin || run_.begin == 0) return false;
    return runs_.by_offsets ? runs_.start(segment_) < run_.begin : runs_.bin(run_.begin - 1) == bin_;
  }
  [[nodiscard]] bool is_unfinished() const {
    if (run_.end < stretch_.end || run_.end == runs_.positions) return false;
    return runs_.by_offsets ? segment_end() > run_.end : runs_.bin(run_.end) == bin_;
  }

 private:
  const Runs runs_;
  const Interval stretch_;
  Interval run_;
  Size segment_;
  Position bin_ = 0;

  [[nodiscard]] Size segment_end() const {
    return segment_ < runs_.segments() ? runs_.start(segment_ + 1) : runs_.positions;
  }
};

}  // namespace tally::detail
