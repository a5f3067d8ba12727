// A sort over all ranks: a local sort, exact splitters, one all-to-all, and a second local sort of what arrived.
// Afterwards the ranks' keys, in rank order, are those of one sort of them all. Each rank gets exactly as many as its
// output holds, even if all are equal.
#pragma once

#include <Kokkos_Core.hpp>
#include <span>
#include <tuple>
#include <vector>

#include "tally/core/for_each.hpp"
#include "tally/distributed/redistribute.hpp"
#include "tally/sort/sort.hpp"

namespace tally {
namespace detail::sorting {

/// Stands for all that must be the same on every rank.
template <class Key>
OutputShape shape_of(const KeyOrder<Key>& order, std::span<const AnyRows> arrays, bool stable) {
  constexpr std::uint64_t multiplier = 0x100000001b3;  // FNV's
  std::uint64_t hash = (std::uint64_t{order.encode(1)} * multiplier + order.encode(order.sign)) * 2 + (stable ? 1 : 0);
  for (const AnyRows& array : arrays) hash = (hash * multiplier + array.element_bytes) * multiplier + array.row.size();
  OutputShape shape(0);
  shape.signature = static_cast<Size>(hash);
  return shape;
}

[[gnu::noinline]] inline void check_destinations(std::span<const AnyRows> from, std::span<const AnyRows> to) {
  const char* label = "tally::global_sort";
  if (from.size() != to.size()) fail(label, ": ", from.size(), " arrays, but ", to.size(), " outputs");
  check_output(label, to[0].layout());
  check_arrays(label, "output", to[0], to.subspan(1));
  for (std::size_t a = 0; a < from.size(); ++a) {
    if (from[a].element_bytes != to[a].element_bytes || from[a].row.text() != to[a].row.text()) {
      fail(label, ": payload ", a, " and its output differ in their elements or in the shape of a row");
    }
    for (std::size_t later = a + 1; later < from.size(); ++later) {
      if (to[a].overlaps(from[later])) fail(label, ": an output overlaps payload ", later);
    }
  }
}

/// `from` and `to` begin with the keys, whose ascending order is given. The callbacks sort them on this rank.
template <class Exec, class Key>
[[gnu::noinline]] Report sort_globally(const Exec& exec, const Network& network, KeyOrder<Key> order,
                                       std::span<const AnyRows> from, std::span<const AnyRows> to, Options options,
                                       Callback<Report()> sort_input, Callback<Report()> sort_output) {
  if (options.descending) order = order.reversed();
  Report report;
  together(&network, shape_of(order, from, options.stable), [&] { check_destinations(from, to); });
  together(&network, 0, [&] { report = sort_input(); });
  bool mixed = false;
  options.ranks = &network;
  call("tally::global_sort", exec, "global_sort", options, no_cap, [&](const Context<Exec>& context) {
    mixed = redistribute(context, network, from, to, [&](Size* probes, Size count) {
      const Array<const Alias<Key>> keys{static_cast<Alias<Key>*>(from[0].data), from[0].rows, from[0].row_stride};
      for_each_index("tally::global_sort::count", exec, count, CountUpTo<Key>{keys, order, probes});
    });
  });
  together(&network, 0, [&] {
    if (mixed) sort_output();
  });
  return report;
}

template <class Exec, class Keys, class... Views>
std::vector<AnyRows> all_rows(const Keys& keys, const Payloads<Views...>& payloads) {
  const auto list = [&](const Views&... views) {
    return std::vector<AnyRows>{rows_of(key_array<Exec>(keys)), payload_rows<Exec>(views)...};
  };
  return std::apply(list, payloads.views);
}

}  // namespace detail::sorting

/// Sorts the keys of all ranks into `sorted_keys`, with their payloads' rows. The outputs may have any length on each
/// rank, if together they hold all keys. The inputs are left sorted on each rank. Of the options, `stable` keeps equal
/// keys in the order of their ranks and places. Every rank must make the call, and an error on one throws on all.
template <class Exec, class Keys, class... Views, class SortedKeys, class... SortedViews>
Report global_sort_into(const Exec& exec, const Network& world, const Keys& keys, const Payloads<Views...>& payloads,
                        const SortedKeys& sorted_keys, const Payloads<SortedViews...>& sorted_payloads,
                        const Options& options = {}) {
  using namespace detail::sorting;
  static_assert(std::is_same_v<std::tuple<typename Keys::value_type, typename Views::value_type...>,
                               std::tuple<typename SortedKeys::value_type, typename SortedViews::value_type...>>,
                "tally: a global sort needs one output for each array, of the same type");
  return sort_globally(
      exec, world, ascending_order<typename Keys::value_type>(), all_rows<Exec>(keys, payloads),
      all_rows<Exec>(sorted_keys, sorted_payloads), options,
      [&] { return tally::sort(exec, keys, payloads, Auto{}, options); },
      [&] { return tally::sort(exec, sorted_keys, sorted_payloads, Auto{}, options); });
}

/// The same in place: each rank ends with as many keys as it began with.
template <class Exec, class Keys, class... Views>
Report global_sort(const Exec& exec, const Network& world, const Keys& keys, const Payloads<Views...>& payloads = {},
                   const Options& options = {}) {
  return tally::global_sort_into(exec, world, keys, payloads, keys, payloads, options);
}

}  // namespace tally
