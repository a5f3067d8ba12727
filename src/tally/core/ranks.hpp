// A call that several ranks make together. Nothing here needs MPI; tally/mpi.hpp supplies it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <limits>
#include <vector>

#include "tally/core/copy.hpp"
#include "tally/core/fill.hpp"

namespace tally {

class Ranks {
 public:
  /// Integer sums wrap, and a maximum is of signed integers.
  enum class Merge { sum_f32, sum_f64, sum_32, sum_64, max_32, max_64 };

  virtual ~Ranks() = default;
  /// Combines host memory element by element over the ranks. Every rank ends with the same bits.
  virtual void merge(void* data, std::int64_t count, Merge how) const = 0;
};

namespace detail {

/// Runs a step that involves no other rank. If it throws on any rank it throws on all, so that none is
/// left waiting in the next merge.
[[gnu::noinline]] inline void together(const Ranks* ranks, Size outputs, Callback<void()> step) {
  if (!ranks) return step();
  enum Outcome : Size { done, unsupported, failed };
  std::exception_ptr error;
  Size largest[] = {done, outputs, -outputs};
  try {
    step();
  } catch (const Unsupported&) {
    error = std::current_exception();
    largest[0] = unsupported;
  } catch (...) {
    error = std::current_exception();
    largest[0] = failed;
  }
  const Size mine = largest[0];
  ranks->merge(largest, std::size(largest), Ranks::Merge::max_64);
  if (error && mine == largest[0]) std::rethrow_exception(error);
  if (largest[0] == unsupported) fail<Unsupported>("the strategy cannot run on another rank");
  if (largest[0] == failed) fail<FailedElsewhere>("tally: the call failed on another rank");
  if (largest[1] != -largest[2])
    fail("tally: the ranks' outputs have from ", -largest[2], " to ", largest[1], " elements");
}

/// Turns values into signed integers whose maximum is the values' Min or Max, and back again.
template <class Op, class T>
void toggle_keys(T* data, Size count, bool to_keys) {
  using Key = std::make_signed_t<Bits<T>>;
  constexpr Key largest = std::numeric_limits<Key>::max(), flip = std::is_same_v<Op, Min> ? ~Key{0} : 0;
  const auto order = [](Key bits) { return std::is_floating_point_v<T> && bits < 0 ? bits ^ largest : bits; };
  for (Size i = 0; i < count; ++i) {
    const auto bits = static_cast<Key>(to_bits(data[i]));
    const Key key = !to_keys ? order(bits ^ flip) : Kokkos::isnan(data[i]) ? largest : order(bits) ^ flip;
    data[i] = from_bits<T>(static_cast<Bits<T>>(key));
    if (!to_keys) update<Op>(data[i], data[i]);  // gives a NaN the canonical bits
  }
}

template <class Op, class T>
void merge_host(const Ranks& ranks, T* data, Size count) {
  using enum Ranks::Merge;
  if constexpr (rounds<Op, T>) {
    ranks.merge(data, count, sizeof(T) == 4 ? sum_f32 : sum_f64);
  } else if constexpr (is_sum<Op>) {
    ranks.merge(data, count, sizeof(T) == 4 ? sum_32 : sum_64);
  } else {
    toggle_keys<Op>(data, count, true);
    ranks.merge(data, count, sizeof(T) == 4 ? max_32 : max_64);
    toggle_keys<Op>(data, count, false);
  }
}

/// Combines the instance's memory over the ranks, if there are any. It goes through the host in pieces, so
/// MPI need not know of GPUs, and its buffers stay small.
template <class Op, class Exec, class T>
[[gnu::noinline]] void merge_ranks(const Context<Exec>& context, T* data, Size count) {
  if (!context.ranks) return;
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
template <class Strategy, class Op, class T>
inline constexpr bool sums_exactly = std::is_same_v<Strategy, Exact> && rounds<Op, T>;

template <class Exec, class T>
using AddTo = std::type_identity_t<Callback<void(const Context<Exec>&, const Array<T>&)>>;

/// Calls add(context, target), which combines this rank's `items` into the target, so that `out` takes
/// every rank's. An exact sum is called even without items.
template <class Op, class Exec, class T>
[[gnu::noinline]] void add_over_ranks(Context<Exec> context, bool exact, Size items, Array<T> out, AddTo<Exec, T> add) {
  const bool staged = context.ranks && !exact;
  if (out.size() == 0) return;
  Array<T> target = out;
  together(staged ? context.ranks : nullptr, out.size(), [&] {
    if (staged) {
      target = packed(context.template take<T>(out.size()), out.rows, out.columns);
      fill("tally::ranks::clear", context.exec, target.data, target.size(), Op::template identity<T>());
    }
    if (items > 0 || exact) add(context, target);
  });
  if (!staged) return;
  merge_ranks<Op>(context, target.data, target.size());
  deliver_all<Op>("tally::ranks::deliver", context.exec, out, target.data);
}

}  // namespace detail
}  // namespace tally
