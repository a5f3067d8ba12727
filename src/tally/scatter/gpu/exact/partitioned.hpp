// An exact sum of scalars on a GPU, for more bins than scratch holds: the host's side. A prepass (prepass.hpp) decides
// on the device between a direct sum of ascending indices (ascending.hpp), and a split into buckets
// (../partition/split.hpp) that teams sum and round in scratch (buckets.hpp). A few updates are not split, and take one
// launch. Extra memory: a bin and a term for each update, whatever the number of bins.
#pragma once

#include "tally/scatter/gpu/exact/ascending.hpp"
#include "tally/scatter/gpu/exact/buckets.hpp"
#include "tally/scatter/gpu/partition/partition.hpp"

namespace tally::detail {

/// Up to this many updates for each multiprocessor, each team reads them all in less time than two more launches take.
inline constexpr int most_unsplit_updates = 1024;
/// With fewer for each, ascending indices gain less from a kernel of their own than its launch costs.
inline constexpr int least_ascending_updates = 16384;
/// In per cent. A fuller hash table takes long to probe.
inline constexpr int most_hashed_load = 60;

template <class Exec, class T>
class ExactPartition {
  using Buckets = ExactBucketsKernel<T>;

 public:
  ExactPartition(const Context<Exec>& context, Size updates, const Array<T>& out)
      : limits_(backend::limits(context.exec)),
        team_size_(partition_team_size<T>(limits_)),
        teams_(resident_teams<Exec>(limits_, team_size_, 1)),
        updates_(updates),
        out_(out),
        partition_(BucketMap(out.rows, log2_buckets()), limits_, team_size_) {}

  [[nodiscard]] Size bytes() const {
    Arena arena;
    ExactPartition(*this).reserve(arena);
    return arena.used;
  }

  [[gnu::noinline]] void run(Context<Exec> context, const AnyIndices& indices, const Array<const T>& values) {
    const Exec& exec = context.exec;
    Arena arena = context.take_arena(bytes());
    if (context.measuring()) return;
    reserve(arena);
    context.report->team_size = team_size_;
    const bool settles = is_settled(out_, updates_);
    if (splits()) {
      backend::launch("tally::scatter::exact::prepass", exec,
                      {prepass_teams() + 1, team_size_, PrepassKernel<T>::scratch_bytes(team_size_)},
                      PrepassKernel<T>{indices, values, settles ? out_ : Array<T>{}, prepass_, partition_.counters});
      if (prepass_.teams > 0) sum_if_ascending(context, indices, values);
      const auto fixed = FixedPoint<T>::for_terms(updates_ / partition_.teams_for(updates_) + partition_.tiles.tile);
      split_updates(exec, SplitKernel<T, ExactCombiner<T>>{indices, values, partition_, {prepass_, fixed}});
    }

    // A window is the largest that is likely to fit: of slots, or of those that occur.
    const Size slots = partition_.map.slots, expected = divide_up(updates_, partition_.map.buckets());
    const Size hashed =
        std::clamp<Size>(std::bit_ceil<std::uint64_t>(4 * expected), Buckets::least_places, hashed_places());
    const Size direct_windows = divide_up(slots, direct_places());
    const Size hashed_windows = divide_up(expected * 100, hashed * most_hashed_load);
    const bool hashes = slots > 2 * hashed && (direct_windows == 1 || hashed_windows < direct_windows) &&
                        (direct_windows > 1 || slots > 16 * expected);
    const Size window = divide_up(slots, hashes ? hashed_windows : direct_windows);
    const Size places = hashes ? hashed : round_up(window, Buckets::least_places);
    const Buckets kernel{indices,
                         values,
                         out_,
                         partition_,
                         prepass_,
                         static_cast<Position>(places),
                         static_cast<Position>(window),
                         static_cast<Position>(listed()),
                         settles && !splits(),
                         context.rounding};
    const int buckets = partition_.map.buckets();
    backend::launch("tally::scatter::exact::buckets", exec,
                    {splits() ? std::min(teams_, buckets) : buckets, team_size_, kernel.scratch_bytes(), splits()},
                    kernel);
  }

 private:
  backend::Limits limits_;
  int team_size_, teams_;
  Size updates_;
  Array<T> out_;
  SplitUpdates<T> partition_;
  Prepass<T> prepass_ = {};

  [[nodiscard]] bool splits() const { return updates_ > Size{most_unsplit_updates} * teams_; }
  /// One more team finds the hot bins meanwhile.
  [[nodiscard]] int prepass_teams() const { return std::max(teams_ - 1, 1); }

  [[nodiscard]] Size scratch() const {
    return std::min<Size>(most_bucket_bytes, limits_.scratch - Buckets::header_bytes);
  }
  [[nodiscard]] Size listed() const {
    return splits() ? 0 : std::min<Size>(updates_, scratch() / 2 / sizeof(Update<T>));
  }
  [[nodiscard]] Size room() const { return scratch() - listed() * sizeof(Update<T>); }
  [[nodiscard]] Size direct_places() const {
    return room() / Buckets::direct_bytes / Buckets::least_places * Buckets::least_places;
  }
  [[nodiscard]] Size hashed_places() const { return Size{1} << floor_log2(room() / Buckets::hashed_bytes); }

  /// Enough buckets that each fits scratch, one way or the other, and that every multiprocessor has work.
  [[nodiscard]] int log2_buckets() const {
    if (!splits()) return std::min(floor_log2(teams_), floor_log2(out_.rows / 8));
    const int hashing = floor_log2(2 * divide_up(2 * updates_, hashed_places()) - 1), least = floor_log2(teams_);
    const int most =
        std::min(std::max(hashing + 1, least), floor_log2(SplitUpdates<T>::buckets_per_thread * team_size_));
    return BucketMap::log2_fitting(out_.rows, direct_places(), least, most);
  }

  void reserve(Arena& arena) {
    if (!splits()) return;
    prepass_.hot.slots = hot_slots(partition_.tiles.tile / SplitUpdates<T>::split_items);
    prepass_.teams = updates_ >= Size{least_ascending_updates} * teams_ ? prepass_teams() : 0;
    prepass_.reserve(arena);
    partition_.counters = arena.take<PartitionCounters>(1);
    partition_.reserve(arena, partition_.tiles_for(updates_));
  }

  void sum_if_ascending(const Context<Exec>& context, const AnyIndices& indices, const Array<const T>& values) const {
    using Kernel = AscendingKernel<T>;
    const int threads = std::min(Kernel::threads, team_size_);
    backend::launch<Kernel::threads, Kernel::teams_per_processor>(
        "tally::scatter::exact::ascending", context.exec,
        {resident_teams<Exec>(limits_, threads, Kernel::teams_per_processor), threads, 0, true},
        Kernel{indices, values, out_, prepass_, context.rounding});
  }
};

}  // namespace tally::detail
