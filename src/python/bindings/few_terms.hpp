// A sum of so few terms that releasing the GIL and starting a Kokkos kernel would take longer than the work.
#pragma once

#include <variant>

#include "runtime/any_sums.hpp"
#include "tally/core/operations.hpp"

namespace tally::python {

/// At this many the loop takes about as long as the library's fixed costs, and the library's kernels start to use SIMD.
inline constexpr detail::Size few_terms = 256;

/// Adds host rows into their own type, in order, as the library does for a short input. For anything else, and for any
/// input that the library would drop or refuse, it returns false and leaves `out` alone.
inline bool try_few_terms(const runtime::IndexArray& indices, const runtime::AnyArray& values,
                          const runtime::AnyArray& out) {
  if (!is_summable(values.type)) return false;
  const auto add = [&]<class T, class Index>(T, const detail::Array<const Index>& bins) {
    const auto from = values.as<const T>();
    const auto to = out.as<T>();
    if (!to.is_contiguous() || detail::overlap(from, to) || detail::overlap(bins, to)) return false;
    for (detail::Size i = 0; i < bins.rows; ++i) {
      if (!to.has_row(bins(i))) return false;
    }
    for (detail::Size i = 0; i < bins.rows; ++i) {
      for (int c = 0; c < to.columns; ++c) to(bins(i), c) = Sum::combine(to(bins(i), c), from(i, c));
    }
    return true;
  };
  return runtime::with_summable(
      values.type, [&](auto zero) { return std::visit([&](const auto& bins) { return add(zero, bins); }, indices); });
}

}  // namespace tally::python
