// One round of the sample sort on a host, after IPS4o: sample, classify into blocks, route, permute and clean up.
// Unlike IPS4o, it works out every block's target beforehand, so that threads share no counter.
#pragma once

#include <algorithm>

#include "tally/core/host.hpp"
#include "tally/sort/blocks/classify.hpp"
#include "tally/sort/blocks/cleanup.hpp"
#include "tally/sort/blocks/permute.hpp"
#include "tally/sort/blocks/route.hpp"
#include "tally/sort/partition/sample.hpp"

namespace tally::detail::sorting {

template <class Exec, class I>
class BlockPartitioner {
 public:
  using Geometry = BlockGeometry;

  BlockPartitioner(const Context<Exec>& context, const Records<I>& records)
      : context_(context), records_(records), threads_(context.exec.concurrency()) {}

  [[nodiscard]] int most_bucket_bits() const { return SplitterIndex<typename I::Key>::most_bucket_bits; }

  /// The least that partitions a range of this many keys.
  [[nodiscard]] Geometry smallest(Size keys) const { return {fewest_bucket_bits, block_bits, 1, 1, slots_in(keys)}; }

  [[nodiscard]] Size bytes(const Geometry& geometry) const {
    Arena arena;
    const BlockBatch<I> batch(geometry, records_, arena);
    return arena.used;
  }

  /// The memory, on top of the smallest geometry's, beyond which this many keys get no faster.
  [[nodiscard]] Size ample_bytes(Size keys) const {
    constexpr Size many_tasks = Size{128} << 20;  // a batch of this much metadata fills any machine
    const Size buffers = Size{threads_} * I::bytes << (most_bucket_bits() + block_bits), data = keys * I::bytes;
    // The targets take under 1/32 of the data, and a batch of short tasks takes a few times one task's buffers.
    return std::min(data / 32, many_tasks) + std::min(4 * buffers, data);
  }

  /// The next batch: the first of the ranges, which is the longest, and each further one i for which joins(i), while
  /// fits(geometry).
  template <class Joins, class Fits>
  [[nodiscard]] Geometry plan(const Interval* ranges, int bucket_bits, const Joins& joins, const Fits& fits) const {
    Geometry geometry{bucket_bits, block_bits, 1, 1, slots_in(ranges[0].size())};
    // Where room is short, give up threads until a third are left, then buckets, then the other threads.
    const int threads = geometry.threads = threads_for(geometry);
    while (!fits(geometry)) {
      if (3 * geometry.threads <= threads + 2 && geometry.bucket_bits > fewest_bucket_bits) {
        --geometry.bucket_bits;
        geometry.threads = threads;
      } else {
        geometry.threads -= static_cast<int>(divide_up(geometry.threads, 16));
      }
    }
    for (Geometry more = geometry; joins(more.tasks); geometry = more) {
      more.slots += slots_in(ranges[more.tasks++].size());
      more.threads = threads_for(more);
      if (!fits(more)) break;
    }
    return geometry;
  }

  /// Leaves the buckets that still need sorting in `buckets`.
  void partition(const Geometry& geometry, const Interval* ranges, Interval* buckets, Arena arena) const {
    const BlockBatch<I> batch(geometry, records_, arena);
    const Exec& exec = context_.exec;
    const auto in_shares = [&](const char* label, Size count, Callback<void(Interval)> body) {
      const int parts = static_cast<int>(std::min<Size>(count, threads_));
      run_tasks(label, exec, parts, [&](int part) { body(share(count, part, parts)); });
    };
    const auto for_each = [&](const char* label, Size count, Callback<void(Size)> body) {
      in_shares(label, count, [&](Interval mine) {
        for (Size i = mine.begin; i < mine.end; ++i) body(i);
      });
    };
    const auto for_stripes = [&](const char* label, Callback<void(const Stripe&)> body) {
      run_tasks(label, exec, batch.threads, [&](int thread) { batch.for_stripes(thread, body); });
    };

    exec.fence("tally::sort::partition");
    batch.task[0].first_part = 0;
    for (int t = 0; t < batch.tasks; ++t) {
      batch.task[t].keys = ranges[t];
      batch.task[t + 1].first_part = batch.task[t].first_part + slots_in(ranges[t].size());
    }
    sample(context_, records_.bare(), batch.task, batch.tasks, batch.bucket_bits, batch.splitters, ranges[0].size());
    for_stripes("tally::sort::partition::classify", [&](const Stripe& stripe) { classify_stripe(batch, stripe); });
    for_each("tally::sort::partition::scan", batch.tasks,
             [&](Size t) { scan_buckets(batch, static_cast<int>(t), batch.splitters.all_equal, buckets); });
    for_stripes("tally::sort::partition::route", [&](const Stripe& stripe) { route_stripe(batch, stripe); });
    for_each("tally::sort::partition::overflow", batch.all_buckets(), [&](Size b) { save_overflow(batch, b); });
    in_shares("tally::sort::partition::permute", batch.slots, [&](Interval slots) { permute_blocks(batch, slots); });
    for_each("tally::sort::partition::cleanup", batch.all_buckets(), [&](Size b) { fill_gaps(batch, b); });
  }

 private:
  static constexpr int block_bits = block_bits_of<I>;

  static Slot slots_in(Size keys) { return static_cast<Slot>(divide_up(keys, Size{1} << block_bits)); }

  /// A stripe should be long enough to fill its buffers twice.
  [[nodiscard]] int threads_for(const Geometry& geometry) const {
    return static_cast<int>(std::clamp<Size>(geometry.slots >> (geometry.bucket_bits + 1), 1, threads_));
  }

  Context<Exec> context_;
  Records<I> records_;
  int threads_;
};

}  // namespace tally::detail::sorting
