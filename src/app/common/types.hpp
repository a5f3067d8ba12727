// The vocabulary that every stage of the driver shares.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>

namespace tally::app {

using Size = std::int64_t;

enum class Kind { reduce, grid, scatter, sort };
enum class Type { f32, f64, i32, i64, u32, u64 };
enum class Operation { sum, min, max };

inline constexpr std::array<std::string_view, 4> kind_names{"reduce", "grid", "scatter", "sort"};
inline constexpr std::array<std::string_view, 6> type_names{"f32", "f64", "i32", "i64", "u32", "u64"};
inline constexpr std::array<std::string_view, 3> operation_names{"sum", "min", "max"};

inline std::string_view name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }
inline std::string_view name_of(Type type) { return type_names[static_cast<std::size_t>(type)]; }
inline std::string_view name_of(Operation op) { return operation_names[static_cast<std::size_t>(op)]; }

/// Host memory of any Type. The alternatives are in Type's order.
using Span = std::variant<std::span<float>, std::span<double>, std::span<std::int32_t>, std::span<std::int64_t>,
                          std::span<std::uint32_t>, std::span<std::uint64_t>>;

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

}  // namespace tally::app
