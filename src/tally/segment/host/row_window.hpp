// Looks up the rows and weights of a host's segmented reduction, a few hundred positions at a time. Each step of the
// look-up is then a tight loop, whose cache misses overlap, and the sums need not know where their rows come from.
#pragma once

#include <algorithm>

#include "tally/segment/host/blocks.hpp"
#include "tally/segment/rows.hpp"
#include "tally/segment/runs.hpp"

namespace tally::detail {

/// The most rows that are summed in registers at a time.
inline constexpr int host_batch_rows = 16;

/// Row k begins at data[offsets[k]].
template <class T>
struct RowBatch {
  const T* data;
  const Size* offsets;
  const Size* later;  ///< for each row, that of one to prefetch
  const T* weights;   ///< null where there are none
  int count;
  bool dense = false;  ///< whether the rows follow one another with no gaps
};

template <class T>
class RowWindow {
 public:
  /// It serves the positions before `end`. `widened` has room for a batch of rows.
  RowWindow(const Runs& runs, const Rows<T>& rows, Size end, T* widened)
      : runs_(runs),
        rows_(rows),
        last_(end),
        widened_(widened),
        row_bytes_(rows.values.columns * rows.values.element_bytes()),
        lookahead_(std::clamp(lookahead_bytes / row_bytes_, host_batch_rows, most_lookahead)),
        scattered_(runs.pairs || runs.update_at || rows.gathers) {}

  /// The rows of a batch of positions, less those that are dropped. Batches must ascend.
  [[gnu::always_inline]] RowBatch<T> take(Interval positions) {
    if (positions.end > held_.end) fill(positions.begin);
    const Size first = positions.begin - held_.begin;
    const RowBatch<T> batch{
        rows_.values.plain().data,          offsets_ + first,
        offsets_ + first + lookahead_,      rows_.weighted ? weights_ + first : nullptr,
        static_cast<int>(positions.size()), !scattered_ && rows_.values.row_stride == rows_.values.columns};
    if (!in_place_) return copy(batch);
    if (scattered_ && row_bytes_ >= cache_line_bytes) {
      // The sums prefetch the start of each block of columns, and a row that is not aligned ends in one more line.
      for (int k = 0; k < batch.count; ++k) backend::prefetch(batch.data + batch.later[k] + rows_.values.columns - 1);
    }
    return batch;
  }

 private:
  static constexpr int length = 512;  // many beside the lookahead, in little cache
  /// Rows are asked for this far ahead, which covers the latency of memory.
  static constexpr int lookahead_bytes = 2048, most_lookahead = 48;

  const Runs& runs_;
  const Rows<T>& rows_;
  const Size last_;
  T* const widened_;
  const int row_bytes_, lookahead_;
  const bool scattered_;
  bool in_place_ = true;  ///< whether every row held can be read where it lies
  Interval held_ = {};
  Position row_numbers_[length + most_lookahead];
  Size offsets_[length + most_lookahead], copied_offsets_[host_batch_rows];
  T weights_[length], copied_weights_[host_batch_rows];

  [[gnu::noinline]] void fill(Size first) {
    held_ = {first, std::min(first + length, last_)};
    const int count = static_cast<int>(held_.size()), asked = count + lookahead_;
    const int known = static_cast<int>(std::min<Size>(asked, runs_.positions - first));
    Position* const rows = row_numbers_;
    if (const BinAndPosition* const pairs = runs_.pairs) {
      for (int k = 0; k < known; ++k) rows[k] = pairs[first + k].position;
    } else if (runs_.update_at) {
      std::copy_n(runs_.update_at + first, known, rows);
    } else {
      for (int k = 0; k < known; ++k) rows[k] = static_cast<Position>(first + k);
    }
    if (rows_.weighted) {
      rows_.weights.visit([&, arranged = rows_.arranged](const auto list) {
        for (int k = 0; k < count; ++k) weights_[k] = static_cast<T>(list(arranged ? first + k : rows[k]));
      });
    }
    if (rows_.gathers) {
      const Rows<T> gathered = rows_;  // stores to the rows cannot alias a local copy
      for (int k = 0; k < known; ++k) rows[k] = gathered.row(rows[k]);
    }
    const bool may_drop = rows_.gathers || rows_.arranged;
    in_place_ = !rows_.values.converts() && !(may_drop && std::count(rows, rows + count, no_position) > 0);
    const Size stride = rows_.values.row_stride;
    for (int k = 0; k < known; ++k) offsets_[k] = rows[k] == no_position ? 0 : rows[k] * stride;
    std::fill(offsets_ + known, offsets_ + asked, 0);
  }

  /// Leaves out the dropped rows, and widens the others if their type is narrower.
  [[gnu::noinline]] RowBatch<T> copy(const RowBatch<T>& batch) {
    const AnyArray<const T>& values = rows_.values;
    const Position* const rows = row_numbers_ + (batch.offsets - offsets_);
    int count = 0;
    for (int k = 0; k < batch.count; ++k) {
      if (rows[k] == no_position) continue;
      if (scattered_) {
        backend::prefetch_row(values.data + batch.later[k] * values.element_bytes(),
                              values.column_stride == 1 ? row_bytes_ : 1);
      }
      if (batch.weights) copied_weights_[count] = batch.weights[k];
      Size& offset = copied_offsets_[count];
      offset = values.converts() ? count * values.columns : batch.offsets[k];
      if (values.converts())
        load_line(values, batch.offsets[k], values.column_stride, values.columns, widened_ + offset);
      ++count;
    }
    return {values.converts() ? widened_ : batch.data, copied_offsets_, copied_offsets_,
            batch.weights ? copied_weights_ : nullptr, count};
  }
};

}  // namespace tally::detail
