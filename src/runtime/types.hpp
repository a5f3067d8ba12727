// What the library takes as template arguments, as run-time values. This header needs no Kokkos.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace tally::runtime {

using Size = std::int64_t;

enum class Kind { reduce, grid, scatter, segment, gather, sort };
enum class Type { f32, f64, i32, i64, u32, u64 };
enum class Operation { sum, min, max };

/// A grid's built-in integrands. With theta = pi i / (dims[0] - 1) and phi = pi + pi j / (dims[1] - 1):
enum class Function {
  cos_plus_sin,   ///< cos(theta) + sin(phi); two axes, floating types
  four_products,  ///< cos or sin of theta times cos or sin of phi; two axes, four components, floating types
  one,            ///< 1 in every component
  index_sum,      ///< the sum of the point's indices, plus the component's number
  last_index,     ///< the point's last index, plus the component's number
};

inline constexpr std::array<std::string_view, 6> kind_names{"reduce", "grid", "scatter", "segment", "gather", "sort"};
inline constexpr std::array<std::string_view, 6> type_names{"f32", "f64", "i32", "i64", "u32", "u64"};
inline constexpr std::array<std::string_view, 3> operation_names{"sum", "min", "max"};

inline std::string_view name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }
inline std::string_view name_of(Type type) { return type_names[static_cast<std::size_t>(type)]; }
inline std::string_view name_of(Operation op) { return operation_names[static_cast<std::size_t>(op)]; }

/// Calls visitor(T{}) with the C++ type that `type` names.
template <class Visitor>
decltype(auto) with_type(Type type, const Visitor& visitor) {
  switch (type) {
    case Type::f32:
      return visitor(float{});
    case Type::f64:
      return visitor(double{});
    case Type::i32:
      return visitor(std::int32_t{});
    case Type::i64:
      return visitor(std::int64_t{});
    case Type::u32:
      return visitor(std::uint32_t{});
    default:
      return visitor(std::uint64_t{});
  }
}

inline Size bytes_of(Type type) {
  return with_type(type, [](auto value) { return Size{sizeof value}; });
}
inline bool is_floating(Type type) { return type == Type::f32 || type == Type::f64; }

/// Calls visitor(T{}) with one of the types that the summing families take, which are the signed ones.
template <class Visitor>
auto with_summable(Type type, const Visitor& visitor) {
  if (is_floating(type)) return type == Type::f32 ? visitor(float{}) : visitor(double{});
  if (type != Type::i32 && type != Type::i64) throw std::invalid_argument("tally: unsigned types can only be sorted");
  return type == Type::i32 ? visitor(std::int32_t{}) : visitor(std::int64_t{});
}

}  // namespace tally::runtime
