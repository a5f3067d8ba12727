// tally::global_sort for a run-time type of key, on the compiled local sorts.
#pragma once

#include "runtime/sorts.hpp"
#include "tally/distributed/global_sort.hpp"

namespace tally::runtime {

/// Sorts in place. `arrays` begins with the keys.
inline Report global_sort(const Exec& exec, const Network& world, Type type, std::span<const AnyRows> arrays,
                          const Options& options) {
  const AnyRows& keys = arrays[0];
  const auto locally = [&] {
    return sort({type, keys.data, keys.rows, keys.row_stride, exec}, arrays.subspan(1), options);
  };
  const auto as = [&]<class Word>(Word) {
    return detail::sorting::sort_globally(exec, world, key_order<Word>(type), arrays, arrays, options, locally,
                                          locally);
  };
  const Size width = bytes_of(type);
  return width == 2 ? as(std::uint16_t{}) : width == 4 ? as(std::uint32_t{}) : as(std::uint64_t{});
}

}  // namespace tally::runtime
