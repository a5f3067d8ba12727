// What a ScatterPlan holds, whichever strategy built it.
#pragma once

#include <cstdint>
#include <limits>

#include "tally/core/array.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

/// A position among the updates, or a bin. Half the bytes of a Size, on the path of every update.
using Position = std::uint32_t;

/// Indices of any integer type, so that a plan's set-up is compiled once.
struct AnyIndices {
  const void* data;
  Size count, stride, bins;
  bool wide, is_signed;

  template <class Index>
  AnyIndices(const Array<const Index>& indices, Size bin_count)
      : data(indices.data),
        count(indices.rows),
        stride(indices.row_stride),
        bins(bin_count),
        wide(sizeof(Index) == 8),
        is_signed(std::is_signed_v<Index>) {}

  /// The bin of update i, or `bins` where it is out of range.
  KOKKOS_FUNCTION Size operator()(Size i) const {
    const Size bin = wide        ? static_cast<const std::int64_t*>(data)[i * stride]
                     : is_signed ? Size{static_cast<const std::int32_t*>(data)[i * stride]}
                                 : Size{static_cast<const std::uint32_t*>(data)[i * stride]};
    return bin >= 0 && bin < bins ? bin : bins;
  }
};

template <class Limit>
void require_countable(std::string_view strategy, const AnyIndices& indices) {
  constexpr Size most = std::numeric_limits<Limit>::max() - 1;
  if (indices.count > most || indices.bins > most) {
    fail<Unsupported>(strategy, " takes at most ", most, " updates and bins; these are ", indices.count, " and ",
                      indices.bins);
  }
}

template <class T, class Exec>
class PlanBase {
 public:
  virtual ~PlanBase() = default;
  /// The sizes have been checked. It allocates nothing.
  virtual void apply(const Exec& exec, Array<const T> values, Array<T> out) const = 0;
};

}  // namespace tally::detail
