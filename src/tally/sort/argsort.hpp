// The permutation that would sort the keys stably, in the order of sort.hpp. The keys are only read.
#pragma once

#include <Kokkos_Core.hpp>
#include <limits>
#include <type_traits>

#include "tally/sort/sort.hpp"

namespace tally {
namespace detail::sorting {

/// Where positions go: a View of 32-bit or 64-bit integers.
struct Positions {
  void* data;
  Size size, stride;
  bool wide;

  /// Throws unless the type holds `largest`.
  template <class Index>
  static Positions of(const char* label, const Array<Index>& array, Size largest) {
    static_assert(std::is_integral_v<Index> && !std::is_const_v<Index> && (sizeof(Index) == 4 || sizeof(Index) == 8),
                  "tally: positions are written to a View of 32-bit or 64-bit integers that are not const");
    constexpr auto most = static_cast<std::uint64_t>(std::numeric_limits<Index>::max());
    if (largest > 0 && static_cast<std::uint64_t>(largest) > most) {
      fail(label, ": position ", largest, " does not fit an integer whose largest value is ", most);
    }
    return {array.data, array.rows, array.row_stride, sizeof(Index) == 8};
  }

  KOKKOS_FUNCTION void set(Size i, Place position) const {
    if (wide) {
      static_cast<Alias<std::uint64_t>*>(data)[i * stride].bits = position;
    } else {
      static_cast<Alias<Place>*>(data)[i * stride].bits = position;
    }
  }
};

template <class Exec, class View>
auto position_array(const View& view) {
  static_assert(View::rank() == 1, "tally: positions are written to a View of rank 1");
  return writable<Exec>(view);
}

struct WritePositions {
  Positions to;
  const Place* from;
  KOKKOS_FUNCTION void operator()(Size i) const { to.set(i, from[i]); }
};

/// `segments` is one Ranges, or nothing.
template <class Exec, class Key, class... Segments>
[[gnu::noinline]] Report find_order(const char* label, const Exec& exec, const BareKeys<Key>& keys, Positions order,
                                    Options options, const Segments&... segments) {
  options.ranks = nullptr;
  return call(label, exec, Radix::name, options, no_cap, [&](Context<Exec> context) {
    if (keys.size == 0 && (... && (segments.count == 0))) return;
    const bool direct = !order.wide && order.stride == 1;
    Place* const places = direct ? static_cast<Place*>(order.data) : context.template take<Place>(keys.size);
    const StableOrder<Exec, Key> finder(context, keys);
    const Arena arena = context.take_arena(finder.bytes(segments...));
    if (context.measuring()) return;
    finder.run(places, false, arena, segments...);
    if (direct) return;
    Kokkos::parallel_for("tally::sort::positions", Range<Exec>(exec, 0, keys.size), WritePositions{order, places});
  });
}

/// `offsets` is one Array, or nothing.
template <class Exec, class Key, class Index, class... Offsets>
Report run_argsort(const Exec& exec, const Array<Key>& keys, KeyOrder<WordOf<Key>> ascending, const Array<Index>& order,
                   const Options& options, const Offsets&... offsets) {
  constexpr const char* label = sizeof...(offsets) == 0 ? "tally::argsort" : "tally::argsort_segments";
  const AnyRows positions = rows_of(order);
  check_arrays(label, "position", rows_of(keys), {&positions, 1}, rows_of(offsets)...);
  return find_order(label, exec, words_of(keys, ascending, options), Positions::of(label, order, keys.rows - 1),
                    options, ranges_of(offsets)...);
}

}  // namespace detail::sorting

/// Sets order(i) to the position of the key that a stable sort would put in place i.
template <class Exec, class Keys, class Order>
Report argsort(const Exec& exec, const Keys& keys, const Order& order, const Options& options = {}) {
  using namespace detail::sorting;
  return run_argsort(exec, key_array<Exec>(keys), ascending_order<typename Keys::value_type>(),
                     position_array<Exec>(order), options);
}

/// The same within each segment, as in sort_segments. Positions count from the start of the keys.
template <class Exec, class Offsets, class Keys, class Order>
Report argsort_segments(const Exec& exec, const Offsets& offsets, const Keys& keys, const Order& order,
                        const Options& options = {}) {
  using namespace detail::sorting;
  return run_argsort(exec, key_array<Exec>(keys), ascending_order<typename Keys::value_type>(),
                     position_array<Exec>(order), options, offset_array<Exec>(offsets));
}

}  // namespace tally
