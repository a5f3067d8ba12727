// In-place sorts of 32-bit and 64-bit numbers, alone or with a payload, whole or in segments.
//
// The order is ascending, with -0 before +0 and every NaN last, ordered by its bits. Every bit of every key is
// kept. Equal keys may change places. Like a kernel, a sort may still be running when the call returns.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <type_traits>

#include "tally/baselines/sort/kokkos_sort.hpp"
#include "tally/baselines/sort/odd_even.hpp"
#include "tally/baselines/sort/racy.hpp"
#include "tally/core/array.hpp"
#include "tally/core/call.hpp"
#include "tally/sort/auto.hpp"
#include "tally/sort/bitonic.hpp"
#include "tally/sort/partition.hpp"

namespace tally {
namespace detail::sorting {

template <class T>
concept Strategy = std::is_empty_v<T> && requires { T::name; };

template <class T>
concept AnyView = Kokkos::is_view_v<T>;

template <class Exec, class View>
auto sortable(const View& view) {
  require_accessible<Exec, View>();
  using T = typename View::value_type;
  static_assert(View::rank() == 1, "tally: the keys and payload of a sort must have rank 1");
  static_assert(!std::is_const_v<T>, "tally: a sort writes to its keys and payload, so they must not be const");
  static_assert(
      std::is_trivially_copyable_v<T> && (sizeof(T) == 4 || sizeof(T) == 8) && std::alignment_of_v<T> == sizeof(T),
      "tally: a sort's keys and payload must be 4 or 8 bytes wide; for more, carry an index as the payload");
  return writable<Exec>(view);
}

/// Stands in for the payload of a sort without one.
template <class Keys>
Array<NoPayload> no_payload(const Keys& keys) {
  return {nullptr, static_cast<Size>(keys.extent(0))};
}

template <class Exec, class Offsets, class Key, class Payload>
Ranges segments_of(const Offsets& view, const Array<Key>& keys, const Array<Payload>& payload) {
  const auto offsets = readable<Exec>(view);
  using T = typename Offsets::non_const_value_type;
  static_assert(Offsets::rank() == 1 && std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "tally: offsets must be a rank-1 View of 32-bit or 64-bit integers");
  if (overlap(offsets, keys) || (payload.data && overlap(offsets, payload))) {
    fail("tally::sort_segments: the offsets overlap the keys or the payload");
  }
  constexpr auto narrow = std::is_signed_v<T> ? Ranges::Bound::i32 : Ranges::Bound::u32;
  return {offsets.data, sizeof(T) == 8 ? Ranges::Bound::i64 : narrow, std::max<Size>(offsets.rows - 1, 0),
          offsets.row_stride, offsets.row_stride};
}

/// `segments` is one Ranges, or nothing.
template <class Exec, class Key, class Payload, class Tag, class... Segments>
Report run(const char* label, const Exec& exec, const Array<Key>& keys, const Array<Payload>& payload, Tag tag,
           Options options, const Segments&... segments) {
  static_assert(std::is_arithmetic_v<Key>, "tally: the keys of a sort must be integers or floating-point numbers");
  using I = Item<Bits<Key>, std::conditional_t<std::is_same_v<Payload, NoPayload>, NoPayload, Bits<Payload>>>;
  if (payload.rows != keys.rows) fail(label, ": ", keys.rows, " keys, but ", payload.rows, " payloads");
  check_output(label, keys);
  if constexpr (I::has_payload) check_output(label, payload);
  if (I::has_payload && overlap(keys, payload)) fail(label, ": the payload overlaps the keys");
  options.ranks = nullptr;                                                            // a sort is local
  const std::size_t cap = std::max<Size>(Size{16} << 20, keys.rows * I::bytes / 20);  // 16 MiB, or 5% of the data
  return call(label, exec, Tag::name, options, cap, [&](const Context<Exec>& context) {
    if constexpr (std::is_same_v<Tag, Auto>) context.report->strategy = Bitonic::name;  // should there be no work
    if (sizeof...(segments) == 0 ? keys.rows < 2 : (... || (segments.count == 0))) return;
    if constexpr (std::is_same_v<Tag, KokkosSort>) {
      run_sort(tag, context, keys, payload, segments...);
    } else {
      const Records<I> records{reinterpret_cast<Alias<typename I::Key>*>(keys.data),
                               reinterpret_cast<Alias<typename I::Payload>*>(payload.data),
                               keys.rows,
                               keys.row_stride,
                               payload.row_stride,
                               KeyOrder<typename I::Key>::template of<Key>()};
      run_sort(tag, context, records, segments...);
    }
  });
}

}  // namespace detail::sorting

/// Sorts a rank-1 View. The strategy is Auto, Partition, Bitonic, OddEven, KokkosSort or Racy.
template <class Exec, class Keys, detail::sorting::Strategy Tag = Auto>
Report sort(const Exec& exec, const Keys& keys, Tag strategy = {}, const Options& options = {}) {
  using namespace detail::sorting;
  return run("tally::sort", exec, sortable<Exec>(keys), no_payload(keys), strategy, options);
}

/// Sorts the keys, and moves payload(i) along with keys(i).
template <class Exec, class Keys, detail::sorting::AnyView Payload, detail::sorting::Strategy Tag = Auto>
Report sort(const Exec& exec, const Keys& keys, const Payload& payload, Tag strategy = {},
            const Options& options = {}) {
  using namespace detail::sorting;
  return run("tally::sort", exec, sortable<Exec>(keys), sortable<Exec>(payload), strategy, options);
}

/// Sorts the keys from offsets(s) up to offsets(s + 1), for each s. Keys outside every segment stay where they
/// are. Offsets that descend or leave the keys throw std::invalid_argument before any key moves.
template <class Exec, class Offsets, class Keys, detail::sorting::Strategy Tag = Auto>
Report sort_segments(const Exec& exec, const Offsets& offsets, const Keys& keys, Tag strategy = {},
                     const Options& options = {}) {
  using namespace detail::sorting;
  const auto array = sortable<Exec>(keys);
  return run("tally::sort_segments", exec, array, no_payload(keys), strategy, options,
             segments_of<Exec>(offsets, array, no_payload(keys)));
}

template <class Exec, class Offsets, class Keys, detail::sorting::AnyView Payload, detail::sorting::Strategy Tag = Auto>
Report sort_segments(const Exec& exec, const Offsets& offsets, const Keys& keys, const Payload& payload,
                     Tag strategy = {}, const Options& options = {}) {
  using namespace detail::sorting;
  const auto array = sortable<Exec>(keys);
  const auto carried = sortable<Exec>(payload);
  return run("tally::sort_segments", exec, array, carried, strategy, options,
             segments_of<Exec>(offsets, array, carried));
}

}  // namespace tally
