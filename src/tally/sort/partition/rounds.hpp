// The recursion of the sample sort, breadth first: each round partitions the long ranges, in batches as large as the
// arena has room for, and passes the short buckets to the base case.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/sort/partition/cleanup.hpp"
#include "tally/sort/partition/permute.hpp"
#include "tally/sort/partition/route.hpp"
#include "tally/sort/partition/sample.hpp"
#include "tally/sort/ranges.hpp"

namespace tally::detail::sorting {

template <class Exec, class I, class Classifier, class BaseCase>
class Rounds {
 public:
  Rounds(const Context<Exec>& context, const Records<I>& records)
      : context_(context), records_(records), classifier_(context), base_case_(context, records) {}

  [[nodiscard]] const BaseCase& base_case() const { return base_case_; }

  /// The least memory that sorts ranges of up to `longest` keys.
  [[nodiscard]] Size least_bytes(Size longest) const {
    return bytes({fewest_bucket_bits, block_bits, 1, 1, slots_in(longest)});
  }

  /// The memory beyond which sorting this many keys gets no faster.
  [[nodiscard]] Size ample_bytes(Size keys) const {
    constexpr Size many_tasks = Size{128} << 20;  // a batch of this much metadata fills any device
    const int bucket_bits = classifier_.most_bucket_bits();
    const Size buffers = Size{classifier_.teams()} * I::bytes << (bucket_bits + block_bits), data = keys * I::bytes;
    // The targets take under 1/32 of the data, and a batch of short tasks takes a few times one task's buffers.
    const Size partitioning = std::min(data / 32, many_tasks) + std::min(4 * buffers, data);
    return least_bytes(keys) + std::max(partitioning, base_case_.bytes(1 << bucket_bits));
  }

  void sort(std::vector<Interval> pending, const Arena& arena) const {
    while (!pending.empty()) {
      std::sort(pending.begin(), pending.end(), [](Interval a, Interval b) { return a.size() > b.size(); });
      std::vector<Interval> rest;
      for (std::size_t done = 0; done < pending.size();) {
        const Geometry geometry = plan(&pending[done], pending.size() - done, arena.available());
        Arena room = arena;
        auto* const buckets = room.take<Interval>(geometry.all_buckets());
        partition(geometry, &pending[done], buckets, room);
        base_case_.sort(Ranges::of(buckets, geometry.all_buckets()), room, rest);
        done += geometry.tasks;
      }
      pending = std::move(rest);
    }
  }

 private:
  static constexpr int block_bits = Classifier::block_bits;
  static constexpr int fewest_bucket_bits = 2;  // a frequent key needs a bucket between two others
  static constexpr int most_spare_bits = 2;  // a task with over four times the buckets it needs waits for another batch

  static Slot slots_in(Size keys) { return static_cast<Slot>(divide_up(keys, Size{1} << block_bits)); }

  [[nodiscard]] Size bytes(const Geometry& geometry) const {
    Arena arena;
    auto* const buckets = arena.take<Interval>(geometry.all_buckets());
    const Size base_case = arena.used + base_case_.bytes(geometry.all_buckets());
    const Batch<I> batch(geometry, records_, buckets, arena);
    return std::max(arena.used, base_case);
  }

  /// Takes the fewest rounds whose average bucket is within two thirds of the base case's limit, and divides the work
  /// evenly among them.
  [[nodiscard]] int bucket_bits_for(Size keys) const {
    const int most = classifier_.most_bucket_bits();
    const Size rounds = divide_up(bits_for(divide_up(3 * keys, 2 * base_case_.longest())), most);
    const Size wanted = bits_for(divide_up(BaseCase::headroom * keys, base_case_.longest()));
    return static_cast<int>(std::clamp<Size>(divide_up(wanted, rounds), fewest_bucket_bits, most));
  }

  /// A stripe should be long enough to fill its buffers twice.
  [[nodiscard]] int teams_for(const Geometry& geometry) const {
    return static_cast<int>(std::clamp<Size>(geometry.slots >> (geometry.bucket_bits + 1), 1, classifier_.teams()));
  }

  /// The next batch of `count` ranges, the longest first.
  [[nodiscard]] Geometry plan(const Interval* ranges, std::size_t count, Size room) const {
    Geometry geometry{bucket_bits_for(ranges[0].size()), block_bits, 1, 1, slots_in(ranges[0].size())};
    const int bucket_bits = geometry.bucket_bits;
    // Where room is short, give up teams until a third are left, then buckets, then the other teams.
    const int teams = geometry.teams = teams_for(geometry);
    while (bytes(geometry) > room) {
      if (3 * geometry.teams <= teams + 2 && geometry.bucket_bits > fewest_bucket_bits) {
        --geometry.bucket_bits;
        geometry.teams = teams;
      } else {
        geometry.teams -= static_cast<int>(divide_up(geometry.teams, 16));
      }
    }
    for (std::size_t i = 1; i < count; ++i) {
      const int spare_bits = bucket_bits - bucket_bits_for(ranges[i].size());
      if (spare_bits < 0 || spare_bits > most_spare_bits) break;
      Geometry more = geometry;
      ++more.tasks;
      more.slots += slots_in(ranges[i].size());
      more.teams = teams_for(more);
      if (bytes(more) > room) break;
      geometry = more;
    }
    return geometry;
  }

  /// Leaves the buckets that still need sorting in `buckets`.
  void partition(const Geometry& geometry, const Interval* ranges, Interval* buckets, Arena arena) const {
    const Batch<I> batch(geometry, records_, buckets, arena);
    std::vector<Task> tasks(geometry.tasks + 1);
    for (int t = 0; t < geometry.tasks; ++t) {
      tasks[t].keys = ranges[t];
      tasks[t + 1].first_slot = tasks[t].first_slot + slots_in(ranges[t].size());
    }
    copy_to_device(context_.exec, batch.task, tasks.data(), geometry.tasks + 1);
    sample(context_, batch, ranges[0].size());
    classifier_.classify(batch);
    route(context_, batch);
    copy_blocks<SaveOverflowKernel>("tally::sort::partition::overflow", context_.exec, batch, batch.all_buckets());
    permute<block_bits>(context_, batch);
    copy_blocks<CleanupKernel>("tally::sort::partition::cleanup", context_.exec, batch, batch.stripe_buckets());
  }

  Context<Exec> context_;
  Records<I> records_;
  Classifier classifier_;
  BaseCase base_case_;
};

}  // namespace tally::detail::sorting
