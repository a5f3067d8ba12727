// owner: owner-computes on a host. Each thread owns a range of the bins, with splitters from a sample so that the
// ranges get equal work. In rounds, a thread adds those blocks of its share of the updates that lie wholly in its own
// range, and partitions the others into a mailbox for each owner. After a barrier, each owner drains its mailboxes.
// Only a bin's owner ever writes it. It wins when the output is too large to copy, or the indices ascend. Extra memory:
// mailboxes of about 128 Ki indices and values for each thread, at any number of components. Arrays only.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "tally/scatter/host/adder.hpp"
#include "tally/scatter/host/sample.hpp"

namespace tally {

struct Owner {
  static constexpr std::string_view name = "owner";
};

namespace detail {

/// Which thread owns a row. Ranges end on multiples of a power of two, so that a small table answers.
class Ownership {
 public:
  [[gnu::noinline]] Ownership(Size rows, const BinSample& sample, int threads) {
    constexpr int table_bits = 12, min_shift = 4;  // the table stays in L1; a range is whole cache lines
    shift_ = std::max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows))) - table_bits, min_shift);
    owners_.resize((rows >> shift_) + 1);
    for (int thread = 1; thread < threads; ++thread) {
      const Size first = sample.rows.empty() ? share(rows, thread, threads).begin : sample.quantile(thread, threads);
      std::fill(owners_.begin() + (first >> shift_), owners_.end(), static_cast<std::uint16_t>(thread));
    }
  }

  [[nodiscard]] auto lookup() const {
    return [owners = owners_.data(), shift = shift_](Size row) -> int { return owners[row >> shift]; };
  }

 private:
  int shift_;
  std::vector<std::uint16_t> owners_;
};

/// A mailbox holds at least this many batches, since a round ends when one more might overflow it.
inline constexpr Size mailbox_batches = 4;

/// Updates in one mailbox. Each thread has one for every owner, and together they about fill its L2.
inline Size mailbox_capacity(int threads, int components) {
  constexpr Size values_per_thread = Size{1} << 17;
  constexpr Size stagger = 16;  // keeps the mailboxes off the same cache sets
  const Size values = std::max<Size>(values_per_thread / threads, mailbox_batches * host_block) + stagger;
  return std::max(values / components, mailbox_batches);
}

template <class Index, class T>
std::size_t owner_bytes(const ArraySource<Index, T>& source, int threads) {
  const Size slots = Size{threads} * threads * mailbox_capacity(threads, source.values.columns);
  return Arena::bytes_for<Index>(slots) + Arena::bytes_for<T>(slots * source.values.columns);
}

/// add(thread, source, items) has a thread add some updates whose bins it owns.
template <class Index, class T>
using AddOwned = std::type_identity_t<Callback<void(int, const ArraySource<Index, T>&, Interval)>>;

template <class Index, class T, UpdateTarget Target>
class alignas(128) OwnerThread {
 public:
  OwnerThread(const ArraySource<Index, T>& source, const Target& target, const Ownership& ownership, int me,
              int threads, Index* bins, T* values, AddOwned<Index, T> add)
      : source_(source),
        target_(target),
        ownership_(ownership),
        me_(me),
        capacity_(mailbox_capacity(threads, source.values.columns)),
        batch_(std::min<Size>(host_block, capacity_ / mailbox_batches)),
        todo_(share(source.size(), me, threads, host_block)),
        bins_(bins + me * threads * capacity_),
        values_(values + me * threads * capacity_ * source.values.columns),
        ends_(threads + padding),
        threads_(threads),
        add_(add) {}

  [[nodiscard]] bool done() const { return todo_.size() == 0; }

  /// Continues through its share until a mailbox may overflow or the round is over.
  void post() {
    constexpr Size max_round = Size{1} << 17;  // bounds how long the others wait at the barrier
    const Size end = std::min(todo_.end, todo_.begin + max_round);
    for (int owner = 0; owner < threads_; ++owner) ends_[owner] = owner * capacity_;
    Size begin = todo_.begin;
    while (begin < end && has_room()) {
      Interval block{begin, std::min(end, begin + host_block)};
      if (is_mine(block)) {
        add_(me_, source_, block);
      } else {
        block.end = std::min(end, begin + batch_);
        post(block);
      }
      begin = block.end;
    }
    todo_.begin = begin;
  }

  void collect_from(const OwnerThread& sender) {
    const Size first = me_ * capacity_, count = sender.ends_[me_] - first;
    const int columns = source_.values.columns;
    add_(me_,
         ArraySource<Index, T>{packed<const Index>(sender.bins_ + first, count),
                               packed<const T>(sender.values_ + first * columns, count, columns)},
         {0, count});
  }

  [[nodiscard]] bool dropped() const { return dropped_; }

 private:
  static constexpr int padding = 16;  // keeps each thread's counters on cache lines of their own

  ArraySource<Index, T> source_;
  Target target_;
  const Ownership& ownership_;
  int me_;
  Size capacity_;
  Size batch_;  // updates posted between two checks for room
  Interval todo_;
  Index* bins_;
  T* values_;
  std::vector<Size> ends_;  // of what each owner's mailbox holds, counted from bins_
  int threads_;
  bool dropped_ = false;  // only post() meets bins that are out of range
  AddOwned<Index, T> add_;

