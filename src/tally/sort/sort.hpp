// Sorts of 16-bit, 32-bit and 64-bit numbers, alone or with payload arrays, whole or in segments.
//
// The order is ascending, with -0 before +0, or with Options::descending the reverse. In both, every NaN is last,
// ordered by its bits. Every bit of every key is kept. Equal keys may change places, unless Options::stable is set.
// Like a kernel, a sort may still be running when the call returns.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <tuple>
#include <type_traits>

#include "tally/baselines/sort/kokkos_sort.hpp"
#include "tally/baselines/sort/odd_even.hpp"
#include "tally/baselines/sort/racy.hpp"
#include "tally/core/array.hpp"
#include "tally/core/call.hpp"
#include "tally/sort/arguments.hpp"
#include "tally/sort/auto.hpp"
#include "tally/sort/bitonic.hpp"
#include "tally/sort/partition.hpp"
#include "tally/sort/radix.hpp"

namespace tally {
namespace detail::sorting {

template <class T>
concept Strategy = std::is_empty_v<T> && requires { T::name; };

/// The default cap of a sort that cannot work in place.
inline constexpr std::size_t no_cap = std::numeric_limits<std::size_t>::max();

struct NumberPlaces {
  Place* order;
  KOKKOS_FUNCTION void operator()(Size i) const { order[i] = static_cast<Place>(i); }
};

/// An in-place strategy carries the keys' positions, and the payload follows.
template <class Tag, class Exec, class Key, class... Segments>
void sort_with_positions(Context<Exec> context, const BareKeys<Key>& keys, std::span<const AnyRows> payloads,
                         const Segments&... segments) {
  require_places(context, keys.size);
  const Reorder reorder(payloads, keys.size);
  auto* const order = context.template take<Place>(keys.size);
  const Arena arena =
      context.take_arena(std::clamp(allowance(context) / 2, reorder.least_bytes(), reorder.ample_bytes()));
  const Range<Exec> all(context.exec, 0, keys.size);
  if (!context.measuring()) Kokkos::parallel_for("tally::sort::number", all, NumberPlaces{order});
  run_sort(Tag{}, context, keys.template carrying<Place>(order, 1), segments...);
  if (!context.measuring()) reorder.run(context.exec, order, arena);
}

/// Runs a strategy of tally's own. Word is what the kernels carry, and `segments` is one Ranges, or nothing.
template <class Tag, class Word, class Exec, class Key, class... Segments>
void dispatch(const Context<Exec>& context, const BareKeys<Key>& keys, std::span<const AnyRows> payloads,
              const Segments&... segments) {
  if constexpr (sizeof(Key) == 2 && !std::is_same_v<Tag, Radix>) {
    fail<Unsupported>(Tag::name, " sorts keys of 32 or 64 bits; auto and radix also take 16");
  } else if constexpr (std::is_same_v<Word, NoPayload>) {
    run_sort(Tag{}, context, keys, segments...);
  } else if constexpr (!std::is_same_v<Word, ByPosition>) {
    run_sort(Tag{}, context, keys.template carrying<Word>(payloads[0].data, payloads[0].row_stride), segments...);
  } else if constexpr (std::is_same_v<Tag, Radix>) {
    sort_by_order(context, keys, payloads, segments...);
  } else {
    sort_with_positions<Tag>(context, keys, payloads, segments...);
  }
}

/// Carried is as in CarriedBy, and `offsets` is one Array, or nothing.
template <class Carried, class Exec, class Key, class Tag, class... Offsets>
Report run(const Exec& exec, const Array<Key>& keys, KeyOrder<WordOf<Key>> ascending, std::span<const AnyRows> payloads,
           Tag, Options options, const Offsets&... offsets) {
  static_assert(!std::is_const_v<Key>, "tally: a sort writes to its keys and payload, so they must not be const");
  constexpr const char* label = sizeof...(offsets) == 0 ? "tally::sort" : "tally::sort_segments";
  constexpr bool by_position = std::is_same_v<Carried, ByPosition>, radix_only = by_position || sizeof(Key) == 2;
  constexpr bool is_word = !by_position && !std::is_same_v<Carried, NoPayload>;
  using Word = std::conditional_t<is_word, Bits<Carried>, Carried>;
  check_output(label, keys);
  check_arrays(label, "payload", rows_of(keys), payloads, rows_of(offsets)...);
  options.ranks = nullptr;                                  // a sort is local
  const bool stable = options.stable && !payloads.empty();  // equal keys have equal bits
  const bool copies = radix_only || stable || std::is_same_v<Tag, Radix>;
  const Size bytes = keys.rows * Size{sizeof(Key) + (is_word ? sizeof(Word) : 0)};
  const std::size_t cap = copies ? no_cap : std::max<Size>(Size{16} << 20, bytes / 20);  // 16 MiB, or 5% of the data
  const bool idle = sizeof...(offsets) == 0 ? keys.rows < 2 : (... || (offsets.rows < 2));

  return call(label, exec, Tag::name, options, cap, [&](const Context<Exec>& context) {
    if constexpr (std::is_same_v<Tag, Auto>) {
      context.report->strategy = copies ? Radix::name : Bitonic::name;  // the latter should there be no work
    } else if (stable && !std::is_same_v<Tag, Radix>) {
      fail<Unsupported>(Tag::name, " is not stable; auto and radix are");
    }
    if (idle) return;
    [[maybe_unused]] const auto words = words_of(keys, ascending, options);
    if constexpr (std::is_same_v<Tag, KokkosSort>) {
      if constexpr (radix_only) {
        fail<Unsupported>("kokkos sorts keys of 32 or 64 bits, with at most one payload of 4 or 8 bytes");
      } else {
        if (options.descending) fail<Unsupported>("kokkos sorts in ascending order only");
        Array<Carried> payload{nullptr, keys.rows};
        if (is_word) payload = {static_cast<Carried*>(payloads[0].data), keys.rows, payloads[0].row_stride};
        run_sort(Tag{}, context, keys, payload, ranges_of(offsets)...);
      }
    } else if constexpr (!std::is_same_v<Tag, Auto>) {
      dispatch<Tag, Word>(context, words, payloads, ranges_of(offsets)...);
    } else {
      if constexpr (radix_only || is_word) {
        if (copies) return dispatch<Radix, Word>(context, words, payloads, ranges_of(offsets)...);
      }
      if constexpr (!radix_only) dispatch<Auto, Word>(context, words, payloads, ranges_of(offsets)...);
    }
  });
}

template <class Exec, class Keys, class... Views, class Tag, class... Offsets>
Report run_on_views(const Exec& exec, const Keys& keys, const Payloads<Views...>& payloads, Tag tag,
                    const Options& options, const Offsets&... offsets) {
  const auto rows = std::apply(
      [](const Views&... views) { return std::array<AnyRows, sizeof...(Views)>{payload_rows<Exec>(views)...}; },
      payloads.views);
  return run<typename CarriedBy<Views...>::Type>(exec, key_array<Exec>(keys),
                                                 ascending_order<typename Keys::value_type>(), rows, tag, options,
                                                 offset_array<Exec>(offsets)...);
}

}  // namespace detail::sorting

/// Sorts a rank-1 View. The strategy is Auto, Radix, Partition, Bitonic, OddEven, KokkosSort or Racy.
template <class Exec, class Keys, detail::sorting::Strategy Tag = Auto>
Report sort(const Exec& exec, const Keys& keys, Tag strategy = {}, const Options& options = {}) {
  return detail::sorting::run_on_views(exec, keys, with(), strategy, options);
}

/// Sorts the keys, and moves row i of the payload along with keys(i).
template <class Exec, class Keys, detail::sorting::AnyView Payload, detail::sorting::Strategy Tag = Auto>
Report sort(const Exec& exec, const Keys& keys, const Payload& payload, Tag strategy = {},
            const Options& options = {}) {
  return detail::sorting::run_on_views(exec, keys, with(payload), strategy, options);
}

/// The same for any number of arrays: sort(exec, keys, tally::with(x, v, charge)).
template <class Exec, class Keys, class... Views, detail::sorting::Strategy Tag = Auto>
Report sort(const Exec& exec, const Keys& keys, const Payloads<Views...>& payloads, Tag strategy = {},
            const Options& options = {}) {
  return detail::sorting::run_on_views(exec, keys, payloads, strategy, options);
}

/// Sorts the keys from offsets(s) up to offsets(s + 1), for each s. Keys outside every segment stay where they
/// are. Offsets that descend or leave the keys throw std::invalid_argument before any key moves.
template <class Exec, class Offsets, class Keys, detail::sorting::Strategy Tag = Auto>
Report sort_segments(const Exec& exec, const Offsets& offsets, const Keys& keys, Tag strategy = {},
                     const Options& options = {}) {
  return detail::sorting::run_on_views(exec, keys, with(), strategy, options, offsets);
}

template <class Exec, class Offsets, class Keys, detail::sorting::AnyView Payload, detail::sorting::Strategy Tag = Auto>
Report sort_segments(const Exec& exec, const Offsets& offsets, const Keys& keys, const Payload& payload,
                     Tag strategy = {}, const Options& options = {}) {
  return detail::sorting::run_on_views(exec, keys, with(payload), strategy, options, offsets);
}

template <class Exec, class Offsets, class Keys, class... Views, detail::sorting::Strategy Tag = Auto>
Report sort_segments(const Exec& exec, const Offsets& offsets, const Keys& keys, const Payloads<Views...>& payloads,
                     Tag strategy = {}, const Options& options = {}) {
  return detail::sorting::run_on_views(exec, keys, payloads, strategy, options, offsets);
}

}  // namespace tally
