// How a ScatterView numbers its elements, and how those numbers reach the elements of a View with any strides.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <utility>

#include "tally/compat/tags.hpp"
#include "tally/core/for_each.hpp"
#include "tally/core/layout.hpp"

namespace tally::compat::detail {

/// The elements of a View, by their numbers in a Shape.
template <class T>
struct Elements {
  T* data = nullptr;
  Size size = 0;
  bool packed = true;
  Layout layout = {};

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Size number) const { return data[packed ? number : layout.offset(number)]; }
};

/// An element's number, and that of an element at most `reach` - 1 before it. The components of one row get the same
/// anchor, so the compiler can share whatever depends on that alone.
struct Place {
  static constexpr Size reach = 16;  // a 4 x 4 tensor
  Size element, anchor;
};

/// The extents of a View type. Elements are numbered without gaps, in the order of its layout.
template <class View>
struct Shape {
  static constexpr int rank = View::rank();
  static constexpr bool left = std::is_same_v<typename View::array_layout, Kokkos::LayoutLeft>;
  Kokkos::Array<Size, (rank > 0 ? rank : 1)> extents = {};

  /// From the first extents; the others must be fixed by the type.
  template <class... Extent>
  static Shape from(Extent... given) {
    const Size list[] = {static_cast<Size>(given)..., 0};
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) {
      const auto fixed =
          static_cast<Size>(axis < static_cast<int>(View::rank_dynamic()) ? 0 : View::static_extent(axis));
      const Size extent = axis < static_cast<int>(sizeof...(given)) ? list[axis] : fixed;
      if (extent < 0) fail("tally::compat::ScatterView: extent ", axis, " is ", extent, "; it must be 0 or more");
      if (fixed > 0 && extent != fixed) {
        fail("tally::compat::ScatterView: extent ", axis, " is ", extent, ", but the type fixes it at ", fixed);
      }
      shape.extents[axis] = extent;
    }
    return shape;
  }

  template <class Other>
  static Shape of(const Other& view) {
    static_assert(Other::rank() == rank, "tally: the View and the ScatterView must have the same rank");
    return [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
      return from(view.extent(Axis)...);
    }(std::make_integer_sequence<int, rank>{});
  }

  bool operator==(const Shape& other) const {
    return std::equal(extents.data(), extents.data() + rank, other.extents.data());
  }

  [[nodiscard]] Size size() const {
    return std::accumulate(extents.data(), extents.data() + rank, Size{1}, std::multiplies{});
  }

  /// The part that both shapes have.
  [[nodiscard]] Shape shared_with(Shape other) const {
    for (int axis = 0; axis < rank; ++axis) other.extents[axis] = std::min(extents[axis], other.extents[axis]);
    return other;
  }

  template <class... Index>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Place locate(Index... index) const {
    const Size indices[] = {static_cast<Size>(index)..., 0};
    const Size element = number_from<0>(0, indices);
    if constexpr (left || rank < 2 || (rank > 2 && rank == View::rank_dynamic())) {
      return {element, element};
    } else {
      return {element, element - (indices[rank - 1] & (Place::reach - 1))};
    }
  }

  /// The corner of `view` that has this shape.
  template <class Other>
  [[nodiscard]] Elements<typename Other::value_type> in(const Other& view) const {
    Elements<typename Other::value_type> elements{view.data(), size()};
    Size step = elements.size;
    for (int level = 0; level < rank; ++level) {
      const int axis = left ? rank - 1 - level : level;
      if (static_cast<Size>(view.extent(axis)) < extents[axis]) {
        fail("tally::compat::contribute: extent ", axis, " of the destination is ", view.extent(axis),
             "; the ScatterView's is ", extents[axis]);
      }
      if constexpr (rank > 0) {
        if (elements.size == 0 || extents[axis] == 1) continue;
        const auto stride = static_cast<Size>(view.stride(axis));
        step /= extents[axis];
        elements.packed = elements.packed && stride == step;
        elements.layout.append(extents[axis], stride);
      }
    }
    return elements;
  }

  /// A View of this shape and type, not initialised.
  template <class Result = View, class Exec>
  [[nodiscard]] Result allocate(const Exec& exec, const std::string& label) const {
    typename View::array_layout layout;
    Size step = 1;
    for (int axis = rank - 1; axis >= 0; step *= extents[axis--]) {
      layout.dimension[axis] = extents[axis];
      if constexpr (std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>) layout.stride[axis] = step;
    }
    return Result(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), layout);
  }

 private:
  /// Horner's rule, with the extents that the type fixes as constants.
  template <int Level>
  KOKKOS_FORCEINLINE_FUNCTION Size number_from(Size number, const Size* indices) const {
    if constexpr (Level == rank) {
      return number;
    } else {
      constexpr int axis = left ? rank - 1 - Level : Level;
#if defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)
      if (indices[axis] < 0 || indices[axis] >= extents[axis]) {
        Kokkos::abort("tally::compat::ScatterView: an index is out of bounds");
      }
#endif
      if constexpr (axis < static_cast<int>(View::rank_dynamic())) {
        return number_from<Level + 1>(number * extents[axis] + indices[axis], indices);
      } else {
        constexpr auto extent = static_cast<Size>(View::static_extent(axis));
        return number_from<Level + 1>(number * extent + indices[axis], indices);
      }
    }
  }
};

template <class Exec, class T>
[[gnu::noinline]] void set_all(const Exec& exec, const Elements<T>& place, T value) {
  for_each_index("tally::compat::reset", exec, place.size, KOKKOS_LAMBDA(Size i) { place[i] = value; });
}

template <class Math, class Exec, class T>
void reset_all(const Exec& exec, const Elements<T>& place) {
  set_all(exec, place, Math::identity());
}

template <class Math, class Exec, class T>
[[gnu::noinline]] void update_all(const Exec& exec, const Elements<T>& place, const Elements<T>& values) {
  for_each_index(
      "tally::compat::contribute", exec, place.size, KOKKOS_LAMBDA(Size i) { Math::update(place[i], values[i]); });
}

}  // namespace tally::compat::detail
