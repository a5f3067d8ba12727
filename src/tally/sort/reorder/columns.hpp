// Narrow payload arrays as columns of 8 bytes, and a batch of them as a structure.
//
// Gathering seven arrays one by one costs seven cache misses for each row. So the rows that move far are first copied
// into *records*, an array of structures, and cost one. The rows are cut into tiles, and a row that stays in its tile
// needs no record: nearly sorted arrays are read and written about once.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

/// One word of 8 bytes in each row, or two of 4 bytes, which may come from different arrays or be the same.
struct Column {
  std::byte *low, *high;  ///< `high` is null for a word of 8 bytes
  Size low_stride, high_stride;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t load(Size row) const {
    if (!high) return at<std::uint64_t>(low, row * low_stride).bits;
    return at<std::uint32_t>(low, row * low_stride).bits |
           std::uint64_t{at<std::uint32_t>(high, row * high_stride).bits} << 32;
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(Size row, std::uint64_t word) const {
    if (!high) {
      at<std::uint64_t>(low, row * low_stride).bits = word;
    } else {
      at<std::uint32_t>(low, row * low_stride).bits = static_cast<std::uint32_t>(word);
      at<std::uint32_t>(high, row * high_stride).bits = high_word(word);
    }
  }

  /// Calls body(column) with a copy that the compiler knows to be a plain array of 8-byte words, where it is one.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void with_kind(const Body& body) const {
    if (high || low_stride != sizeof(std::uint64_t)) return body(Column{*this});
    body(Column{low, nullptr, sizeof(std::uint64_t), 0});
  }

 private:
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION static Alias<Word>& at(std::byte* data, Size offset) {
    return *reinterpret_cast<Alias<Word>*>(data + offset);
  }
};

/// Columns that move together: row i becomes what row order[i] was.
struct ColumnBatch {
  static constexpr int most_columns = 8;  // a record is then one cache line
  Column columns[most_columns];
  int count;
  Size rows;
  const Place* order;
  std::uint64_t* records;

  /// The words of a record, which is read and written 16 bytes at a time.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int pitch() const { return count + count % 2; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* record(Size row) const { return records + row * pitch(); }
};

}  // namespace tally::detail::sorting
