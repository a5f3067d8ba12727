// The vocabulary that every stage of the driver shares. A number's type is a run-time value, so the driver is compiled
// once for all types. It shares no arithmetic with the library, whose results it judges.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "runtime/types.hpp"

namespace tally::app {

using namespace runtime;

/// What becomes of an index that is out of range: the driver refuses it, or the library drops, counts or throws.
enum class OutOfRange { error, drop, count, raise };
inline constexpr std::array<std::string_view, 4> out_of_range_names{"error", "drop", "count", "throw"};

/// Holds any integer of any Type, and the true sum of as many as a problem can have.
using Whole = __int128_t;

/// The real numbers in one element.
constexpr int parts_of(Type type) { return is_complex(type) ? 2 : 1; }
/// What terms are added in, on their way to an output of this type.
constexpr Type running_type(Type output) { return is_half(output) ? Type::f32 : output; }

/// The bits of a floating type's significand, or of an integer's magnitude.
int digits_of(Type type);

/// Whether every number of the type `narrow` is also one of the type `wide`.
bool holds(Type wide, Type narrow);

// For real floating types.
double epsilon_of(Type type);
double smallest_normal(Type type);
/// To the nearest, with ties to even.
double rounded_to(Type type, double value);

// For integer types.
Whole lowest_of(Type type);
Whole highest_of(Type type);
Whole wrapped_to(Type type, Whole value);

template <class T>
inline constexpr Type type_of = std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Type::f32 : Type::f64)
                                : std::is_signed_v<T>       ? (sizeof(T) == 4 ? Type::i32 : Type::i64)
                                                            : (sizeof(T) == 4 ? Type::u32 : Type::u64);

/// Host memory of any Type. Numbers are read and converted only where that is a real one.
struct Span {
  Type type;
  std::byte* data;
  Size size;

  Span(Type of, void* start, Size count) : type(of), data(static_cast<std::byte*>(start)), size(count) {}
  template <class T, std::size_t Extent>
    requires(sizeof(T) >= 4)
  Span(std::span<T, Extent> all) : Span(type_of<T>, all.data(), static_cast<Size>(all.size())) {}

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data), static_cast<std::size_t>(size)};
  }
  [[nodiscard]] std::span<std::byte> bytes() const { return {data, static_cast<std::size_t>(size * bytes_of(type))}; }
  [[nodiscard]] Span subspan(Size first, Size count) const { return {type, data + first * bytes_of(type), count}; }
  /// The same memory as real numbers.
  [[nodiscard]] Span parts() const { return {part_of(type), data, size * parts_of(type)}; }

  [[nodiscard]] double real(Size i) const {
    return type == Type::f32 ? as<float>()[i] : type == Type::f64 ? as<double>()[i] : other_real(i);
  }
  /// For integer types.
  [[nodiscard]] Whole whole(Size i) const;
  /// With the fewest digits that read back as the same number. A 16-bit float is written as the f32 that it equals.
  [[nodiscard]] std::string text(Size i) const;

 private:
  [[nodiscard]] double other_real(Size i) const;
};

/// Rounds to a floating type, and wraps integers. A real number must be in the range of an integer type that it
/// becomes.
void convert(Span from, Span to);

/// Uninitialised host memory.
class Buffer {
 public:
  Buffer(Type type, Size size) : storage_(new std::byte[size * bytes_of(type)]), span_(type, storage_.get(), size) {}
  [[nodiscard]] Span span() const { return span_; }
  [[nodiscard]] Span first(Size count) const { return span_.subspan(0, count); }

 private:
  std::unique_ptr<std::byte[]> storage_;
  Span span_;
};

}  // namespace tally::app