  [[nodiscard]] bool has_room() const {
    Size fullest = 0;
    for (int owner = 0; owner < threads_; ++owner) fullest = std::max(fullest, ends_[owner] - owner * capacity_);
    return fullest + batch_ <= capacity_;
  }

  [[nodiscard]] bool is_mine(Interval block) const {
    const auto mine = [&](Index bin) {
      const Size row = target_.row(static_cast<Size>(bin));
      return target_.out.has_row(row) && ownership_.lookup()(row) == me_;
    };
    const Index* bins = &source_.indices(block.begin);
    if (source_.indices.row_stride != 1 || block.size() < host_block || !mine(bins[0])) return false;
    const auto [low, high] = block_extremes(bins);
    return mine(low) && mine(high);
  }

  void post(Interval block) {
    const auto owner_of = ownership_.lookup();
    const Target target = target_;
    const ArraySource<Index, T> source = source_;
    Size* __restrict ends = ends_.data();
    Index* __restrict bins = bins_;
    T* __restrict values = values_;
    const auto post_each = [&](const auto& bin_of, const auto& copy_values) {
      Size places[host_block];  // all taken before any store, for the reason given at place_by_digit
      for (Size i = block.begin; i < block.end; ++i) {
        const Size row = target.row(static_cast<Size>(bin_of(i)));
        places[i - block.begin] = target.out.has_row(row) ? ends[owner_of(row)]++ : -1;
      }
      for (Size i = block.begin; i < block.end; ++i) {
        const Size place = places[i - block.begin];
        if (place < 0) [[unlikely]] {
          dropped_ = true;
          continue;
        }
        bins[place] = bin_of(i);
        copy_values(i, place);
      }
    };
    if (source.is_flat()) {
      constexpr int per_line = 64 / std::max(sizeof(Index), sizeof(T));
      for (Size i = block.end; i < std::min(block.end + host_block, source.size()); i += per_line) {
        backend::prefetch(source.indices.data + i);
        backend::prefetch(source.values.data + i);
      }
      post_each([&](Size i) { return source.indices.data[i]; },
                [&](Size i, Size place) { values[place] = source.values.data[i]; });
    } else {
      post_each(source.indices, [&, columns = source.values.columns](Size i, Size place) {
        for (int c = 0; c < columns; ++c) values[place * columns + c] = source.values(i, c);
      });
    }
  }
};

/// Takes each update to its owner. Each thread ends with finish(thread).
template <class Exec, class Index, class T, UpdateTarget Target>
[[gnu::noinline]] void route_to_owners(Context<Exec> context, const ArraySource<Index, T>& source, const Target& target,
                                       const BinSample& sample, int threads, AddOwned<Index, T> add,
                                       Callback<void(int)> finish) {
  const Size slots = Size{threads} * threads * mailbox_capacity(threads, source.values.columns);
  Index* bins = context.template take<Index>(slots);
  T* values = context.template take<T>(slots * source.values.columns);
  if (context.measuring()) return;
  const Ownership ownership(target.out.rows, sample, threads);
  std::vector<OwnerThread<Index, T, Target>> all;
  all.reserve(threads);
  for (int me = 0; me < threads; ++me) all.emplace_back(source, target, ownership, me, threads, bins, values, add);

  for (bool last = false; !last;) {
    run_tasks("tally::scatter::owner::post", context.exec, threads, [&](int me) { all[me].post(); });
    last = std::all_of(all.begin(), all.end(), [](const auto& thread) { return thread.done(); });
    run_tasks("tally::scatter::owner::collect", context.exec, threads, [&](int me) {
      for (int i = 0; i < threads; ++i) all[me].collect_from(all[(me + i) % threads]);
      if (last) finish(me);
    });
  }
  if (!Target::splits && std::none_of(all.begin(), all.end(), [](const auto& thread) { return thread.dropped(); })) {
    context.report->known_in_range = source.size();
  }
}

template <UpdateTarget Target>
struct alignas(128) OwnersAdder : HostAdder<Target> {
  using HostAdder<Target>::HostAdder;
};

template <class Exec, class Index, class T, UpdateTarget Target>
[[gnu::noinline]] void scatter_by_owner(const Context<Exec>& context, const ArraySource<Index, T>& source,
                                        const Target& target, const BinSample& sample, int threads) {
  std::vector<OwnersAdder<Target>> adders(threads, OwnersAdder<Target>(target));
  route_to_owners(
      context, source, only_rows(target), sample, threads,
      [&](int thread, const ArraySource<Index, T>& owned, Interval items) { adders[thread].add(owned, items); },
      [&](int thread) { adders[thread].finish(); });
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Owner, Context<Exec> context, const Source& source, Array<T> out) {
  static_assert(is_array_source<Source>, "tally: Owner takes an index array and a value array, not a functor");
  require_host(context);
  if constexpr (on_host<Exec>) {
    const PlainTarget<Op, T> target{out};
    const int threads = threads_for(context.exec, source.size());
    scatter_by_owner(context, source, target, context.measuring() ? BinSample{} : sample_bins(source, target, threads),
                     threads);
  }
}

}  // namespace detail
}  // namespace tally
