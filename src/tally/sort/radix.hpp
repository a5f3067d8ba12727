// The stable, out-of-place sort, which looks only at the key bits in use. It finds the keys' order, and reorder.hpp
// then moves the payload. A GPU sorts a whole array by Onesweep (gpu/onesweep.hpp), which carries a payload of one word
// itself. A host counts the keys where they lie close together (host/counting.hpp), and else sorts their prefixes
// (host/prefix.hpp). Segments go to packed.hpp.
//
// Wins: on a GPU wherever there is room; it never waits for the host, except for segments. It alone is stable with a
// payload, and takes 16-bit keys.
// Extra memory: about a second copy; docs/sort.md has the table.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "tally/sort/gpu/onesweep.hpp"
#include "tally/sort/host/counting.hpp"
#include "tally/sort/host/prefix.hpp"
#include "tally/sort/packed.hpp"
#include "tally/sort/reorder.hpp"

namespace tally {

struct Radix {
  static constexpr std::string_view name = "radix";
};

namespace detail {
namespace sorting {

/// A Place must hold any position, and Onesweep's status words a little more.
inline constexpr Size most_ordered_keys = TileStatus::most_keys;

template <class Exec>
void require_places(const Context<Exec>& context, Size keys) {
  if (keys <= most_ordered_keys) return;
  fail<Unsupported>(context.report->strategy, " finds the order of at most ", most_ordered_keys, " keys; these are ",
                    keys);
}

/// Finds the stable order of the keys: order[i] is the position of the key that belongs in place i.
template <class Exec, class Key>
class StableOrder {
  using Sweep = Onesweep<Exec, Item<Key, Place>>;

 public:
  StableOrder(const Context<Exec>& context, const BareKeys<Key>& keys) : context_(context), keys_(keys) {
    require_places(context, keys.size);
  }

  [[nodiscard]] Size bytes() const {
    if constexpr (on_host<Exec>) {
      const HostCounting<Exec, Key> counting(context_.exec, keys_);
      return counting.takes_all() ? counting.bytes() : std::max(counting.bytes(), words().bytes(1));
    } else {
      return Arena::bytes_for<Key>(keys_.size) + Sweep(context_, keys_.size).bytes();
    }
  }
  [[nodiscard]] Size bytes(const Ranges& segments) const { return words().bytes(PackedWords<Key>::digits, segments); }

  /// On a host `order` may be null.
  [[gnu::noinline]] void run(Place* order, bool sort_keys, Arena arena) const {
    if constexpr (on_host<Exec>) {
      const HostCounting<Exec, Key> counting(context_.exec, keys_);
      const CodeBounds bounds = counting.find_bounds();
      if (counting.takes(bounds)) return counting.run(bounds, order, sort_keys, arena);
      HostPrefixSort<Exec, Key>(context_, keys_, bounds).run(order, sort_keys, arena);
    } else {
      auto* const copy = arena.take<Alias<Key>>(keys_.size);
      auto* const source = keys_.contiguous() ? keys_.keys : copy;
      const Strip strided{reinterpret_cast<std::byte*>(keys_.keys), keys_.key_stride * Size{sizeof(Key)}, sizeof(Key)};
      const Strip dense{reinterpret_cast<std::byte*>(copy), sizeof(Key), sizeof(Key)};
      if (source == copy) copy_rows(context_.exec, keys_.size, dense, strided);
      Sweep(context_, keys_.size)
          .sort({copy, reinterpret_cast<Alias<Place>*>(order), keys_.size, 1, 1, keys_.order},
                {source, sort_keys ? source : nullptr, true}, arena);
      if (source == copy && sort_keys) copy_rows(context_.exec, keys_.size, strided, dense);
    }
  }
  void run(Place* order, bool sort_keys, Arena arena, const Ranges& segments) const {
    order_segments(context_, keys_, segments, order, sort_keys, arena);
  }

 private:
  [[nodiscard]] WordSorter<Exec> words() const { return {context_, keys_.size}; }

  Context<Exec> context_;
  BareKeys<Key> keys_;
};

/// Sorts the keys stably, and moves the rows of any arrays with them. `segments` is one Ranges, or nothing.
template <class Exec, class Key, class... Segments>
[[gnu::noinline]] void sort_by_order(Context<Exec> context, const BareKeys<Key>& keys,
                                     std::span<const AnyRows> payloads, const Segments&... segments) {
  Place* const order = on_host<Exec> && payloads.empty() ? nullptr : context.template take<Place>(keys.size);
  const StableOrder<Exec, Key> finder(context, keys);
  const Reorder reorder(payloads, keys.size);
  const Size moving = std::clamp(allowance(context), reorder.least_bytes(), reorder.ample_bytes());
  const Arena arena = context.take_arena(std::max(finder.bytes(segments...), moving));
  if (context.measuring()) return;
  finder.run(order, true, arena, segments...);
  reorder.run(context.exec, order, arena);
}

/// Whether Onesweep can sort these as they lie.
template <class I>
bool can_sweep(const Records<I>& records) {
  return records.contiguous() && records.size <= most_ordered_keys;
}

template <class Exec, class I>
void sweep(Context<Exec> context, const Records<I>& records) {
  const Onesweep<Exec, I> sorter(context, records.size);
  const Arena arena = context.take_arena(sorter.bytes());
  if (!context.measuring()) sorter.sort(records, {records.keys, records.keys, false}, arena);
}

}  // namespace sorting

/// `segments` is one sorting::Ranges, or nothing.
template <class Exec, class I, class... Segments>
void run_sort(Radix, const Context<Exec>& context, const sorting::Records<I>& records, const Segments&... segments) {
  using namespace sorting;
  if constexpr (!on_host<Exec> && sizeof...(segments) == 0) {
    if (can_sweep(records)) return sweep(context, records);
  }
  const AnyRows payload{records.payload, sizeof(typename I::Payload), records.size, records.payload_stride};
  sort_by_order(context, records.bare(), {&payload, I::has_payload ? 1U : 0U}, segments...);
}

}  // namespace detail
}  // namespace tally
