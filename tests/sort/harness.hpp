// Runs the rows of the driver's sort table on keys given as bits, and compares them with std::stable_sort.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "app/common/types.hpp"
#include "runtime/sorts.hpp"

namespace tally::sort_test {

using app::Size;
using app::Type;
using Words = std::vector<std::uint64_t>;
using Positions = std::vector<std::int64_t>;

inline constexpr Type all_types[] = {Type::f32, Type::f64, Type::i32, Type::i64, Type::u32, Type::u64};

/// `bits` is any bit pattern, NaNs included; `extremes` draws from the least and largest keys of each type.
enum class Pattern { bits, normal, sorted, reversed, equal, few, extremes, skewed, outlier, sawtooth, clusters };
inline constexpr int pattern_count = 11;

Words make_keys(Type type, Pattern pattern, Size size, std::uint64_t seed = 1);

template <class Key>
Words words_of(const std::vector<Key>& keys) {
  Words words;
  for (const Key key : keys) {
    words.push_back(std::bit_cast<std::conditional_t<sizeof(Key) == 4, std::uint32_t, std::uint64_t>>(key));
  }
  return words;
}

struct Problem {
  Type type;
  Words keys;
  bool payload = false;  ///< the original positions
  std::optional<Positions> offsets = {};
  Size stride = 1;
};

struct Outcome {
  Words keys;
  Positions payload;
  Report report;
};

/// Leaves the arrays in `outcome` even where the strategy throws.
void run(std::string_view strategy, const Problem& problem, const Options& options, Outcome& outcome);
Outcome run(std::string_view strategy, const Problem& problem, const Options& options = {});

/// The keys' positions, as std::stable_sort orders them.
Positions stable_order(const Problem& problem, bool descending = false);

/// Whether the strategy gives those keys bit for bit, each with a payload that it came with; if stable, its own.
testing::AssertionResult sorts(std::string_view strategy, const Problem& problem, const Options& options = {});

/// The strategies that promise tally's order.
std::vector<std::string_view> own_strategies();
/// Those and the baseline.
std::vector<std::string_view> safe_strategies();

/// Segments of these lengths, one after another from `first` on.
Positions offsets_of(const std::vector<Size>& lengths, Size first = 0);

}  // namespace tally::sort_test
