// Combines the results of MPI ranks, for the calls that take Options::ranks.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/core/copy.hpp"
#include "tally/core/fill.hpp"
#include "tally/core/ranks.hpp"
#include "tally/primitives/key_order.hpp"

namespace tally::detail {

/// MPI's own minimum and maximum have no rule for NaN and -0, so those travel as integer keys in the values' order.
template <ReductionOp Op, class T>
void merge_host(const Ranks& ranks, T* data, Size count) {
  using enum Ranks::Merge;
  if constexpr (is_product<Op>) {
    fail<Unsupported>("tally: a product is taken on one rank only");
  } else if constexpr (rounds<Op, T>) {
    ranks.merge(data, count, sizeof(T) == 4 ? sum_f32 : sum_f64);
  } else if constexpr (is_sum<Op>) {
    ranks.merge(data, count, sizeof(T) == 4 ? sum_32 : sum_64);
  } else {
    constexpr auto order = KeyOrder<Bits<T>>::template of<T>();
    constexpr Bits<T> sign = KeyOrder<Bits<T>>::sign;  // MPI compares signed integers
    // A minimum is the maximum of the negated values. NaNs have the largest keys either way.
    constexpr Bits<T> negate = std::is_same_v<Op, Max> ? 0 : std::is_floating_point_v<T> ? sign : ~Bits<T>{0};
    for (Size i = 0; i < count; ++i) data[i] = from_bits<T>(order.encode(to_bits(data[i]) ^ negate) ^ sign);
    ranks.merge(data, count, sizeof(T) == 4 ? max_32 : max_64);
    for (Size i = 0; i < count; ++i) {
      const T value = from_bits<T>(order.decode(to_bits(data[i]) ^ sign) ^ negate);
      data[i] = Op::combine(value, value);  // gives a NaN the canonical bits
    }
  }
}

/// Combines the instance's memory over the ranks, if there are any. It goes through the host in pieces, so
/// MPI need not know of GPUs, and its buffers stay small.
template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] void merge_ranks(const Context<Exec>& context, T* data, Size count) {
  if (!context.ranks || context.measuring()) return;
  constexpr Size piece = (1 << 20) / sizeof(T);  // hides a collective's latency, and stays in cache
  context.exec.fence("tally::ranks");
  std::vector<T> staged(on_host<Exec> ? 0 : std::min(count, piece));
  for (Size first = 0; first < count; first += piece) {
    const Size size = std::min(piece, count - first);
    if constexpr (on_host<Exec>) {
      merge_host<Op>(*context.ranks, data + first, size);
    } else {
      copy_to_host(context.exec, staged.data(), data + first, size);
      merge_host<Op>(*context.ranks, staged.data(), size);
      copy_to_device(context.exec, data + first, staged.data(), size);
    }
  }
}

/// Whether a strategy merges the ranks' sums itself, before it rounds.
template <class Strategy, ReductionOp Op, class T>
inline constexpr bool sums_exactly = std::is_same_v<Strategy, Exact> && rounds<Op, T>;

template <class Exec, class T>
using AddTo = std::type_identity_t<Callback<void(const Context<Exec>&, const Array<T>&)>>;

/// Calls add(context, target), which combines this rank's `items` into the target, so that `out` takes
/// every rank's. An exact sum is called even without items.
template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] void add_over_ranks(Context<Exec> context, bool exact, Size items, Array<T> out, AddTo<Exec, T> add) {
  const bool staged = context.ranks && !exact;
  if (out.size() == 0) return;
  Array<T> target = out;
  together(staged ? context.ranks : nullptr, out, [&] {
    if (staged) {
      target = packed(context.template take<T>(out.size()), out.rows, out.columns);
      if (!context.measuring()) {
        fill("tally::ranks::clear", context.exec, target.data, target.size(), Op::template identity<T>());
      }
    }
    if (items > 0 || exact) add(context, target);
  });
  if (!staged || context.measuring()) return;
  merge_ranks<Op>(context, target.data, target.size());
  deliver_all<Op>("tally::ranks::deliver", context.exec, out, target.data);
}

}  // namespace tally::detail
