// The recursion of the sample sort, breadth first: each round partitions the long ranges, in batches as large as the
// arena has room for, and passes the short buckets to the base case.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "tally/sort/partition/task.hpp"
#include "tally/sort/ranges.hpp"

namespace tally::detail::sorting {

/// A Partitioner is a BlockPartitioner or a FlagPartitioner.
template <class Exec, class I, class Partitioner, class BaseCase>
class Rounds {
  using Geometry = typename Partitioner::Geometry;

 public:
  Rounds(const Context<Exec>& context, const Records<I>& records)
      : exec_(context.exec), partitioner_(context, records), base_case_(context, records) {}

  [[nodiscard]] const BaseCase& base_case() const { return base_case_; }

  /// The least memory that sorts ranges of up to `longest` keys.
  [[nodiscard]] Size least_bytes(Size longest) const { return bytes(partitioner_.smallest(longest)); }

  /// The memory beyond which sorting this many keys gets no faster.
  [[nodiscard]] Size ample_bytes(Size keys) const {
    return least_bytes(keys) +
           std::max(partitioner_.ample_bytes(keys), base_case_.bytes(1 << partitioner_.most_bucket_bits()));
  }

  void sort(std::vector<Interval> pending, const Arena& arena) const {
    while (!pending.empty()) {
      std::sort(pending.begin(), pending.end(), [](Interval a, Interval b) { return a.size() > b.size(); });
      std::vector<Interval> rest;
      for (std::span<const Interval> left = pending; !left.empty();) {
        const int bucket_bits = bucket_bits_for(left[0].size());
        const auto joins = [&](int i) {
          if (i == std::ssize(left)) return false;
          const int spare_bits = bucket_bits - bucket_bits_for(left[i].size());
          return spare_bits >= 0 && spare_bits <= most_spare_bits;
        };
        const auto fits = [&](const Geometry& geometry) { return bytes(geometry) <= arena.available(); };
        const Geometry geometry = partitioner_.plan(left.data(), bucket_bits, joins, fits);
        Arena room = arena;
        auto* const buckets = room.take<Interval>(geometry.all_buckets());
        partitioner_.partition(geometry, left.data(), buckets, room);
        if (!pass_on(geometry, left[0].size(), buckets, rest))
          base_case_.sort(Ranges::of(buckets, geometry.all_buckets()), room, rest);
        left = left.subspan(geometry.tasks);
      }
      pending = std::move(rest);
    }
  }

 private:
  static constexpr int most_spare_bits = 2;  // a task with over four times the buckets it needs waits for another batch

  /// Where the base case would only hand back one task's buckets, reading them saves its launches and a wait.
  bool pass_on(const Geometry& geometry, Size keys, const Interval* buckets, std::vector<Interval>& rest) const {
    if (on_host<Exec> || geometry.tasks > 1 || keys < 2 * geometry.all_buckets() * base_case_.longest()) return false;
    std::vector<Interval> read(geometry.all_buckets());
    copy_to_host(exec_, read.data(), buckets, geometry.all_buckets());
    std::erase_if(read, [](Interval bucket) { return bucket.size() < 2; });
    if (std::ranges::any_of(read, [&](Interval bucket) { return bucket.size() <= base_case_.longest(); })) return false;
    rest.insert(rest.end(), read.begin(), read.end());
    return true;
  }

  [[nodiscard]] Size bytes(const Geometry& geometry) const {
    return Arena::bytes_for<Interval>(geometry.all_buckets()) +
           std::max(partitioner_.bytes(geometry), base_case_.bytes(geometry.all_buckets()));
  }

  /// Takes the fewest rounds whose average bucket is within two thirds of the base case's limit, and divides the work
  /// evenly among them.
  [[nodiscard]] int bucket_bits_for(Size keys) const {
    const int most = partitioner_.most_bucket_bits();
    const Size rounds = divide_up(bits_for(divide_up(3 * keys, 2 * base_case_.longest())), most);
    const Size wanted = bits_for(divide_up(BaseCase::headroom * keys, base_case_.longest()));
    return static_cast<int>(std::clamp<Size>(divide_up(wanted, rounds), fewest_bucket_bits, most));
  }

  const Exec& exec_;
  Partitioner partitioner_;
  BaseCase base_case_;
};

}  // namespace tally::detail::sorting
