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
#include "tally/primitives/key_order.hpp"
#include "tally/sort/payload.hpp"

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

using detail::sorting::AnyRows;

/// The keys of one whole sort, in the instance's memory.
struct SortKeys {
  Type type;
  void* data;
  Size size;
  Size stride = 1;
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

/// The calls for all keys of one width.
struct SortTable {
  std::span<const SortStrategy> strategies;
  Report (*sort)(const SortKeys&, std::span<const AnyRows>, const Options&);
  Report (*argsort)(const SortKeys&, std::int64_t*, const Options&);
};

template <class Word>
SortTable sort_table();
extern template SortTable sort_table<std::uint16_t>();
extern template SortTable sort_table<std::uint32_t>();
extern template SortTable sort_table<std::uint64_t>();

inline SortTable sort_table(Type type) {
  if (bytes_of(type) < 2 || is_complex(type)) {
    throw std::invalid_argument("tally: keys must be real numbers of 16, 32 or 64 bits, not " +
                                std::string(name_of(type)));
  }
  if (bytes_of(type) == 2) return sort_table<std::uint16_t>();
  return bytes_of(type) == 4 ? sort_table<std::uint32_t>() : sort_table<std::uint64_t>();
}

inline std::span<const SortStrategy> sort_strategies(Type type) { return sort_table(type).strategies; }

/// tally::sort under Auto. Only a single payload of 8 bytes is sorted in place; others follow the keys' positions.
inline Report sort(const SortKeys& keys, std::span<const AnyRows> payloads, const Options& options) {
  return sort_table(keys.type).sort(keys, payloads, options);
}

/// tally::argsort, into a contiguous array.
inline Report argsort(const SortKeys& keys, std::int64_t* order, const Options& options) {
  return sort_table(keys.type).argsort(keys, order, options);
}

/// The ascending order of a type's keys.
template <class Word>
detail::KeyOrder<Word> key_order(Type type) {
  using Order = detail::KeyOrder<Word>;
  if (!is_floating(type)) return {false, 0, is_unsigned(type) ? Word{0} : Order::sign};
  return {true, type == Type::bf16 ? Order::bfloat16_infinity : Order::half_infinity};
}

/// Throws std::invalid_argument where there is none of that name.
inline const SortStrategy& sort_strategy(Type type, std::string_view name) {
  for (const SortStrategy& row : sort_strategies(type)) {
    if (row.name == name) return row;
  }
  throw std::invalid_argument("no sort strategy is named " + std::string(name));
}

}  // namespace tally::runtime
