// Splitter selection by oversampling. One team draws a stratified random sample of a task, sorts it in scratch,
// and takes its quantiles as the splitters. The splitters ascend, and a frequent key gets an equality bucket.
#pragma once

#include "tally/sort/gpu/tiles.hpp"
#include "tally/sort/partition/task.hpp"

namespace tally::detail::sorting {

/// Spreads a counter over the word, so that no pattern in the input lines up with the samples.
KOKKOS_INLINE_FUNCTION std::uint64_t scramble(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
  return x ^ (x >> 32);
}

template <class Key>
struct SampleKernel {
  using Sample = Item<Key, NoPayload>;
  Records<Sample> records;
  const Task* task;
  Splitters<Key> splitters;
  int bucket_bits, sample_bits;

  template <TeamHandle Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Interval keys = task[team.league_rank()].keys;
    const Tile<Sample> tile(team.template scratch<std::byte>(), sample_bits);
    // One key from each equal share of the task, so that presorted keys divide evenly.
    const std::uint64_t seed = scramble(keys.begin) ^ keys.end;
    const auto position_of = [&](int i) {
      const Size begin = i * keys.size() >> sample_bits, end = (i + 1) * keys.size() >> sample_bits;
      return keys.begin + begin + static_cast<Size>((scramble(seed + i) >> 40) * (end - begin) >> 24);
    };
    const auto everywhere = [](int) { return true; };
    tile.fill(team, records, position_of, everywhere);
    tile.sort(team, {1, sample_bits}, everywhere);

    // A key that is two quantiles is frequent. The second splitter moves up by one, so the first bucket holds
    // that key alone and needs no more sorting. Hence every round makes progress, whatever the keys.
    constexpr Key largest = ~Key{0};
    const auto quantile = [&](int b) { return b == 0 ? Key{0} : tile.get(b << (sample_bits - bucket_bits)).key; };
    const auto splitter_of = [&](int b) -> Key {
      return quantile(b) + (b > 0 && quantile(b) == quantile(b - 1) && quantile(b) != largest ? 1 : 0);
    };
    auto* const bounds = team.template scratch<Key>(Tile<Sample>::bytes(sample_bits));
    const int last = (1 << bucket_bits) - 1;
    for (int b = team.rank(); b <= last; b += team.size()) bounds[b] = splitter_of(b);
    team.barrier();

    // Each splitter is kept once, since repeats would only lengthen the search for a bucket.
    const Size first = Size{team.league_rank()} << bucket_bits;
    int distinct = 0;
    for (int b = team.rank(), seen = 0; b <= last; b += team.size()) {
      for (; seen < b; ++seen) distinct += bounds[seen] != bounds[seen + 1] ? 1 : 0;
      const bool kept = b == last || bounds[b] != bounds[b + 1];
      const Size index = first + (kept ? distinct : last - (b - distinct));
      splitters.lowest[index] = kept ? bounds[b] : bounds[last];
      splitters.all_equal[index] = kept && (b == last ? bounds[b] == largest : bounds[b + 1] - bounds[b] == 1);
    }
  }
};

template <class Exec, class Key>
void sample(const Context<Exec>& context, const BareKeys<Key>& keys, const Task* task, int tasks, int bucket_bits,
            const Splitters<Key>& splitters, Size largest_task) {
  using Kernel = SampleKernel<Key>;
  using Sample = typename Kernel::Sample;
  constexpr int per_bucket_bits = 5;  // 32 samples hold a bucket to about a fifth of its intended size
  constexpr int sparsity_bits = 5;    // a sample above 1/32 of its task would cost more than it saves
  const backend::Limits limits = backend::limits(context.exec);
  const int wanted = std::min(bucket_bits + per_bucket_bits, bits_for(largest_task) - sparsity_bits);
  const int splitter_bytes = sizeof(Key) << bucket_bits;
  const int bits =
      tile_bits_within<Sample>(limits, std::max({wanted, bucket_bits + 1, register_bits<Sample>}), splitter_bytes);
  const backend::Shape shape{tasks, tile_team_size<Sample>(context, limits, bits),
                             static_cast<std::size_t>(Tile<Sample>::bytes(bits) + splitter_bytes)};
  backend::launch("tally::sort::partition::sample", context.exec, shape,
                  Kernel{keys, task, splitters, bucket_bits, bits});
}

}  // namespace tally::detail::sorting
