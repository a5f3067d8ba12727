// Team-aggregated atomics, for a call too short to pay for a probe. A thread takes one update, and tries to claim a
// slot for its bin in a small hash table. The thread that does sends one atomic for all the team's updates of that bin,
// so that no bin serializes the call. One that finds another bin there sends its own.
#pragma once

#include "tally/scatter/gpu/aggregate.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <class Index, ReductionOp Op, class T>
struct ShortCall {
  static constexpr int threads = 512, slots_per_thread = 2;
  ArraySource<Index, T> source;
  PlainTarget<Op, T> target;

  template <TeamHandle Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Size i = Size{team.league_rank()} * team.size() + team.rank(), read = Kokkos::min(i, source.size() - 1);
    const Index bin = source.indices(read);
    T term = source.values(read);
    const int slots = slots_per_thread * team.size();
    T* const sums = team.template scratch<T>();
    auto* const tags = reinterpret_cast<Key*>(sums + slots);
    TALLY_UNROLL
    for (int k = 0; k < slots_per_thread; ++k) {
      sums[k * team.size() + team.rank()] = Op::template identity<T>();
      tags[k * team.size() + team.rank()] = no_key;
    }
    team.barrier();

    const Key key = key_of(target, static_cast<Size>(bin), 0);
    bool pending = i == read && key != no_key;
    const auto repeats = team.ballot(team.shuffle(key, team.lane() + 1) == key && pending);
    if (repeats != 0) combine_into_first<Op>(team, repeats, key, term, pending);
    const int slot = static_cast<int>((key * golden_ratio >> 16) * slots >> 16);
    const Key held = pending ? team.compare_exchange(tags + slot, no_key, key) : key;
    if (pending && held == key) update_atomically<Op>(sums + slot, term, team);
    team.barrier();
    if (held == no_key) update<Op>(term, sums[slot]);
    if (held != key && !is_identity<Op>(term)) update_atomically<Op>(target.out.data + key, term);
  }
};

template <class Exec, class Index, ReductionOp Op, class T>
void scatter_briefly(const Context<Exec>& context, const ArraySource<Index, T>& source,
                     const PlainTarget<Op, T>& target) {
  using Kernel = ShortCall<Index, Op, T>;
  if (context.measuring()) return;
  const int threads = std::min(Kernel::threads, backend::limits(context.exec).team_size);
  backend::launch<Kernel::threads, 4>("tally::scatter::short_call", context.exec,
                                      {static_cast<int>(divide_up(source.size(), threads)), threads,
                                       threads * Kernel::slots_per_thread * (sizeof(T) + sizeof(Key))},
                                      Kernel{source, target});
}

}  // namespace tally::detail
