// Applies a sort's permutation to its payload arrays, in place. Narrow rows move in batches of columns
// (reorder/columns.hpp). Any other strip is gathered into a buffer and copied back.
//
// Extra memory: for each row, up to 64 bytes or the widest strip. With less it takes more passes, down to 16 bytes.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "tally/core/arena.hpp"
#include "tally/sort/gpu/reorder.hpp"
#include "tally/sort/host/reorder.hpp"
#include "tally/sort/reorder/strips.hpp"

namespace tally::detail::sorting {

class Reorder {
 public:
  Reorder(std::span<const AnyRows> arrays, Size rows) : rows_(rows) {
    const std::vector<Strip> all = strips_of(arrays);
    std::vector<Strip> halves;
    for (const Strip& strip : all) {
      const Size word = std::min<Size>(strip.word(), 8);
      if (strip.bytes > widest_in_columns || word < 4) {
        strips_.push_back(strip);
        continue;
      }
      for (std::byte* data = strip.data; data < strip.data + strip.bytes; data += word) {
        if (word == 8) columns_.push_back({data, nullptr, strip.stride, 0});
        if (word == 4) halves.push_back({data, strip.stride, word});
      }
    }
    for (std::size_t k = 0; k < halves.size(); k += 2) {
      const Strip &low = halves[k], &high = halves[std::min(k + 1, halves.size() - 1)];
      columns_.push_back({low.data, high.data, low.stride, high.stride});
    }
    if (all.size() == 1 || columns_.size() == 1) {  // records would bring nothing together
      strips_ = all;
      columns_.clear();
    }
  }

  /// The memory beyond which it gets no faster.
  [[nodiscard]] Size ample_bytes() const {
    Size row = word_bytes * round_up(std::min<Size>(std::ssize(columns_), ColumnBatch::most_columns), 2);
    for (const Strip& strip : strips_) row = std::max(row, std::min(strip.bytes, widest_slice));
    return rows_ * (row < least_slice ? row : round_up(row, least_slice));
  }
  [[nodiscard]] Size least_bytes() const { return std::min(ample_bytes(), rows_ * least_slice); }

  /// Row i becomes what row order[i] was. The arena has at least least_bytes().
  template <class Exec>
  [[gnu::noinline]] void run(const Exec& exec, const Place* order, Arena arena) const {
    if (rows_ == 0) return;
    const Size room = arena.available() / rows_, slice = room < least_slice ? room : room / least_slice * least_slice;
    auto* const buffer = arena.take<std::byte>(0);
    for (auto next = columns_.begin(); next != columns_.end();) {
      const int count = std::min<Size>({columns_.end() - next, ColumnBatch::most_columns, slice / word_bytes});
      ColumnBatch batch{{}, count, rows_, order, reinterpret_cast<std::uint64_t*>(buffer)};
      std::copy_n(next, count, batch.columns);
      next += count;
      if constexpr (on_host<Exec>) {
        reorder_on_host(exec, batch);
      } else {
        reorder_on_gpu(exec, batch);
      }
    }
    for (const Strip& strip : strips_) {
      for (Size done = 0; done < strip.bytes; done += slice) {
        const Size bytes = std::min(slice, strip.bytes - done);
        const Strip part{strip.data + done, strip.stride, bytes}, copy{buffer, bytes, bytes};
        copy_rows(exec, rows_, copy, part, order);
        copy_rows(exec, rows_, part, copy);
      }
    }
  }

 private:
  static constexpr Size word_bytes = sizeof(std::uint64_t), least_slice = sizeof(TwoWords);
  static constexpr Size widest_in_columns = 32;  // a wider row fills its memory sectors by itself
  static constexpr Size widest_slice = 1024;     // of a row, gathered in one pass: it streams at full speed

  Size rows_;
  std::vector<Column> columns_;
  std::vector<Strip> strips_;
};

}  // namespace tally::detail::sorting
