#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"
#include "app/data/random.hpp"

namespace tally::app {
namespace {

/// A random sign and mantissa, with an exponent in [lowest, lowest + span).
double with_exponent(std::uint64_t bits, Size lowest, Size span) {
  const double mantissa = std::bit_cast<double>((bits & 0x800f'ffff'ffff'ffff) | 0x3ff0'0000'0000'0000);
  return mantissa * power_of_two(lowest + to_below(RandomBits::scramble(bits), span));
}

/// Makes one type's values from random bits, as doubles or as integers that the column then narrows.
class Draw {
 public:
  explicit Draw(Type type)
      : type_(type),
        bits_(8 * static_cast<int>(bytes_of(type))),
        digits_(digits_of(type)),
        scale_(is_floating(type) ? 1
               : bits_ == 8      ? 25
                                 : 1000) {}

  [[nodiscard]] double normal(std::uint64_t bits) const { return to_normal(bits) * scale_; }

  /// A deviation of 1/32 of the range: to_normal stays within 9.
  [[nodiscard]] std::uint64_t normal_key(std::uint64_t bits) const {
    const std::uint64_t offset = static_cast<Size>(to_normal(bits) * power_of_two(bits_ - 5));
    return offset + (is_unsigned(type_) ? (std::uint64_t{1} << (bits_ - 1)) - 1 : 0);
  }

  template <class T>
  [[nodiscard]] T uniform(std::uint64_t bits, bool key) const {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(key ? bits : to_below(bits, static_cast<Size>(scale_)));
    return static_cast<T>(static_cast<double>(static_cast<Size>(bits >> (64 - digits_))) * power_of_two(-digits_));
  }

  template <class T>
  [[nodiscard]] T wide(std::uint64_t bits) const {
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(wrapped_to(type_, bits) >> to_below(RandomBits::scramble(bits), bits_));
    const Size reach = type_ == Type::f16 ? 6 : type_ == Type::f64 ? 200 : 40;
    return static_cast<T>(with_exponent(bits, -reach, 2 * reach));
  }

  /// Rows go large, small, minus the large, small. The small ones are lost when added to a large one.
  [[nodiscard]] double cancelling(const RandomBits& random, Size i, Size rows, Size width) const {
    const Size row = width == 1 ? i : i / width;
    const bool paired = (row | 2) < rows;
    if (row % 2 == 1 || !paired) return normal(random(i));
    const bool second = (row & 2) != 0;
    const Size exponent = type_ == Type::bf16 ? 24 : std::min(bits_ - 8, 53);
    const double large = with_exponent(random(second ? i - 2 * width : i), exponent, 6);
    return second ? -large : large;
  }

  /// A product of millions of these neither vanishes nor overflows; one of integers wraps, but never to zero.
  template <class T>
  [[nodiscard]] T factor(std::uint64_t bits, bool imaginary) const {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(normal(bits)) | 1;
    return static_cast<T>((imaginary ? 0 : 1) + to_normal(bits) * power_of_two(-std::min(digits_, 10)));
  }

 private:
  Type type_;
  int bits_, digits_;
  double scale_;  ///< of integer terms, so that sums of millions still mean something
};

template <class T>
ColumnPtr drawn_pattern(const std::string& name, const Inputs& problem, Size rows, const RandomBits& random) {
  const Size width = problem.row_numbers();
  const bool keys = problem.kind == Kind::sort, complex = is_complex(problem.type);
  const Draw draw(part_of(problem.type));
  const auto each = [size = rows * width](auto element) { return column_of<T>(size, element); };
  constexpr Size few = 16;
  if (name == "normal" && keys && std::is_integral_v<T>)
    return each([=](Size i) { return draw.normal_key(random(i)); });
  if (name == "normal") {
    return each([=, folded = is_unsigned(problem.type)](Size i) {
      const double value = draw.normal(random(i));
      return folded ? std::abs(value) : value;
    });
  }
  if (name == "uniform") return each([=](Size i) { return draw.uniform<T>(random(i), keys); });
  if (name == "wide") return each([=](Size i) { return draw.wide<T>(random(i)); });
  if (name == "cancelling") return each([=](Size i) { return draw.cancelling(random, i, rows, width); });
  if (name == "factors") return each([=](Size i) { return draw.factor<T>(random(i), complex && i % 2 == 1); });
  if (name == "few") return each([=](Size i) { return draw.uniform<T>(random(-1 - to_below(random(i), few)), true); });
  throw std::logic_error("no generator for the values " + name);
}

}  // namespace

ColumnPtr value_pattern(const Source& source, const Inputs& problem, Size rows, Size seed) {
  const std::string& name = source.pattern;
  const Size size = rows * problem.components;
  const RandomBits random(seed, RandomBits::values);
  const auto each = [&](auto element) { return as_values(column_of<Size>(size, element), problem.type); };
  if (name == "ones") return each([](Size) { return 1; });
  if (name == "iota" || name == "sorted") return each([](Size i) { return i; });
  if (name == "reversed") return each([=](Size i) { return size - 1 - i; });
  if (name == "permutation") return each(Shuffle(size, random));
  if (name == "zipf") return each([=, ranks = ZipfRanks(size, source.exponent)](Size i) { return ranks(random(i)); });
  return converted(
      (is_floating(problem.type) ? drawn_pattern<double> : drawn_pattern<Size>)(name, problem, rows, random),
      problem.type);
}

ColumnPtr index_values(const Inputs& problem) {
  const Size copies = problem.components / problem.row_indices();
  const auto write = [=, indices = problem.indices](Size first, std::span<Size> out) {
    const Size row = first / copies, rows = (first + std::ssize(out) - 1) / copies - row + 1;
    indices->fill(row, out.first(rows));
    // Backwards, so that each index is read before its place is taken.
    for (Size i = std::ssize(out) - 1; i >= 0 && copies > 1; --i) out[i] = out[(first + i) / copies - row];
  };
  return as_values(column_of_slices<Size>(problem.size * problem.components, write), problem.type);
}

}  // namespace tally::app
