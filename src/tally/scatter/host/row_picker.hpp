// Picks the updates of rows that belong to one host thread, a batch at a time. The loop that adds them then needs no
// branch on a bin, and knows which rows come next.
#pragma once

#include <algorithm>

#include "tally/scatter/host/adder.hpp"
#include "tally/scatter/row_source.hpp"

namespace tally::detail {

template <class T>
class RowPicker {
 public:
  /// The most updates in a batch: many beside the lookahead, in little cache.
  static constexpr int batch = 1024;
  static constexpr int most_lookahead = 48;

  /// Update k adds row from[k], times weights[k] if there are any, to bin to[k]. The rows and bins of `most_lookahead`
  /// more can be read, to prefetch them, but may be stale and out of range.
  Position to[batch + most_lookahead] = {}, from[batch + most_lookahead] = {};
  T weights[batch];

  RowPicker(const RowSource<T>& source, Interval updates, Interval bins)
      : source_(source), rest_(updates), bins_(bins) {}

  /// Returns the size of the next batch, or 0 at the end. It picks `lookahead` more, which begin the batch after it.
  [[gnu::noinline]] int next(int lookahead) {
    for (int k = taken_; k < picked_; ++k) {
      to[k - taken_] = to[k], from[k - taken_] = from[k];
      if (source_.rows.weighted) weights[k - taken_] = weights[k];
    }
    picked_ -= taken_;
    const AnyIndices indices = source_.indices;
    while (picked_ + host_block <= batch && rest_.size() > 0) {
      const Interval block{rest_.begin, std::min(rest_.end, rest_.begin + host_block)};
      const int count = indices.wide        ? pick(indices.as<std::int64_t>(), block)
                        : indices.is_signed ? pick(indices.as<std::int32_t>(), block)
                                            : pick(indices.as<std::uint32_t>(), block);
      picked_ = source_.rows.gathers ? look_up_sources(count) : count;
      rest_.begin = block.end;
    }
    return taken_ = rest_.size() > 0 ? picked_ - lookahead : picked_;
  }

 private:
  const RowSource<T> source_;
  Interval rest_;
  const Interval bins_;
  int picked_ = 0, taken_ = 0;
  bool mixed_ = false;  ///< the last block had updates for this thread and for others

  /// Appends this thread's updates in the block, and returns how many there are in all. A block that is all its own or
  /// all for other threads, as most are where indices ascend, takes SIMD alone.
  template <class Index>
  int pick(const Array<const Index> indices, const Interval block) {
    constexpr Size per_line = backend::cache_line_bytes / sizeof(Index);
    for (Size i = block.begin + batch; i < std::min(block.end + batch, indices.rows); i += per_line)
      backend::prefetch(&indices(i));
    const Interval bins = bins_;
    Position* const new_to = to + picked_;
    Position* const new_from = from + picked_;
    if (!mixed_ && indices.row_stride == 1 && block.size() == host_block) {
      const Index* const own = &indices(block.begin);
      const auto [low, high] = block_extremes(own);
      if (Size{high} < bins.begin || Size{low} >= bins.end) return picked_;
      if (Size{low} >= bins.begin && Size{high} < bins.end) {
        TALLY_SIMD
        for (int j = 0; j < host_block; ++j) {
          new_to[j] = static_cast<Position>(own[j]);
          new_from[j] = static_cast<Position>(block.begin) + j;
        }
        return picked_ + host_block;
      }
    }
    Size count = 0;
    for (Size i = block.begin; i < block.end; ++i) {
      const Size bin = indices(i);
      new_to[count] = static_cast<Position>(bin);
      new_from[count] = static_cast<Position>(i);
      count += static_cast<std::uint64_t>(bin) - bins.begin < static_cast<std::uint64_t>(bins.size()) ? 1 : 0;
    }
    mixed_ = count > 0 && count < block.size();
    return picked_ + static_cast<int>(count);
  }

  /// Turns the new updates' positions into the rows that they gather, and leaves out those that are out of range.
  int look_up_sources(int count) {
    int kept = picked_;
    for (int k = kept; k < count; ++k) {
      if (source_.rows.weighted) weights[kept] = source_.rows.weights(from[k]);
      to[kept] = to[k];
      from[kept] = source_.rows.row(from[k]);
      kept += from[kept] != no_position ? 1 : 0;
    }
    return kept;
  }
};

}  // namespace tally::detail
