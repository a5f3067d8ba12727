// The sort strategies behind plain function pointers, so that their kernels are compiled once.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/space.hpp"
#include "runtime/types.hpp"
#include "tally/core/errors.hpp"
#include "tally/core/options.hpp"

namespace tally::runtime {

/// A sort's arguments, in the instance's memory.
struct SortArrays {
  Type type;
  void* keys;
  Size size;
  std::int64_t* payload = nullptr;
  const std::int64_t* offsets = nullptr;  ///< null for one whole sort
  Size offset_count = 0;
  Size stride = 1;  ///< of the keys and of the payload
  Exec exec = {};
};

struct SortStrategy {
  enum Trait : unsigned {
    unsafe = 1,        ///< may lose keys
    baseline = 2,      ///< someone else's code, with its own rules for NaN and -0
    quadratic = 4,     ///< in the length of a segment
    reproducible = 8,  ///< equal keys' payloads end in the same order on every run
  };

  std::string_view name, tag, summary;
  unsigned traits;
  Report (*call)(const SortArrays&, const Options&);

  [[nodiscard]] bool is(Trait trait) const { return (traits & trait) != 0; }
};

/// For all keys as wide as Word.
template <class Word>
std::span<const SortStrategy> sort_strategies();
extern template std::span<const SortStrategy> sort_strategies<std::uint32_t>();
extern template std::span<const SortStrategy> sort_strategies<std::uint64_t>();

inline std::span<const SortStrategy> sort_strategies(Type type) {
  return bytes_of(type) == 4 ? sort_strategies<std::uint32_t>() : sort_strategies<std::uint64_t>();
}

/// Throws std::invalid_argument where there is none of that name.
inline const SortStrategy& sort_strategy(Type type, std::string_view name) {
  for (const SortStrategy& row : sort_strategies(type)) {
    if (row.name == name) return row;
  }
  throw std::invalid_argument("no sort strategy is named " + std::string(name));
}

}  // namespace tally::runtime
