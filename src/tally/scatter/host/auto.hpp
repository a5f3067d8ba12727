// `auto` on a host. A sample of the indices and the size of the output decide between `partition`, `owner` and
// `private_bins`.
#pragma once

#include <optional>

#include "tally/scatter/host/owner.hpp"
#include "tally/scatter/host/private_bins.hpp"
#include "tally/scatter/partition.hpp"

namespace tally::detail {

/// Runs `owner` if it is likely to beat `private_bins`, and returns whether it did.
template <class Exec, class Index, class T, UpdateTarget Target>
bool try_owner(const Context<Exec>& context, const ArraySource<Index, T>& source, const Target& target, int threads,
               std::optional<BinSample>& sample) {
  constexpr Size words_per_post = 4;      // clearing and merging this many cached words costs as much as one post
  constexpr Size negligible_copies = 16;  // with this many updates for each word of the copies, they cost nothing
  constexpr double max_owner_load = 2;    // in fair shares; a hotter bin makes the other threads wait for its owner
  // Copies beyond this size together fall out of the last-level cache that one output would stay in. A bin's
  // components share each miss, but are posted one by one.
  const std::size_t shared_cache_bytes = std::size_t{4 << 20} * std::max(threads, 8) * target.out.columns;
  const std::size_t bytes = target.out.size() * sizeof(typename Target::Word);
  const Size updates = source.size() * target.out.columns, copied_words = target.span() * threads;
  const bool small = bytes <= private_cache_bytes;
  const bool copies_fit = private_bins_bytes(target, threads) <= context.available();
  const bool copies_pay =
      copied_words <= (small ? words_per_post : 1) * updates && bytes * threads <= shared_cache_bytes;
  // Beside cheap copies `owner` can save little, and it loses where ascending indices straddle its splitters.
  const bool copies_are_cheap = small || copied_words * negligible_copies <= updates;
  if (threads == 1 || (copies_are_cheap && copies_pay && copies_fit)) return false;
  if (owner_bytes(source, threads) > context.available()) return false;
  if (context.measuring()) {  // the data may choose either, so both count
    scatter_by_owner(context, source, target, {}, threads);
    return false;
  }
  if (!sample) sample = sample_bins(source, target, threads);
  const bool unbalanced = sample->hottest_share * threads > max_owner_load;
  if (copies_fit && ((copies_pay && !sample->ascending) || unbalanced)) return false;
  scatter_by_owner(context, source, target, *sample, threads);
  return true;
}

/// Runs `partition` if most updates would otherwise miss the cache, and returns whether it did.
template <class Exec, class Index, ReductionOp Op, class T>
bool try_partition(const Context<Exec>& context, const ArraySource<Index, T>& source, const PlainTarget<Op, T>& target,
                   int threads, std::optional<BinSample>& sample) {
  constexpr Size least_bytes = 32 << 20;  // of the output: about a last-level cache
  constexpr Size bytes_per_update = 64;   // with more, a line of the output is used once, and misses either way
  constexpr double most_cached = 0.4;     // of the updates, in bins that are hot or near those of their neighbours
  const Size bytes = target.out.bytes(), least = bytes / bytes_per_update;
  if (!context.has_workspace || target.out.columns > 1 || target.out.rows > most_partitioned || bytes < least_bytes ||
      source.size() < least) {
    return false;
  }
  if (!context.measuring()) {
    sample = sample_bins(source, target, threads);
    if (std::max(sample->repeated_share, sample->local_share) > most_cached || sample->hottest_share * threads > 1)
      return false;
  }
  return partition_on_host(context, source, target, least) && !context.measuring();  // the data may choose another
}

/// Returns the name of the strategy that ran.
template <class Exec, UpdateSource Source, UpdateTarget Target>
std::string_view scatter_best_on_host(const Context<Exec>& context, const Source& source, const Target& target) {
  int threads = threads_for(context.exec, source.size());
  if constexpr (is_array_source<Source>) {
    std::optional<BinSample> sample;  // taken by the first rule that needs it
    if constexpr (!Target::splits) {
      if (try_partition(context, source, target, threads, sample)) return Partition::name;
    }
    if (try_owner(context, source, target, threads, sample)) return Owner::name;
  }
  // Use fewer threads, down to one that needs no copy, where the copies would not fit or would dwarf the work.
  constexpr Size max_words_per_update = 32;
  while (threads > 1 && (private_bins_bytes(target, threads) > context.available() ||
                         target.span() * (threads - 1) > max_words_per_update * source.size() * target.out.columns)) {
    --threads;
  }
  scatter_privately(context, source, target, threads);
  return PrivateBins::name;
}

}  // namespace tally::detail
