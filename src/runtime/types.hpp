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
enum class Type { f32, f64, i32, i64, u32, u64, f16, bf16, c64, c128, i8, i16, u8, u16 };
enum class Operation { sum, min, max, mean, product, count, argmin, argmax };

/// A grid's built-in integrands. With theta = pi i / (dims[0] - 1) and phi = pi + pi j / (dims[1] - 1):
enum class Function {
  cos_plus_sin,   ///< cos(theta) + sin(phi); two axes, floating types
  four_products,  ///< cos or sin of theta times cos or sin of phi; two axes, four components, floating types
  one,            ///< 1 in every component
  index_sum,      ///< the sum of the point's indices, plus the component's number
  last_index,     ///< the point's last index, plus the component's number
};

inline constexpr std::array<std::string_view, 6> kind_names{"reduce", "grid", "scatter", "segment", "gather", "sort"};
inline constexpr std::array<std::string_view, 14> type_names{"f32",  "f64", "i32",  "i64", "u32", "u64", "f16",
                                                             "bf16", "c64", "c128", "i8",  "i16", "u8",  "u16"};
inline constexpr std::array<std::string_view, 8> operation_names{"sum",     "min",   "max",    "mean",
                                                                 "product", "count", "argmin", "argmax"};

inline std::string_view name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }
inline std::string_view name_of(Type type) { return type_names[static_cast<std::size_t>(type)]; }
inline std::string_view name_of(Operation op) { return operation_names[static_cast<std::size_t>(op)]; }

/// Calls visitor(T{}) with the C++ type that `type` names, which must be a real one of 32 or 64 bits.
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
    case Type::u64:
      return visitor(std::uint64_t{});
    default:
      throw std::invalid_argument("tally: this takes only real types of 32 or 64 bits");
  }
}

constexpr Size bytes_of(Type type) {
  constexpr std::array<Size, type_names.size()> bytes{4, 8, 4, 8, 4, 8, 2, 2, 8, 16, 1, 2, 1, 2};
  return bytes[static_cast<std::size_t>(type)];
}
constexpr bool is_complex(Type type) { return type == Type::c64 || type == Type::c128; }
constexpr bool is_half(Type type) { return type == Type::f16 || type == Type::bf16; }
constexpr bool is_floating(Type type) {
  return type == Type::f32 || type == Type::f64 || is_half(type) || is_complex(type);
}
constexpr bool is_unsigned(Type type) {
  return type == Type::u8 || type == Type::u16 || type == Type::u32 || type == Type::u64;
}
/// The type of a complex number's two parts. A real type is its own.
constexpr Type part_of(Type type) { return type == Type::c64 ? Type::f32 : type == Type::c128 ? Type::f64 : type; }
constexpr bool is_arg(Operation op) { return op == Operation::argmin || op == Operation::argmax; }

/// Whether every strategy of the summing families is compiled for this type.
constexpr bool is_summable(Type type) { return type <= Type::i64; }

/// Calls visitor(T{}) with one of those types.
template <class Visitor>
auto with_summable(Type type, const Visitor& visitor) {
  if (!is_summable(type)) throw std::invalid_argument("tally: this takes only f32, f64, i32 and i64");
  if (is_floating(type)) return type == Type::f32 ? visitor(float{}) : visitor(double{});
  return type == Type::i32 ? visitor(std::int32_t{}) : visitor(std::int64_t{});
}

}  // namespace tally::runtime
