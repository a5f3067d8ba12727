// Arrays of indices whose integer type is known only at run time, so that a kernel is compiled once for all.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "tally/backend/vector_ops.hpp"
#include "tally/core/array.hpp"
#include "tally/core/errors.hpp"

namespace tally::detail {

/// A position among the updates, or a bin. Half the bytes of a Size, on the path of every update.
using Position = std::uint32_t;
inline constexpr Position no_position = ~Position{0};

/// Indices into `bins` rows.
struct AnyIndices {
  using Int64 = std::int64_t;
  const void* data = nullptr;
  Size count = 0, stride = 1, bins = 0;
  bool wide = false, is_signed = false;

  AnyIndices() = default;
  template <class Index>
  AnyIndices(const Array<const Index>& indices, Size bin_count)
      : data(indices.data),
        count(indices.rows),
        stride(indices.row_stride),
        bins(bin_count),
        wide(sizeof(Index) == 8),
        is_signed(std::is_signed_v<Index>) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size unchecked(Size i) const {
    if (wide) return static_cast<const Int64*>(data)[i * stride];
    const std::int32_t index = static_cast<const std::int32_t*>(data)[i * stride];
    return is_signed ? Size{index} : Size{static_cast<std::uint32_t>(index)};
  }

  /// Index i, or `bins` where it is out of range.
  KOKKOS_FORCEINLINE_FUNCTION Size operator()(Size i) const {
    return static_cast<Size>(Kokkos::min(static_cast<std::uint64_t>(unchecked(i)), static_cast<std::uint64_t>(bins)));
  }

  /// The same for several countable positions, with all the loads issued before any is waited for. A position of
  /// no_position gives no_position.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void load(Position (&found)[N], const Position (&positions)[N]) const {
    const auto load_as = [&](const auto* list, auto limit) {
      decltype(limit) loaded[N];
      TALLY_UNROLL
      for (int k = 0; k < N; ++k) loaded[k] = positions[k] != no_position ? list[positions[k] * stride] : 0;
      TALLY_UNROLL
      for (int k = 0; k < N; ++k) {
        found[k] =
            positions[k] == no_position ? no_position : static_cast<Position>(loaded[k] < limit ? loaded[k] : bins);
      }
    };
    if (wide) return load_as(static_cast<const Int64*>(data), static_cast<std::uint64_t>(bins));
    load_as(static_cast<const Position*>(data),
            static_cast<Position>(is_signed ? Kokkos::min(bins, Size{1} << 31) : bins));
  }

  /// The same for N - 1 consecutive indices, a multiple of four from a multiple of four on, and the one after them.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void load_run(Position (&found)[N], Size first) const {
    const auto* const list = static_cast<const Position*>(data);
    if (!wide && stride == 1 && backend::is_wide_aligned(list) && first + N <= count && bins < Size{1} << 31) {
      Position run[N - 1];
      backend::load_vector(run, list + first);
      found[N - 1] = Kokkos::min(list[first + N - 1], static_cast<Position>(bins));
      TALLY_UNROLL
      for (int k = 0; k < N - 1; ++k) found[k] = Kokkos::min(run[k], static_cast<Position>(bins));
    } else {
      Position positions[N];
      TALLY_UNROLL
      for (int k = 0; k < N; ++k) positions[k] = first + k < count ? static_cast<Position>(first + k) : no_position;
      load(found, positions);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const void* address(Size i) const {
    return static_cast<const Position*>(data) + i * stride * (wide ? 2 : 1);
  }

  template <class Index>
  [[nodiscard]] Array<const Index> as() const {
    return {static_cast<const Index*>(data), count, stride};
  }

  /// The same list, from another element of memory on.
  [[nodiscard]] AnyIndices moved(Size elements) const {
    AnyIndices indices = *this;
    indices.data = static_cast<const std::byte*>(data) + elements * (wide ? 8 : 4);
    return indices;
  }

  [[nodiscard]] std::size_t bytes() const { return count * (wide ? 8 : 4); }
};

/// The most updates or bins that a Limit can number, with two values to spare as markers.
template <class Limit>
inline constexpr Size most_countable = std::numeric_limits<Limit>::max() - 2;

template <class Limit = Position>
bool is_countable(Size updates, Size bins) {
  return updates <= most_countable<Limit> && bins <= most_countable<Limit>;
}

template <class Limit = Position>
void require_countable(std::string_view strategy, Size updates, Size bins) {
  if (is_countable<Limit>(updates, bins)) return;
  fail<Unsupported>(strategy, " takes at most ", most_countable<Limit>, " updates and bins; these are ", updates,
                    " and ", bins);
}

template <class Exec, class Indices>
auto index_array(const Indices& indices) {
  require_accessible<Exec, Indices>();
  using Index = typename Indices::non_const_value_type;
  static_assert(Indices::rank() == 1 && std::is_integral_v<Index> && sizeof(Index) >= 4,
                "tally: indices must be a rank-1 View of 32- or 64-bit integers");
  return readable<Exec>(indices);
}

/// The first index of each row, for a View of any rank.
template <class Exec, class Indices>
AnyIndices first_indices(const Indices& indices, Size bins) {
  require_accessible<Exec, Indices>();
  using Index = typename Indices::non_const_value_type;
  static_assert(std::is_integral_v<Index> && sizeof(Index) >= 4,
                "tally: indices must be a View of 32- or 64-bit integers");
  const Size count = indices.extent(0);
  return {Array<const Index>{indices.data(), count, count > 1 ? static_cast<Size>(indices.stride(0)) : 1}, bins};
}

}  // namespace tally::detail
