// One round of the sample sort on a GPU, as a parallel American flag sort: sample, count the buckets, lift a few keys
// out to make holes, and exchange tiles of keys until the holes are filled. A task has teams in proportion to its keys.
#pragma once

#include <algorithm>
#include <vector>

#include "tally/core/copy.hpp"
#include "tally/core/fill.hpp"
#include "tally/core/teams.hpp"
#include "tally/sort/flag/count.hpp"
#include "tally/sort/flag/exchange.hpp"
#include "tally/sort/flag/lift.hpp"
#include "tally/sort/partition/sample.hpp"

namespace tally::detail::sorting {

/// BlockPartitioner documents the members.
template <class Exec, class I>
class FlagPartitioner {
  using Key = typename I::Key;
  using Counter = CountBucketsKernel<Key>;
  using Lift = LiftKernel<I>;
  using Exchange = ExchangeKernel<I>;
  static_assert(Counter::threads >= Exchange::threads && Lift::threads >= Exchange::threads);

 public:
  using Geometry = FlagGeometry;

  FlagPartitioner(const Context<Exec>& context, const Records<I>& records)
      : context_(context), records_(records), limits_(backend::limits(context.exec)) {
    int most = Exchange::threads;
    while (Exchange::scratch(most) > limits_.scratch) most -= limits_.warp_size;
    team_size_ = team_size_for(context, limits_, most, most);
    tile_ = team_size_ * Exchange::per_thread;
    resident_ = resident_teams<Exec>(limits_, team_size_, Exchange::teams_per_multiprocessor);
  }

  /// A small team gets fewer buckets, so that its runs have about eight keys.
  [[nodiscard]] int most_bucket_bits() const {
    return std::clamp(bits_for(tile_) - 3, 2 * fewest_bucket_bits, +SplitterIndex<Key>::most_bucket_bits);
  }

  [[nodiscard]] Geometry smallest(Size keys) const {
    return one_task(fewest_bucket_bits, keys, std::min(keys / most_keys_per_hole, Size{resident_} * tile_));
  }

  [[nodiscard]] Size bytes(const Geometry& geometry) const {
    Arena arena;
    const FlagBatch<I> batch(geometry, records_, arena);
    return arena.used;
  }

  [[nodiscard]] Size ample_bytes(Size keys) const {
    constexpr Size per_bucket = 64;  // bounds the metadata of a bucket, which has thousands of keys
    const Size teams = std::min<Size>(divide_up(keys, fewest_steps * tile_), most_waves * resident_);
    return teams * (Size{tile_} * I::bytes + (per_bucket << most_bucket_bits()));
  }

  template <class Joins, class Fits>
  [[nodiscard]] Geometry plan(const Interval* ranges, int bucket_bits, const Joins& joins, const Fits& fits) const {
    // Where room is short, give up holes, and buckets once those have few holes each.
    const Size longest = ranges[0].size();
    Size holes = std::min(longest / fewest_steps, Size{resident_} * tile_);
    Geometry geometry = one_task(bucket_bits, longest, holes);
    while (!fits(geometry)) {
      if (holes <= holes_per_bucket << bucket_bits && bucket_bits > fewest_bucket_bits) {
        --bucket_bits;
      } else {
        holes -= divide_up(holes, 16);
      }
      geometry = one_task(bucket_bits, longest, holes);
    }

    // The tasks need room for half as many teams again as the fewest, so that the longer ones can have more.
    const auto least = [each = fewest_teams(bucket_bits, longest)](int tasks) { return each * (tasks + tasks / 2); };
    Size keys = longest;
    int tasks = 1;
    while (joins(tasks) && fits({bucket_bits, tasks + 1, least(tasks + 1), tile_})) keys += ranges[tasks++].size();
    if (tasks == 1) return geometry;
    // Tasks end at different times, so a long batch takes several waves of teams.
    const Size waves = std::clamp<Size>(keys / (steps_per_wave * resident_ * tile_), 1, most_waves);
    const Size teams = std::min(waves * resident_, keys / (fewest_steps * tile_));
    geometry = {bucket_bits, tasks, static_cast<int>(std::max<Size>(teams, least(tasks))), tile_};
    while (!fits(geometry)) geometry.teams = std::max(geometry.teams - 1 - geometry.teams / 64, least(tasks));
    return geometry;
  }

