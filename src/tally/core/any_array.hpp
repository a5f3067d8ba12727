// Arrays whose element type is known only at run time, so that a kernel is compiled once for all that it widens.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <type_traits>

#include "tally/core/array.hpp"
#include "tally/core/values.hpp"

namespace tally::detail {

/// Calls visit(V{}) with the type of the elements, which must not be Storage::same.
template <class T, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void with_narrower(Storage storage, const Visit& visit) {
  if constexpr (std::is_floating_point_v<T>) {
    if constexpr (sizeof(T) == 8) {
      if (storage == Storage::f32) return visit(float{});
    }
    storage == Storage::f16 ? visit(half{}) : visit(bfloat16{});
  } else {
    if constexpr (sizeof(T) == 8) {
      if (storage >= Storage::i32) return storage == Storage::i32 ? visit(std::int32_t{}) : visit(std::uint32_t{});
    }
    if (storage >= Storage::i16) return storage == Storage::i16 ? visit(std::int16_t{}) : visit(std::uint16_t{});
    storage == Storage::i8 ? visit(std::int8_t{}) : visit(std::uint8_t{});
  }
}

/// An Array that reads as T, whatever its storage. An output is stored as T, or for float in 16 bits.
template <class T>
struct AnyArray {
  using Value = std::remove_const_t<T>;
  template <class V>
  using Like = std::conditional_t<std::is_const_v<T>, const V, V>;

  Like<std::byte>* data = nullptr;
  Size rows = 0;
  Size row_stride = 1;  ///< in elements, as is the other
  int columns = 1;
  Storage storage = Storage::same;
  Size column_stride = 1;

  AnyArray() = default;
  template <class U>
  KOKKOS_FUNCTION AnyArray(const Array<U>& array, Storage stored = Storage::same)
      : data(reinterpret_cast<Like<std::byte>*>(array.data)),
        rows(array.rows),
        row_stride(array.row_stride),
        columns(array.columns),
        storage(stored),
        column_stride(array.column_stride) {
    static_assert(std::is_same_v<std::remove_const_t<U>, Value> || std::is_same_v<std::remove_const_t<U>, std::byte>);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool converts() const { return storage != Storage::same; }
  template <class V>
  [[nodiscard]] KOKKOS_FUNCTION Array<Like<V>> as() const {
    return {reinterpret_cast<Like<V>*>(data), rows, row_stride, columns, column_stride};
  }
  /// Its elements are right only where it does not convert.
  [[nodiscard]] KOKKOS_FUNCTION Array<T> plain() const { return as<Value>(); }
  [[nodiscard]] KOKKOS_FUNCTION AnyArray<const T> read_only() const { return {as<std::byte>(), storage}; }

  [[nodiscard]] KOKKOS_FUNCTION int element_bytes() const {
    using enum Storage;
    return storage == same                    ? int{sizeof(T)}
           : storage == i8 || storage == u8   ? 1
           : storage == f32 || storage >= i32 ? 4
                                              : 2;
  }
  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return rows * columns; }
  [[nodiscard]] std::size_t bytes() const { return size() * element_bytes(); }
  [[nodiscard]] Layout layout() const { return plain().layout(); }

  /// Calls use(Array<V>) with the elements' own type.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const Use& use) const {
    if (!converts()) return use(plain());
    with_narrower<Value>(storage, [&](auto stored) { use(as<decltype(stored)>()); });
  }

  KOKKOS_FUNCTION Value operator()(Size row, int column = 0) const {
    Value value{};
    visit([&](const auto& array) { value = static_cast<Value>(array(row, column)); });
    return value;
  }

  KOKKOS_FUNCTION void store(Size row, int column, Value value) const {
    if constexpr (std::is_same_v<Value, float>) {
      visit([&](const auto& array) { array(row, column) = std::remove_pointer_t<decltype(array.data)>(value); });
    } else {
      plain()(row, column) = value;
    }
  }

  /// The same array, from another element on.
  [[nodiscard]] AnyArray moved(Size elements) const {
    AnyArray array = *this;
    array.data += elements * element_bytes();
    return array;
  }
};

template <class T>
AnyArray<T> slab_of(const AnyArray<T>& whole, Interval columns) {
  AnyArray<T> array = whole.moved(columns.begin * whole.column_stride);
  array.columns = static_cast<int>(columns.size());
  return array;
}

template <class A, class B>
[[gnu::noinline]] bool overlap(const AnyArray<A>& a, const AnyArray<B>& b) {
  return overlap(a.data, a.layout(), a.element_bytes(), b.data, b.layout(), b.element_bytes());
}

/// Lets one function take an Array or an AnyArray.
template <class T, class Use>
void visit_stored(const Array<T>& array, const Use& use) {
  use(array);
}
template <class T, class Use>
void visit_stored(const AnyArray<T>& array, const Use& use) {
  array.visit(use);
}

/// Whether every row can be moved in whole aligned packs, by default of as many elements as 16 bytes of T.
template <class T>
bool has_packs(const AnyArray<T>& array, int pack = backend::wide_bytes / sizeof(T)) {
  return array.column_stride == 1 && array.columns % pack == 0 && array.row_stride % pack == 0 &&
         reinterpret_cast<std::uintptr_t>(array.data) % (pack * array.element_bytes()) == 0;
}

/// Host only: widens `count` elements, from the one at `offset` on and `stride` apart.
template <class T>
[[gnu::noinline]] void load_line(const AnyArray<const T>& from, Size offset, Size stride, int count, T* to) {
  from.visit([&](const auto& array) {
    const auto* first = array.data + offset;
    if (stride == 1) {
      for (int i = 0; i < count; ++i) to[i] = static_cast<T>(first[i]);
    } else {
      for (int i = 0; i < count; ++i) to[i] = static_cast<T>(first[i * stride]);
    }
  });
}

/// Host only: calls use(Array<const T>, Interval) for some rows of a column, in pieces where they must be widened.
template <class T, class Use>
void for_lines(const Array<const T>& column, Interval rows, const Use& use) {
  use(column, rows);
}
template <class T, class Use>
void for_lines(const AnyArray<const T>& column, Interval rows, const Use& use) {
  if (!column.converts()) return use(column.plain(), rows);
  constexpr Size line = 2048;  // stays in the first-level cache
  T widened[line];
  for (Size first = rows.begin; first < rows.end; first += line) {
    const int count = static_cast<int>(std::min(line, rows.end - first));
    load_line(column, first * column.row_stride, column.row_stride, count, widened);
    use(packed<const T>(widened, count), Interval{0, count});
  }
}

/// The reverse of load_line.
template <class T>
[[gnu::noinline]] void store_line(const AnyArray<T>& to, Size offset, Size stride, int count, const T* from) {
  const auto store = [&]<class V>(const Array<V>& array) {
    V* first = array.data + offset;
    if (stride == 1) {
      for (int i = 0; i < count; ++i) first[i] = V(from[i]);
    } else {
      for (int i = 0; i < count; ++i) first[i * stride] = V(from[i]);
    }
  };
  if constexpr (std::is_same_v<T, float>) {
    to.visit(store);
  } else {
    store(to.plain());
  }
}

}  // namespace tally::detail
