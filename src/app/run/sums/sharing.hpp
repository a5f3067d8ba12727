// How the reference's threads share out terms without writing to the same place.
#pragma once

#include <cstdint>
#include <span>

#include "app/run/host_threads.hpp"

namespace tally::app {

/// With few outputs each thread has a table of them. With many there is one table, and each output has an owner.
class Sharing {
 public:
  explicit Sharing(Size outputs) : threads_(host_threads()), tables_(outputs <= few ? threads_ : 1) {}

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int tables() const { return tables_; }
  [[nodiscard]] int owner(Size output) const {
    const std::uint32_t hash = static_cast<std::uint32_t>(output >> 4) * 0x9e3779b1U;  // a cache line stays together
    return static_cast<int>(std::uint64_t{hash} * threads_ >> 32);
  }

  /// Calls visit(table, thread, i) once for each term i whose output is not negative.
  template <class Visit>
  void for_each(std::span<const Size> outputs, const Visit& visit) const {
    for_each_part(std::ssize(outputs), [&](int thread, Size begin, Size end) {
      const bool owned = tables_ < threads_;
      for (Size i = owned ? 0 : begin; i < (owned ? std::ssize(outputs) : end); ++i) {
        if (outputs[i] >= 0 && (!owned || owner(outputs[i]) == thread)) visit(owned ? 0 : thread, thread, i);
      }
    });
  }

 private:
  static constexpr Size few = 1 << 16;
  int threads_, tables_;
};

/// Added to each table's length, so that two threads' tables never share a cache line.
inline constexpr Size table_padding = 32;

}  // namespace tally::app