  void partition(const Geometry& geometry, const Interval* ranges, Interval* buckets, Arena arena) const {
    const FlagBatch<I> batch(geometry, records_, arena);
    const Exec& exec = context_.exec;
    const std::vector<Task> tasks = assign_teams(geometry, ranges);
    const auto teams = static_cast<int>(tasks.back().first_part);
    copy_to_device(exec, batch.task, tasks.data(), geometry.tasks + 1);
    sample(context_, records_.bare(), batch.task, batch.tasks, batch.bucket_bits, batch.splitters, ranges[0].size());
    fill("tally::sort::partition::clear", exec, batch.size, batch.all_buckets(), Size{0});
    backend::launch<Counter::threads, Counter::teams_per_multiprocessor>(
        "tally::sort::partition::count", exec, {teams, team_size_, sizeof(typename Counter::TempStorage)},
        Counter{batch, records_.bare()});
    backend::launch<Lift::threads, Lift::teams_per_multiprocessor>(
        "tally::sort::partition::lift", exec, {teams, team_size_, Lift::scratch}, Lift{batch, buckets});
    backend::launch<Exchange::threads, Exchange::teams_per_multiprocessor>(
        "tally::sort::partition::exchange", exec, {teams, team_size_, Exchange::scratch(team_size_)}, Exchange{batch});
  }

 private:
  static constexpr Size fewest_steps = 3;          // of a team, since lifting and the last step cost about one each
  static constexpr Size steps_per_wave = 16;       // the fewest that repay a team's setting up
  static constexpr Size most_waves = 8;            // more shorten the last one no further
  static constexpr Size holes_per_bucket = 4;      // on average; the first of each is not in proportion to its size
  static constexpr Size most_keys_per_hole = 128;  // with fewer holes, most of the device would idle

  /// A task needs its holes, and a team counts in 32 bits.
  [[nodiscard]] int fewest_teams(int bucket_bits, Size keys) const {
    return static_cast<int>(std::max(divide_up(holes_per_bucket << bucket_bits, tile_), 1 + (keys >> 31)));
  }

  [[nodiscard]] Geometry one_task(int bucket_bits, Size keys, Size holes) const {
    holes = std::max(holes, holes_per_bucket << bucket_bits);
    const Size teams = std::max<Size>(divide_up(holes, tile_), fewest_teams(bucket_bits, keys));
    return {bucket_bits, 1, static_cast<int>(teams), static_cast<int>(divide_up(holes, teams))};
  }

  /// Finds about the least quota of keys for a team with which the geometry's teams suffice.
  [[nodiscard]] std::vector<Task> assign_teams(const Geometry& geometry, const Interval* ranges) const {
    const int least = geometry.tasks == 1 ? geometry.teams : fewest_teams(geometry.bucket_bits, ranges[0].size());
    std::vector<Task> tasks(geometry.tasks + 1);
    Size keys = 0;
    for (int t = 0; t < geometry.tasks; ++t) keys += (tasks[t].keys = ranges[t]).size();
    for (Size quota = divide_up(keys, geometry.teams);; quota += divide_up(quota, 32)) {
      for (int t = 0; t < geometry.tasks; ++t) {
        tasks[t + 1].first_part = tasks[t].first_part + std::max<Size>(least, divide_up(ranges[t].size(), quota));
      }
      if (tasks.back().first_part <= static_cast<unsigned>(geometry.teams)) return tasks;
    }
  }

  Context<Exec> context_;
  Records<I> records_;
  backend::Limits limits_;
  int team_size_, tile_, resident_;
};

}  // namespace tally::detail::sorting
