// A scatter with an index for each element, as one scatter of scalars: each index becomes an offset into the output.
#pragma once

#include <limits>

#include "tally/core/for_each.hpp"
#include "tally/segment/combine.hpp"

namespace tally::detail {

struct FlattenIndices {
  AnyIndices indices;  ///< with a stride of 1
  Layout layout;
  bool is_packed;
  Size width;
  void* offsets;  ///< of the indices' type

  KOKKOS_FUNCTION void operator()(Size i) const {
    const Size bin = indices(is_packed ? i : layout.offset(i));
    const Size offset = bin < indices.bins ? bin * width + i % width : -1;
    if (indices.wide) {
      static_cast<AnyIndices::Int64*>(offsets)[i] = offset;
    } else {
      static_cast<int*>(offsets)[i] = static_cast<int>(offset);
    }
  }
};

/// Calls use() once for all the elements and returns true, where the tensors are in C order and the offsets fit.
template <class Exec, class T>
[[gnu::noinline]] bool try_as_scalars(Context<Exec> context, const RowArguments<T>& given, SliceCallback<Exec, T> use) {
  const Size width = given.out.axes.size(), count = given.indices.count * width, bins = given.out.size();
  const Size index_bytes = given.indices.wide ? 8 : 4;
  const bool differ = std::any_of(given.index_axes.stride, given.index_axes.stride + given.index_axes.rank,
                                  [](Size stride) { return stride != 0; });
  if (!differ || bins == 0 || context.ranks || given.rows.gathers || !given.out.layout().is_packed() ||
      !(given.constant || given.values().layout().is_packed()) || (given.where && !given.where->layout().is_packed()) ||
      (!given.indices.wide && bins > std::numeric_limits<int>::max()) ||
      static_cast<std::size_t>(2 * count * index_bytes) > context.available()) {
    return false;
  }
  RowSlice<T> slice{given.indices, given.rows, given.out.first};
  slice.indices.stride = 1;
  const Layout layout = given.index_axes.after(given.indices.count, given.indices.stride);
  const FlattenIndices flatten{slice.indices, layout, layout.is_packed(), width,
                               context.template take<std::byte>(count * index_bytes)};
  if (!context.measuring()) for_each_index("tally::scatter::flatten", context.exec, count, flatten);
  slice.indices.data = flatten.offsets;
  slice.indices.count = slice.rows.values.rows = count;
  slice.indices.bins = slice.out.rows = bins;
  slice.rows.values.row_stride = given.constant ? 0 : 1;
  slice.out.row_stride = 1;
  if (given.where) slice.holders = {packed(given.where->first.plain().data, bins), width, true};
  use(context, slice);
  return true;
}

}  // namespace tally::detail
