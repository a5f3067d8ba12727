// Numbers that were read from a file or a list.
#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "app/common/errors.hpp"
#include "app/data/inputs.hpp"

namespace tally::app {

struct Stored {
  /// In C order, with two for each element where they are `complex`.
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::int32_t>, std::vector<std::int64_t>,
               std::vector<std::uint32_t>, std::vector<std::uint64_t>>
      numbers;
  std::vector<Size> shape;
  /// Where an element was written. For messages only: it may read the file again.
  std::function<Location(Size position)> locate;
  std::optional<Type> own_type = {};          ///< where the file declares a type that is to be the default
  std::optional<Size> extent = {};            ///< the range of these indices, where the file declares it
  std::string reading = {};                   ///< what was read, for the user to check
  std::vector<std::string> names = {};        ///< of the columns, where the file has a header
  std::string altered = {};                   ///< "file:line: number" of the first that parsing altered
  std::shared_ptr<const Labels> labels = {};  ///< what the numbers stand for, where they are keys

  bool complex = false;
  /// Where set, the numbers have stayed in their file, and `numbers` gives only their type.
  ColumnPtr in_file = {};
  /// Once the ranks have scanned those, the positions of their witnesses (witnesses.hpp).
  mutable std::vector<Size> witnesses = {};

  [[nodiscard]] Span span() const;
  [[nodiscard]] int parts() const { return complex ? 2 : 1; }
  [[nodiscard]] Size size() const { return (in_file ? in_file->size() : span().size) / parts(); }
};

using StoredPtr = std::shared_ptr<const Stored>;

/// Throws BadInput at the first number that `type` cannot hold. Rounding to a floating type is allowed.
ColumnPtr stored_column(const StoredPtr& stored, Type type);

/// "file:line: number" of the first that `type` turns into another integer, or into zero. Empty where there is none.
std::string first_altered(const Stored& stored, Type type);

/// Calls visitor(T{}) with the type to parse text as: f32 itself, which rounds once, or else f64, i64 or u64.
template <class Visitor>
decltype(auto) with_parsed_type(Type type, const Visitor& visitor) {
  if (is_floating(type)) return part_of(type) == Type::f32 ? visitor(float{}) : visitor(double{});
  return type == Type::u64 ? visitor(std::uint64_t{}) : visitor(std::int64_t{});
}

/// Throws TooLarge where the numbers of a file need more bytes than `memory`.
void require_memory(const std::string& file, Size needed, Size memory);

/// The product of the extents, or nothing where it is over the limit on counts.
std::optional<Size> element_count(const std::vector<Size>& shape);

}  // namespace tally::app
