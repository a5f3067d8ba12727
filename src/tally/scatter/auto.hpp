// auto: chooses among the tuned paths, within the memory cap.
//
// On a GPU that is `cached`, whose teams each sample their own share of the indices, so the host need not
// wait. On a host, a sample of the indices and the size of the output decide between `private_bins` and
// `owner`. A functor may be called twice for an item.
#pragma once

#include "tally/scatter/atomic.hpp"
#include "tally/scatter/cached.hpp"
#include "tally/scatter/owner.hpp"
#include "tally/scatter/private_bins.hpp"

namespace tally::detail {

/// Returns the name of the strategy that ran.
template <class Exec, class Source, class Target>
[[gnu::noinline]] std::string_view scatter_best(const Context<Exec>& context, const Source& source,
                                                const Target& target) {
  if constexpr (!on_host<Exec>) {
    constexpr Size few = 4096;  // even in one bin, their atomics take no longer than setting up a cache
    if (is_array_source<Source> && source.size() * target.out.columns <= few) {
      scatter_atomically(context, source, target);
      return Atomic::name;
    }
    scatter_cached(context, source, target);
    return Cached::name;
  } else {
    int threads = threads_for(context.exec, source.size());
    const Size updates = source.size() * target.out.columns;
    const auto copies_fit = [&] { return private_bins_bytes(target, threads) <= context.available(); };

    if constexpr (is_array_source<Source>) {
      // Clearing and merging a word of a copy costs about a quarter of what posting an update does. Copies
      // beyond this size together fall out of the last-level cache that one output would stay in. A bin's
      // components share each miss, but are posted one by one.
      const std::size_t shared_cache_bytes = std::size_t{4 << 20} * std::max(threads, 8) * target.out.columns;
      const std::size_t bytes = target.out.size() * sizeof(typename Target::Word);
      const bool small = bytes <= private_cache_bytes;
      const bool copies_pay =
          target.span() * threads <= (small ? 4 : 1) * updates && bytes * threads <= shared_cache_bytes;
      // Beside cheap copies `owner` can save little, and it loses where ascending indices straddle its borders.
      const bool copies_are_cheap = small || target.span() * threads * 16 <= updates;
      if (threads > 1 && !(copies_are_cheap && copies_pay && copies_fit()) &&
          owner_bytes(source, threads) <= context.available()) {
        const Sample sample = take_sample(source, target, threads);
        const bool one_owner_would_wait = sample.hottest_share * threads > 2;
        if (!copies_fit() || !((copies_pay && !sample.ascending) || one_owner_would_wait)) {
          scatter_by_owner(context, source, target, sample, threads);
          return Owner::name;
        }
      }
    }
    // Fewer threads, down to one that needs no copy, where the copies would not fit or would dwarf the work.
    constexpr Size words_per_update = 32;
    while (threads > 1 && (!copies_fit() || target.span() * (threads - 1) > words_per_update * updates)) --threads;
    scatter_privately(context, source, target, threads);
    return PrivateBins::name;
  }
}

template <class Op, class Exec, class Source, class T>
void run_scatter(Auto, Context<Exec> context, const Source& source, Array<T> out) {
  context.report->strategy = scatter_best(context, source, PlainTarget<Op, T>{out});
}

}  // namespace tally::detail
