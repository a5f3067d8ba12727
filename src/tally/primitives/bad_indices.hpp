// The pass that counts the indices that are out of range, or finds the first, for Options that ask for it.
#pragma once

#include <Kokkos_Core.hpp>
#include <stdexcept>

#include "tally/core/copy.hpp"
#include "tally/core/fill.hpp"
#include "tally/core/for_each.hpp"
#include "tally/primitives/indices.hpp"

namespace tally::detail {

inline bool minds_bad_indices(const Options& options) { return options.check_indices || options.count_bad_indices; }

/// bad(first, end, step) is the number of bad indices in those items. A thread takes a run of them on a host, and a few
/// that are far apart on a GPU.
template <class Bad>
struct FindBadItems {
  Bad bad;
  Size items, each, stride;
  std::int64_t *count, *first_bad;

  KOKKOS_FUNCTION void operator()(Size thread) const {
    Size first = stride == 1 ? thread * each : thread;
    const Size found = bad(first, Kokkos::min(items, first + each * stride), stride);
    if (found == 0) return;
    if (count) Kokkos::atomic_add(count, found);
    if (!first_bad) return;
    while (bad(first, first + 1, 1) == 0) first += stride;
    Kokkos::atomic_min(first_bad, first);
  }
};

/// Adds to the caller's count. Returns the first bad item where the caller wants an error, and otherwise `items`.
template <class Exec, class Bad>
Size find_bad_items(Context<Exec> context, const Options& options, Size items, const Bad& bad) {
  auto* const first_bad = options.check_indices ? context.template take<std::int64_t>(1) : nullptr;
  if (context.measuring() || items == 0) return items;
  if (first_bad) fill("tally::bad_indices::clear", context.exec, first_bad, 1, items);
  constexpr Size each = on_host<Exec> ? 4096 : 8;
  const Size threads = divide_up(items, each);
  for_each_index(
      "tally::bad_indices", context.exec, threads,
      FindBadItems<Bad>{bad, items, each, on_host<Exec> ? 1 : threads, options.count_bad_indices, first_bad});
  if (first_bad) copy_to_host(context.exec, &items, first_bad, 1);
  return items;
}

struct BadIndices {
  AnyIndices indices;  ///< with a stride of 1
  Layout layout;

  KOKKOS_FUNCTION Size operator()(Size first, Size end, Size step) const {
    const auto limit = static_cast<std::uint64_t>(indices.bins);
    Size found = 0;
    const auto count = [&](const auto* list) {
      for (Size i = first; i < end; ++i) found += static_cast<std::uint64_t>(list[i]) >= limit ? 1 : 0;
    };
    if (step == 1 && layout.rank == 1 && layout.stride[0] == 1 && (indices.wide || indices.is_signed)) {
      indices.wide ? count(static_cast<const AnyIndices::Int64*>(indices.data))
                   : count(static_cast<const int*>(indices.data));
    } else {
      for (Size i = first; i < end; i += step) {
        found += indices(layout.rank == 1 ? i * layout.stride[0] : layout.offset(i)) == indices.bins ? 1 : 0;
      }
    }
    return found;
  }
};

/// `axes` are those after the first. The first bad index is the first in C order.
template <class Exec>
[[gnu::noinline]] void mind_bad_indices(const char* label, const char* name, const Context<Exec>& context,
                                        const Options& options, AnyIndices indices, const Layout& axes = {}) {
  if (!minds_bad_indices(options)) return;
  const Layout layout = axes.after(indices.count, indices.stride);
  indices.stride = 1;
  const Size first = find_bad_items(context, options, layout.size(), BadIndices{indices, layout});
  if (first == layout.size()) return;
  const AnyIndices bad = indices.moved(layout.offset(first));
  alignas(Size) std::byte copy[sizeof(Size)];
  copy_to_host(context.exec, copy, static_cast<const std::byte*>(bad.data), bad.wide ? 8 : 4);
  indices.data = copy;
  const std::string element = axes.rank > 0 ? ", element " + std::to_string(first % axes.size()) : "";
  fail<std::out_of_range>(label, ": ", name, "(", first / axes.size(), element, ") is ", indices.unchecked(0),
                          "; it must be 0 or more and below ", indices.bins);
}

}  // namespace tally::detail
