// private_bins: privatization on a host. Each thread adds a contiguous share of the updates into its own copy of the
// bins (adder.hpp), and the threads then merge the copies, each a range of the bins. The first thread uses the output
// itself. No two threads ever write one word. It wins when there are many more updates than bins. Extra memory: one
// copy for each further thread. A functor is called twice for a sample of the items and once for the rest.
#pragma once

#include <atomic>

#include "tally/scatter/host/adder.hpp"

namespace tally {

struct PrivateBins {
  static constexpr std::string_view name = "private_bins";
};

namespace detail {

/// The words from one copy to the next. The gap prevents false sharing.
template <UpdateTarget Target>
Size private_copy_stride(const Target& target) {
  constexpr Size gap = 256 / sizeof(typename Target::Word);
  return round_up(target.span(), gap) + gap;
}

template <UpdateTarget Target>
std::size_t private_bins_bytes(const Target& target, int threads) {
  return (threads - 1) * private_copy_stride(target) * sizeof(typename Target::Word);
}

/// add(adder, thread) adds that thread's share of the updates.
template <class Exec, UpdateTarget Target>
[[gnu::noinline]] void add_to_copies(Context<Exec> context, const Target& target, int threads,
                                     std::type_identity_t<Callback<void(HostAdder<Target>&, int)>> add) {
  using Op = typename Target::Op;
  using Word = typename Target::Word;
  const Size stride = private_copy_stride(target), span = target.span();
  Word* copies = context.template take<Word>((threads - 1) * stride);
  if (context.measuring()) return;

  run_tasks("tally::scatter::private_bins::add", context.exec, threads, [&](int thread) {
    Target mine = target;
    if (thread > 0) {
      mine.out.data = copies + thread * stride - span;
      std::fill_n(mine.out.data, span, Op::template identity<Word>());
    }
    HostAdder<Target> adder(mine);
    add(adder, thread);
    adder.finish();
  });
  if (threads == 1) return;

  const int mergers = threads_for(context.exec, span * threads);
  run_tasks("tally::scatter::private_bins::merge", context.exec, mergers, [&](int merger) {
    const Interval words = share(span, merger, mergers, 64);
    const bool has_gaps = target.out.span() != target.out.size();
    Word* out = target.out.data;
    for (int thread = 1; thread < threads; ++thread) {
      const Word* copy = copies + thread * stride - span;
      if (is_sum<Op> && !has_gaps) {
        for (Size i = words.begin; i < words.end; ++i) update<Op>(out[i], copy[i]);
      } else {
        for (Size i = words.begin; i < words.end; ++i) deliver<Op>(out[i], copy[i]);
      }
    }
  });
}

template <class Exec, UpdateSource Source, UpdateTarget Target>
void scatter_privately(const Context<Exec>& context, const Source& source, const Target& target, int threads) {
  std::atomic<bool> dropped = false;
  add_to_copies(context, target, threads, [&](HostAdder<Target>& adder, int thread) {
    adder.add(source, share(source.size(), thread, threads, host_block));
    if (adder.dropped()) dropped = true;
  });
  if (is_array_source<Source> && !Target::splits && !context.measuring() && !dropped) {
    context.report->known_in_range = source.size();
  }
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(PrivateBins, Context<Exec> context, const Source& source, Array<T> out) {
  require_host(context);
  if constexpr (on_host<Exec>) {
    scatter_privately(context, source, PlainTarget<Op, T>{out}, threads_for(context.exec, source.size()));
  }
}

}  // namespace detail
}  // namespace tally
