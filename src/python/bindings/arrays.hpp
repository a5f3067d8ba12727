// DLPack arrays as the runtime takes them. A layout that the kernels cannot address raises BufferError, on which the
// Python side makes a packed copy.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "python/bindings/gil.hpp"
#include "runtime/any_sums.hpp"

namespace tally::python {

using runtime::AnyArray;
using runtime::Type;

inline std::optional<Type> type_of(nb::dlpack::dtype dtype) {
  using enum nb::dlpack::dtype_code;
  struct Row {
    nb::dlpack::dtype_code code;
    Type type;
  };
  constexpr Row rows[] = {{Float, Type::f32},   {Float, Type::f64},   {Int, Type::i32},   {Int, Type::i64},
                          {UInt, Type::u32},    {UInt, Type::u64},    {Float, Type::f16}, {Bfloat, Type::bf16},
                          {Complex, Type::c64}, {Complex, Type::c128}};
  for (const Row& row : rows) {
    if (static_cast<int>(row.code) == dtype.code && 8 * bytes_of(row.type) == dtype.bits) return row.type;
  }
  return std::nullopt;
}

/// A Python array, held for the length of a call. It is made and destroyed with the GIL.
class Borrowed {
 public:
  enum Access { reads, writes };

  Borrowed(nb::handle object, const char* name, Access access = reads) : name_(name) {
    nb::ndarray<> writable;
    if (PyTuple_CheckExact(object.ptr())) {
      array_ = described(nb::borrow<nb::tuple>(object));
    } else if (access == writes && nb::try_cast(object, writable, false)) {
      array_ = nb::ndarray<nb::ro>(writable);
    } else if (access == writes || !nb::try_cast(object, array_, false)) {
      needs_copy();
    }
    if (is_on_host() != runtime::runs_on_host) {
      detail::fail(name, " is on ", is_on_host() ? "the host" : "a GPU", ", unlike the other arrays");
    }
    if (size() == 0) return;
    const std::size_t alignment = std::min<std::size_t>(std::max<Size>(element_bytes(), 1), alignof(double));
    if (!data() || reinterpret_cast<std::uintptr_t>(data()) % alignment != 0) needs_copy();
    for (int axis = 0; axis < rank(); ++axis) {
      if (stride(axis) < 0) needs_copy();
    }
  }

  [[nodiscard]] int device() const { return array_.device_id(); }
  [[nodiscard]] int rank() const { return static_cast<int>(array_.ndim()); }
  [[nodiscard]] Size size() const { return static_cast<Size>(array_.size()); }
  [[nodiscard]] Size extent(int axis) const { return static_cast<Size>(array_.shape(axis)); }
  /// In elements. Where it has no meaning, it is 1.
  [[nodiscard]] Size stride(int axis) const { return extent(axis) > 1 && size() > 0 ? array_.stride(axis) : 1; }
  [[nodiscard]] Size element_bytes() const { return array_.dtype().bits / 8; }
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(const_cast<void*>(array_.data())); }

  [[nodiscard]] Type type() const {
    const std::optional<Type> type = type_of(array_.dtype());
    if (!type) needs_copy();
    return *type;
  }

  [[nodiscard]] std::string shape() const {
    std::string text = "(";
    for (int axis = 0; axis < rank(); ++axis) text += (axis > 0 ? ", " : "") + std::to_string(extent(axis));
    return text + (rank() == 1 ? ",)" : ")");
  }

  /// Axis 0 as rows, and the others as the columns.
  [[nodiscard]] AnyArray rows() const {
    if (rank() == 0) detail::fail(name_, " has shape (); it needs at least one axis");
    const auto [columns, column_stride] = merged(1);
    if (columns > std::numeric_limits<int>::max()) {
      detail::fail(name_, " has rows of ", columns, " elements; the most is 2^31 - 1");
    }
    return {type(), {data(), extent(0), stride(0), static_cast<int>(columns), column_stride}};
  }

  /// All the elements, as one column.
  [[nodiscard]] AnyArray flat() const {
    const auto [count, step] = merged(0);
    return {type(), {data(), count, step}};
  }

  [[nodiscard]] AnyArray column() const {
    if (rank() != 1) detail::fail(name_, " has shape ", shape(), "; it must have one axis");
    return flat();
  }

  [[nodiscard]] runtime::IndexArray indices() const {
    const AnyArray list = column();
    if (list.type == Type::i32) return list.as<const std::int32_t>();
    if (list.type != Type::i64) needs_copy();
    return list.as<const std::int64_t>();
  }

  void require_device_of(const Borrowed& other) const {
    if (runtime::runs_on_host || device() == other.device()) return;
    detail::fail(name_, " is on GPU ", device(), " but ", other.name_, " is on GPU ", other.device());
  }

  [[noreturn]] void needs_copy() const { throw nb::buffer_error(name_); }

 private:
  /// From its address, shape, strides, DLPack type code, bits, and GPU or -1. The caller keeps the memory alive.
  [[nodiscard]] nb::ndarray<nb::ro> described(const nb::tuple& facts) const {
    constexpr std::size_t most_axes = 8;
    const auto extents = nb::borrow<nb::tuple>(facts[1]), steps = nb::borrow<nb::tuple>(facts[2]);
    if (extents.size() > most_axes) needs_copy();
    std::size_t shape[most_axes];
    std::int64_t strides[most_axes];
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      shape[axis] = nb::cast<std::size_t>(extents[axis]);
      strides[axis] = nb::cast<std::int64_t>(steps[axis]);
    }
    const nb::dlpack::dtype dtype{nb::cast<std::uint8_t>(facts[3]), nb::cast<std::uint8_t>(facts[4]), 1};
    const int gpu = nb::cast<int>(facts[5]);
    const void* address = PyLong_AsVoidPtr(nb::object(facts[0]).ptr());
    return {address,
            extents.size(),
            shape,
            {},
            strides,
            dtype,
            gpu < 0 ? nb::device::cpu::value : nb::device::cuda::value,
            std::max(gpu, 0)};
  }

  [[nodiscard]] bool is_on_host() const {
    const int type = array_.device_type();
    return type == nb::device::cpu::value || type == nb::device::cuda_host::value ||
           type == nb::device::rocm_host::value;
  }

  /// The axes from `first` on, as one extent and one stride.
  [[nodiscard]] std::pair<Size, Size> merged(int first) const {
    Size count = 1, step = 1;
    for (int axis = rank() - 1; axis >= first; --axis) {
      if (extent(axis) == 1) continue;
      if (count == 1) step = stride(axis);
      if (size() > 0 && stride(axis) != count * step) needs_copy();
      count *= extent(axis);
    }
    return {count, step};
  }

  const char* name_;
  nb::ndarray<nb::ro> array_;
};

}  // namespace tally::python
