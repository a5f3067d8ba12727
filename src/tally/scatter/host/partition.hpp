// A host's `partition`, for an output far larger than the cache. It replaces a cache miss for each update by streaming
// passes: a multisplit (primitives/host/multisplit.hpp) groups the updates into buckets of neighbouring bins, and
// threads then take one bucket after another, whose bins stay in their own cache. Only one thread ever writes a bin.
// Updates that are grouped already are read where they lie. Extra memory: a bin and a term for each update.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <vector>

#include "tally/primitives/host/multisplit.hpp"
#include "tally/scatter/host/adder.hpp"
#include "tally/scatter/update.hpp"

namespace tally::detail {

template <class Index, class T>
class HostPartition {
 public:
  using Source = ArraySource<Index, T>;

  /// log2 of the bins in a bucket, where each takes this many bytes while it is summed.
  static int shift_for(Size bins, std::size_t bin_bytes, int threads) {
    constexpr Size bucket_bytes = 1 << 20;  // a large L2; with fewer buckets, the split gains more than the sums lose
    constexpr Size most_buckets = 2048;  // each is a stream of writes, with a line in the cache and a page in the TLB
    constexpr Size buckets_per_thread = 8;  // so that the threads end together
    constexpr Size least_bins = 16;         // a cache line
    const Size cached = std::min<Size>(bucket_bytes / bin_bytes, bins / buckets_per_thread / threads);
    return std::bit_width<std::uint64_t>(std::max({cached, least_bins, 2 * divide_up(bins, most_buckets) - 1})) - 1;
  }

  /// Counts the updates of each bucket.
  template <class Exec>
  [[gnu::noinline]] HostPartition(const Exec& exec, const Source& source, Size bins, int shift, int threads)
      : source_(source),
        digit_{bins, shift, static_cast<int>(divide_up(bins, Size{1} << shift))},
        threads_(threads),
        places_(Size{threads} * digits()) {
    std::atomic<bool> grouped = true;
    run_tasks("tally::scatter::partition::count", exec, threads, [&](int thread) {
      if (!count(share(source.size(), thread, threads), &places_[thread * digits()])) grouped = false;
    });
    grouped_ = grouped;
    counts_to_places(places_.data(), threads, digits());
    begins_.assign(places_.begin(), places_.begin() + digit_.buckets + 1);
  }

  [[nodiscard]] Size size(int bucket) const { return begins_[bucket + 1] - begins_[bucket]; }
  [[nodiscard]] Interval bins(int bucket) const {
    return {Size{bucket} << digit_.shift, std::min(Size{bucket + 1} << digit_.shift, digit_.bins)};
  }
  [[nodiscard]] Size in_range() const { return begins_.back(); }

  /// Whether the other threads would wait long for the one with the largest bucket.
  [[nodiscard]] bool is_unbalanced() const {
    constexpr Size most_load = 2;  // in fair shares
    for (int bucket = 0; bucket < digit_.buckets; ++bucket) {
      if (size(bucket) * threads_ > most_load * source_.size()) return true;
    }
    return false;
  }

  /// Groups the updates in `records`, and then calls body(thread, bucket) for each bucket.
  template <class Exec>
  [[gnu::noinline]] void for_buckets(const Exec& exec, Update<T>* records, Callback<void(int, int)> body) {
    records_ = records;
    if (!grouped_) run_tasks("tally::scatter::partition::split", exec, threads_, [&](int thread) { place(thread); });
    std::atomic<int> next = 0;
    run_tasks("tally::scatter::partition::combine", exec, threads_, [&](int thread) {
      for (int bucket = next++; bucket < digit_.buckets; bucket = next++) body(thread, bucket);
    });
  }

  /// Streams in the bucket's part of the output, if its updates will touch most of that.
  void prefetch(const Array<T>& out, int bucket) const {
    constexpr Size per_line = backend::cache_line_bytes / sizeof(T);
    const Interval own = bins(bucket);
    if (grouped_ || size(bucket) * per_line < own.size()) return;
    for (Size bin = own.begin; bin < own.end; bin += per_line) backend::prefetch(&out(bin));
  }

  /// For the body above: calls use(piece) until it has had all the bucket's updates.
  [[gnu::noinline]] void read(int bucket, Callback<void(const Source&)> use) const {
    const Interval own{begins_[bucket], begins_[bucket + 1]};
    if (grouped_) return use(source_.part(own));
    constexpr Size piece = 8 * host_block;  // stays in L1
    Index bins[piece];
    T terms[piece];
    for (Size first = own.begin; first < own.end; first += piece) {
      const Size count = std::min(piece, own.end - first);
      const Update<T>* const from = records_ + first;
      for (Size i = 0; i < count; ++i) bins[i] = from[i].bin, terms[i] = from[i].term();
      use({packed<const Index>(bins, count), packed<const T>(terms, count)});
    }
  }

