// The host's threads, for code that does not otherwise need Kokkos.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "app/data/inputs.hpp"

namespace tally::app {

int host_threads();

/// Calls body(part, begin, end) once for each of host_threads() contiguous parts of [0, n), in parallel.
void for_each_part(Size n, const std::function<void(int, Size, Size)>& body);

template <class T>
void fill_in_parallel(const Column& column, Size first, std::span<T> out) {
  for_each_part(static_cast<Size>(out.size()),
                [&](int, Size begin, Size end) { column.fill(first + begin, out.subspan(begin, end - begin)); });
}

/// Gives every NaN the same bits, for the checksum.
template <class T>
void unify_nans(std::span<T> values) {
  for_each_part(std::ssize(values), [&](int, Size begin, Size end) {
    std::ranges::replace_if(
        values.subspan(begin, end - begin), [](T x) { return std::isnan(x); }, std::numeric_limits<T>::quiet_NaN());
  });
}

}  // namespace tally::app
