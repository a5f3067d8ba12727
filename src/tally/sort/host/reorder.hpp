// Permutes a batch of columns in place on a host (see reorder/columns.hpp). Each thread takes a run of tiles, twice.
// First it saves a record of each row that leaves its tile. Then it permutes the rows that stay, and fills the gaps
// from the records. Each step lists its rows beforehand, so that no loop has a branch to mispredict.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tally/backend/memory.hpp"
#include "tally/backend/unroll.hpp"
#include "tally/core/host.hpp"
#include "tally/sort/reorder/columns.hpp"

namespace tally::detail::sorting {

class HostTile {
 public:
  static constexpr Place most_rows = 8192;  // a column of it and a copy stay in a core's own cache

  HostTile(const ColumnBatch& batch, Size first)
      : batch_(batch),
        order_(batch.order + first),
        first_(first),
        size_(static_cast<Place>(std::min<Size>(most_rows, batch.rows - first))) {}

  void save_leaving_rows() const {
    bool stays[most_rows + 1] = {};
    for (Place row = 0; row < size_; ++row) stays[std::min(source_of(row), most_rows)] = true;
    const List leaving = list([&](Place row) { return !stays[row]; });
    const Size pitch = batch_.pitch(), first = first_;
    std::uint64_t* const records = batch_.record(first);
    for (Place begin = 0; begin < leaving.size; begin += group) {
      for_each_column([&](const Column column, int c) {
        for (Place k = begin; k < std::min(begin + group, leaving.size); ++k) {
          records[leaving.rows[k] * pitch + c] = column.load(first + leaving.rows[k]);
        }
      });
    }
  }

  void fill() const {
    const Size pitch = batch_.pitch(), first = first_;
    const Place* const order = order_;
    const std::uint64_t* const records = batch_.records;
    Place moving = 0;
    for (Place row = 0; row < size_; ++row) moving += moves_within(row) ? 1 : 0;
    if (size_ == most_rows && moving > most_rows / 4) {
      permute_all_rows();
    } else if (moving > 0) {
      permute_listed_rows();
    }

    const List far = list([&](Place row) { return source_of(row) >= size_; });
    for (Place begin = 0; begin < far.size; begin += group) {
      const Place end = std::min(begin + group, far.size);
      for (Place k = end; k < std::min(end + group, far.size); ++k) {
        backend::prefetch(records + order[far.rows[k]] * pitch);
        backend::prefetch(records + order[far.rows[k]] * pitch + pitch - 1);
      }
      for_each_column([&](const Column column, int c) {
        for (Place k = begin; k < end; ++k) column.store(first + far.rows[k], records[order[far.rows[k]] * pitch + c]);
      });
    }
  }

 private:
  static constexpr Place group = 16;  // records in flight together: about as many misses as a core can track
  static constexpr Place line = 8;    // words in a cache line

  struct List {
    std::uint16_t rows[most_rows];
    Place size;
  };

  /// Counted from the tile's first row, so any other tile's rows are `size_` or more.
  [[nodiscard]] Place source_of(Place row) const { return order_[row] - static_cast<Place>(first_); }

  [[nodiscard]] bool moves_within(Place row) const { return (source_of(row) < size_ ? source_of(row) : row) != row; }

  template <class Wanted>
  [[nodiscard]] List list(const Wanted& wanted) const {
    List list;
    Place count = 0;
    for (Place row = 0; row < size_; ++row) {
      list.rows[count] = static_cast<std::uint16_t>(row);
      count += wanted(row) ? 1 : 0;
    }
    list.size = count;
    return list;
  }

  /// For a tile in which few rows move.
  void permute_listed_rows() const {
    const List near = list([&](Place row) { return moves_within(row); });
    std::uint64_t words[most_rows];
    for_each_column([&](const Column column, int) {
      for (Place k = 0; k < near.size; ++k) words[k] = column.load(order_[near.rows[k]]);
      for (Place k = 0; k < near.size; ++k) column.store(first_ + near.rows[k], words[k]);
    });
  }

  /// For a full tile. A row that comes from afar gets some other row's words for now.
  void permute_all_rows() const {
    const Size first = first_, next_tile = first + 2 * Size{most_rows} <= batch_.rows ? first + most_rows : first;
    std::uint16_t sources[most_rows];
    for (Place row = 0; row < most_rows; ++row) sources[row] = source_of(row) % most_rows;
    std::uint64_t words[most_rows];
    for_each_column([&](const Column column, int c) {
      for (Size row = 0; row < most_rows; ++row) words[row] = column.load(first + row);
      const Column next = batch_.columns[(c + 1) % batch_.count];  // which arrives meanwhile
      const Size ahead = c + 1 < batch_.count ? first : next_tile;
      for (Size row = 0; row < most_rows; row += line) {
        backend::prefetch(next.low + (ahead + row) * next.low_stride);
        TALLY_UNROLL_8
        for (Size i = 0; i < line; ++i) column.store(first + row + i, words[sources[row + i]]);
      }
    });
  }

  template <class Body>
  [[gnu::flatten]] void for_each_column(const Body& body) const {
    for (int c = 0; c < batch_.count; ++c) batch_.columns[c].with_kind([&](const Column column) { body(column, c); });
  }

  const ColumnBatch& batch_;
  const Place* order_;
  Size first_;
  Place size_;
};

template <class Exec>
void reorder_on_host(const Exec& exec, const ColumnBatch& batch) {
  const int threads = threads_for(exec, batch.rows);
  const auto for_each_tile = [&](const char* label, void (HostTile::*step)() const) {
    run_tasks(label, exec, threads, [&](int thread) {
      const Interval mine = share(batch.rows, thread, threads, HostTile::most_rows);
      for (Size first = mine.begin; first < mine.end; first += HostTile::most_rows) (HostTile(batch, first).*step)();
    });
  };
  for_each_tile("tally::sort::reorder::save", &HostTile::save_leaving_rows);
  for_each_tile("tally::sort::reorder::fill", &HostTile::fill);
}

}  // namespace tally::detail::sorting