 private:
  /// An index's bucket. One more takes those that are out of range.
  struct Digit {
    Size bins;
    int shift, buckets;
    Position operator()(Index bin) const {
      return static_cast<Bits<Index>>(bin) < static_cast<Bits<Index>>(bins) ? static_cast<Position>(bin) >> shift
                                                                            : buckets;
    }
  };

  Source source_;
  Digit digit_;
  int threads_;
  std::vector<Position> places_, begins_;
  bool grouped_;
  Update<T>* records_ = nullptr;

  /// With a cache line to spare, between one thread's counts and the next's.
  [[nodiscard]] Size digits() const { return digit_.buckets + 1 + 16; }

  /// Returns whether the buckets ascend, from the update before these on.
  bool count(Interval items, Position* counts) const {
    const Digit digit = digit_;
    const Array<const Index> indices = source_.indices;
    Position last = items.begin > 0 ? digit(indices(items.begin - 1)) : 0;
    bool ascend = true;
    for (Size first = items.begin; first < items.end; first += host_block) {
      const Size end = std::min(first + host_block, items.end);
      if (indices.row_stride == 1 && end - first == host_block && digit(indices(end - 1)) == last) {
        const auto [low, high] = block_extremes(&indices(first));
        if (digit(low) == last && digit(high) == last && last < Position(digit.buckets)) {
          counts[last] += host_block;
          continue;
        }
      }
      Position digits[host_block];
      with_stride(indices.row_stride, [&](auto stride) {
        for (Size i = first; i < end; ++i) digits[i - first] = digit(indices.data[i * stride]);
      });
      ascend = ascend && last <= digits[0] && std::is_sorted(digits, digits + (end - first));
      for (Size i = 0; i < end - first; ++i) ++counts[digits[i]];
      last = digits[end - first - 1];
    }
    return ascend;
  }

  [[gnu::noinline, gnu::flatten]] void place(int thread) {
    const auto place_from = [&, digit = digit_](auto index_stride, auto value_stride) {
      const Index* const bins = source_.indices.data;
      const T* const terms = source_.values.data;
      place_by_digit(
          records_, &places_[thread * digits()], share(source_.size(), thread, threads_),
          [=](Size i) { return digit(bins[i * index_stride]); },
          [=](Size i, Update<T>& record) {  // by its members, since a whole one would be pieced together in memory
            record.bin = static_cast<Position>(bins[i * index_stride]);
            record.set_term(terms[i * value_stride]);
          },
          [=](Size i) { backend::prefetch(bins + i * index_stride), backend::prefetch(terms + i * value_stride); });
    };
    constexpr std::integral_constant<Size, 1> one;
    source_.is_flat() ? place_from(one, one) : place_from(source_.indices.row_stride, source_.values.row_stride);
  }
};

/// Takes as many updates at a time as the memory allows. Returns false, with nothing done, if that is under `least`.
template <class Exec, class Index, ReductionOp Op, class T>
[[gnu::noinline]] bool partition_on_host(Context<Exec> context, const ArraySource<Index, T>& source,
                                         const PlainTarget<Op, T>& target, Size least) {
  const Size most = std::min<Size>(context.available() / sizeof(Update<T>), most_partitioned);
  if (most < least) return false;
  const Size batch = divide_up(source.size(), divide_up(source.size(), most)), bins = target.out.rows;
  auto* const records = context.template take<Update<T>>(batch);
  const int threads = threads_for(context.exec, batch);
  if (context.measuring()) return true;
  source.for_batches(batch, [&](const ArraySource<Index, T>& part) {
    HostPartition partition(context.exec, part, bins, HostPartition<Index, T>::shift_for(bins, sizeof(T), threads),
                            threads);
    partition.for_buckets(context.exec, records, [&](int, int bucket) {
      partition.prefetch(target.out, bucket);
      HostAdder adder(target);
      partition.read(bucket, [&](const ArraySource<Index, T>& piece) { adder.add(piece, {0, piece.size()}); });
      adder.finish();
    });
    if (partition.in_range() == source.size()) context.report->known_in_range = source.size();
  });
  return true;
}

}  // namespace tally::detail
