// Payload arrays of any element type, rank and layout, reduced to bytes, so that one kernel moves them all.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "tally/core/array.hpp"

namespace tally {
namespace detail::sorting {

template <class T>
concept AnyView = Kokkos::is_view_v<T>;

/// An array with one row for each key. Strides count elements.
struct AnyRows {
  void* data = nullptr;
  Size element_bytes = 0, rows = 0, row_stride = 1;
  Layout row = {};  ///< the other axes

  template <AnyView View>
  static AnyRows of(const View& view) {
    static_assert(View::rank() > 0, "tally: a payload needs one row for each key, so its rank must be at least 1");
    AnyRows array{const_cast<typename View::non_const_value_type*>(view.data()), sizeof(typename View::value_type),
                  static_cast<Size>(view.extent(0)), static_cast<Size>(view.stride(0))};
    for (int a = 1; a < static_cast<int>(View::rank()); ++a) array.row.append(view.extent(a), view.stride(a));
    return array;
  }

  [[nodiscard]] Layout layout() const {
    Layout all;
    all.append(rows, row_stride);
    for (int a = 0; a < row.rank; ++a) all.append(row.extent[a], row.stride[a]);
    return all;
  }

  [[nodiscard]] bool overlaps(const AnyRows& other) const {
    return overlap(data, layout(), element_bytes, other.data, other.layout(), other.element_bytes);
  }
};

/// Bytes that lie together in each row of an array.
struct Strip {
  std::byte* data;
  Size stride, bytes;

  /// The widest access, of up to 16 bytes, to which every row's start and end are aligned.
  [[nodiscard]] Size word() const {
    const Size all = static_cast<Size>(reinterpret_cast<std::uintptr_t>(data) % 16) | stride | bytes | 16;
    return all & -all;
  }
};

/// A row-major array is one strip, and a column-major one has a strip for each column.
inline std::vector<Strip> strips_of(std::span<const AnyRows> arrays) {
  std::vector<Strip> strips;
  for (const AnyRows& array : arrays) {
    Layout rest = array.row;
    if (rest.size() == 0) continue;
    Size together = 1;
    for (int a = 0; a < rest.rank; ++a) {
      if (rest.stride[a] != together || rest.extent[a] == 1) continue;
      together *= std::exchange(rest.extent[a], 1);
      a = -1;
    }
    for (Size k = 0; k < rest.size(); ++k) {
      strips.push_back({static_cast<std::byte*>(array.data) + rest.offset(k) * array.element_bytes,
                        array.row_stride * array.element_bytes, together * array.element_bytes});
    }
  }
  return strips;
}

}  // namespace detail::sorting

/// What tally::with returns.
template <class... Views>
struct Payloads {
  std::tuple<Views...> views;
};

/// Names the arrays whose rows a sort moves along with its keys: Views of any trivially copyable type and any rank.
template <detail::sorting::AnyView... Views>
Payloads<Views...> with(const Views&... views) {
  return {{views...}};
}

}  // namespace tally
