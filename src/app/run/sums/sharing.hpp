// How the reference's threads share out terms without writing to the same place.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

#include "app/run/host_threads.hpp"

namespace tally::app {

/// With few outputs each thread has a table of them. With many there is one table, and each output has an owner.
/// Terms come in rows of `width`, and row r of the outputs is those from r * width on.
class Sharing {
 public:
  Sharing(Size outputs, int width)
      : width_(width),
        block_bits_(width < 64 ? 4 : 6),
        threads_(host_threads()),
        tables_(outputs <= few ? threads_ : 1) {}

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int tables() const { return tables_; }
  [[nodiscard]] int owner(Size output) const {
    const std::uint32_t hash = static_cast<std::uint32_t>(output >> block_bits_) * 0x9e3779b1U;
    return static_cast<int>(std::uint64_t{hash} * threads_ >> 32);
  }

  /// Row i of the terms goes to row places[i] of the outputs, or nowhere if that is negative. Calls
  /// visit(table, thread, output, i, column) once for each term that goes somewhere.
  template <class Visit>
  void for_each(std::span<const Size> places, const Visit& visit) const {
    const Size width = width_;
    for_each_part(std::ssize(places) * width, [&](int thread, Size begin, Size end) {
      const bool owned = tables_ < threads_;
      const int table = owned ? 0 : thread;
      for (Size i = owned ? 0 : begin / width, last = owned ? std::ssize(places) : end / width; i < last; ++i) {
        if (places[i] < 0) continue;
        if (width == 1) {
          if (!owned || owner(places[i]) == thread) visit(table, thread, places[i], i, 0);
          continue;
        }
        const Size first = places[i] * width;
        for (Size from = first, to = 0; from < first + width; from = to) {
          to = std::min(((from >> block_bits_) + 1) << block_bits_, first + width);
          if (owned && owner(from) != thread) continue;
          for (Size output = from; output < to; ++output) visit(table, thread, output, i, output - first);
        }
      }
    });
  }

 private:
  static constexpr Size few = 1 << 16;
  int width_;
  int block_bits_;  ///< an owner takes whole cache lines, and a hot row is still shared among several
  int threads_, tables_;
};

/// Zeros whose pages are not touched until they are used, and so by all threads and not by one.
template <class T>
class ZeroedTable {
 public:
  explicit ZeroedTable(Size size) : size_(size), data_(static_cast<T*>(std::calloc(size + padding, sizeof(T)))) {
    if (!data_) throw std::bad_alloc();
  }
  T& operator[](Size i) const { return data_.get()[i]; }
  [[nodiscard]] std::span<T> all() const { return {data_.get(), static_cast<std::size_t>(size_)}; }

 private:
  static constexpr Size padding = 32;  ///< so that two threads' tables never share a cache line
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  Size size_;
  std::unique_ptr<T, Free> data_;
};

}  // namespace tally::app
