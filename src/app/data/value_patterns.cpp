#include <limits>

#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"
#include "app/data/random.hpp"

namespace tally::app {
namespace {

/// Integer terms are about this large, so that sums of millions still mean something.
constexpr Size integer_scale = 1000;

template <class T>
T normal_value(std::uint64_t bits) {
  return static_cast<T>(to_normal(bits) * (std::is_integral_v<T> ? integer_scale : 1));
}

template <class T>
T normal_key(std::uint64_t bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return normal_value<T>(bits);
  } else {
    // A deviation of 1/32 of the range: to_normal stays within 9.
    const auto offset = static_cast<Size>(to_normal(bits) * power_of_two(8 * sizeof(T) - 5));
    return static_cast<T>(offset) + (std::is_unsigned_v<T> ? std::numeric_limits<T>::max() / 2 : 0);
  }
}

template <class T>
T uniform_value(std::uint64_t bits, bool key) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr int digits = std::numeric_limits<T>::digits;
    return static_cast<T>(static_cast<Size>(bits >> (64 - digits))) * static_cast<T>(power_of_two(-digits));
  } else {
    return static_cast<T>(key ? bits : to_below(bits, integer_scale));
  }
}

/// A random sign and mantissa, with an exponent in [lowest, lowest + span).
double with_exponent(std::uint64_t bits, Size lowest, Size span) {
  const double mantissa = std::bit_cast<double>((bits & 0x800f'ffff'ffff'ffff) | 0x3ff0'0000'0000'0000);
  return mantissa * power_of_two(lowest + to_below(RandomBits::scramble(bits), span));
}

template <class T>
T wide_value(std::uint64_t bits) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr Size reach = sizeof(T) == 4 ? 40 : 200;
    return static_cast<T>(with_exponent(bits, -reach, 2 * reach));
  } else {
    return static_cast<T>(bits) >> to_below(RandomBits::scramble(bits), 8 * sizeof(T));
  }
}

/// Rows go large, small, minus the large, small. The small ones are lost when added to a large one.
template <class T>
T cancelling_value(const RandomBits& random, Size i, Size rows, Size components) {
  const Size row = components == 1 ? i : i / components;
  const bool paired = (row | 2) < rows;
  if (row % 2 == 1 || !paired) return normal_value<T>(random(i));
  const bool second = (row & 2) != 0;
  constexpr Size exponent = sizeof(T) == 4 ? 24 : 53;
  const double large = with_exponent(random(second ? i - 2 * components : i), exponent, 6);
  if constexpr (std::is_unsigned_v<T>) return static_cast<T>(static_cast<Size>(second ? -large : large));
  return static_cast<T>(second ? -large : large);
}

template <class T>
ColumnPtr typed_pattern(const Source& source, Kind kind, Size rows, Size components, Size seed) {
  const std::string& name = source.pattern;
  const Size size = rows * components;
  const bool keys = kind == Kind::sort;
  const RandomBits random(seed, RandomBits::values);
  const auto each = [size](auto element) { return column_of<T>(size, element); };
  constexpr Size few = 16;

  if (name == "normal" && keys) return each([=](Size i) { return normal_key<T>(random(i)); });
  if (name == "normal") return each([=](Size i) { return normal_value<T>(random(i)); });
  if (name == "uniform") return each([=](Size i) { return uniform_value<T>(random(i), keys); });
  if (name == "ones") return each([](Size) { return 1; });
  if (name == "iota" || name == "sorted") return each([](Size i) { return i; });
  if (name == "reversed") return each([=](Size i) { return size - 1 - i; });
  if (name == "wide") return each([=](Size i) { return wide_value<T>(random(i)); });
  if (name == "cancelling") return each([=](Size i) { return cancelling_value<T>(random, i, rows, components); });
  if (name == "permutation") return each(Shuffle(size, random));
  if (name == "few") return each([=](Size i) { return uniform_value<T>(random(-1 - to_below(random(i), few)), true); });
  if (name == "zipf") return each([=, ranks = ZipfRanks(size, source.exponent)](Size i) { return ranks(random(i)); });
  throw std::logic_error("no generator for the values " + name);
}

}  // namespace

ColumnPtr value_pattern(const Source& source, const Inputs& problem, Size rows, Size seed) {
  return with_type(problem.type,
                   [&]<class T>(T) { return typed_pattern<T>(source, problem.kind, rows, problem.components, seed); });
}

ColumnPtr index_values(const Inputs& problem) {
  const Size components = problem.components;
  if (components == 1) return problem.indices;
  return column_of_slices<Size>(problem.size * components,
                                [=, indices = problem.indices](Size first, std::span<Size> out) {
                                  const Size row = first / components;
                                  const Size rows = (first + std::ssize(out) - 1) / components - row + 1;
                                  indices->fill(row, out.first(rows));
                                  // Backwards, so that each index is read before its place is taken.
                                  for (Size i = std::ssize(out) - 1; i >= 0; --i)
                                    out[i] = out[(first + i) / components - row];
                                });
}

}  // namespace tally::app
