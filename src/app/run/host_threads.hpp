// The host's threads, for code that does not otherwise need Kokkos.
#pragma once

#include <functional>

#include "app/data/inputs.hpp"

namespace tally::app {

int host_threads();

/// Calls body(part, begin, end) once for each of host_threads() contiguous parts of [0, n), in parallel.
void for_each_part(Size n, const std::function<void(int, Size, Size)>& body);

inline void fill_in_parallel(const Column& column, Size first, Span out) {
  for_each_part(out.size,
                [&](int, Size begin, Size end) { column.fill(first + begin, out.subspan(begin, end - begin)); });
}

/// Gives every NaN the same bits, for the checksum.
void unify_nans(Span values);

/// Where `got`, the outputs from `first` on, differs from `wanted` in more than a NaN's bits. Empty where it does not.
std::string fault_in_copy(Span got, Span wanted, Size first = 0);

}  // namespace tally::app
