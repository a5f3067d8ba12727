// Builds the lists of an exchange. The ranks learn one another's stretches, number their ghosts, and tell each owner
// which of its bins they hold as ghosts. Only two all-to-alls, of one word for each rank, involve ranks that are not
// neighbours.
#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "tally/core/for_each.hpp"
#include "tally/distributed/ghosts.hpp"
#include "tally/distributed/host/schedule.hpp"
#include "tally/primitives/indices.hpp"

namespace tally::detail {

template <class Exec>
IndexList keep_list(Context<Exec>& context, ExchangeLists& lists, Size count, bool wide) {
  const Size words = divide_up(count + ExchangeLists::padding, wide ? 1 : 2);
  const Allocation& memory = lists.memory.emplace_back(context.allocate(words * sizeof(Size)));
  const Size tail = std::min(words, ExchangeLists::padding + 1);
  fill("tally::exchange::pad", context.exec, memory.as<Size>() + words - tail, tail, Size{0});
  return {memory.data.get(), count, wide};
}

/// Sets the slots and the ghosts. Returns the memory of the two lists of ghost updates, which not every rank keeps.
template <class Exec>
std::vector<Allocation> assign_slots(Context<Exec>& context, const AnyIndices indices, ExchangeLists& lists) {
  const Exec& exec = context.exec;
  const Interval owned = lists.owned;
  const auto is_ghost = KOKKOS_LAMBDA(Size bin) {
    return bin < indices.bins && (bin < owned.begin || bin >= owned.end);
  };
  Size count = 0;
  Kokkos::parallel_reduce(
      "tally::exchange::count_ghost_updates", Range<Exec>(exec, 0, indices.count),
      KOKKOS_LAMBDA(Size i, Size & sum) { sum += is_ghost(indices(i)) ? 1 : 0; }, count);
  const Size first_ghost = lists.first_ghost_slot(), most_ghosts = std::min(count, lists.bins - owned.size());
  const bool wide = first_ghost + most_ghosts > std::numeric_limits<std::int32_t>::max();
  const IndexList slots = lists.slots = keep_list(context, lists, indices.count, wide);

  std::vector<Allocation> memory{context.allocate(count * sizeof(Size)), context.allocate(count * (wide ? 8 : 4))};
  const Allocation bin_memory = Context<Exec>(context).allocate(count * sizeof(Size));
  Size *const bins = bin_memory.as<Size>(), *const positions = memory[0].as<Size>();
  const IndexList numbers = lists.ghost_numbers = {memory[1].data.get(), count, wide};
  lists.ghost_updates = {positions, count, true};
  Kokkos::parallel_scan(
      "tally::exchange::own_slots", Range<Exec>(exec, 0, indices.count), KOKKOS_LAMBDA(Size i, Size & next, bool last) {
        const Size bin = indices(i);
        if (last && is_ghost(bin)) {
          bins[next] = bin;
          positions[next] = i;
        } else if (last) {
          slots.set(i, bin < indices.bins ? bin - owned.begin : owned.size());
        }
        next += is_ghost(bin) ? 1 : 0;
      });
  const Allocation& ghosts = lists.memory.emplace_back(number_ghosts(context, bins, numbers));
  lists.ghost_bins = {ghosts.data.get(), static_cast<Size>(ghosts.bytes / sizeof(Size)), true};
  for_each_index(
      "tally::exchange::ghost_slots", exec, count,
      KOKKOS_LAMBDA(Size i) { slots.set(positions[i], first_ghost + numbers(i)); });
  return memory;
}

/// How many of the ghosts each rank owns, given where each rank's stretch ends.
template <class Exec>
std::vector<Size> count_by_owner(Context<Exec> context, const IndexList ghost_bins, std::vector<Size> ends) {
  const Allocation memory = context.allocate(ends.size() * sizeof(Size));
  Size* const bounds = memory.as<Size>();
  copy_to_device(context.exec, bounds, ends.data(), std::ssize(ends));
  for_each_index(
      "tally::exchange::owners", context.exec, std::ssize(ends), KOKKOS_LAMBDA(Size rank) {
        bounds[rank] = count_leading(ghost_bins.count, [&](Size g) { return ghost_bins(g) < bounds[rank]; });
      });
  copy_to_host(context.exec, ends.data(), bounds, std::ssize(ends));
  std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
  return ends;
}

/// Sends each owner the bins that are ghosts here, and sets `shared` to those that arrive.
template <class Exec>
void tell_owners(Context<Exec>& context, ExchangeLists& lists) {
  Messenger<Exec> messenger(*lists.network);
  Allocation received;
  together(lists.network, 0, [&] {
    lists.shared = keep_list(context, lists, rows_of_all(lists.sharers), lists.slots.wide);
    received = Context<Exec>(context).allocate(lists.shared.count * sizeof(Size));
    messenger.prepare(lists.owners, lists.ghost_bins.data, lists.sharers, received.data.get(), sizeof(Size));
  });
  messenger.start(context.exec);
  messenger.finish(context.exec);
  const IndexList shared = lists.shared;
  const Size* const bins = received.as<Size>();
  const Size first = lists.owned.begin;
  for_each_index(
      "tally::exchange::shared_slots", context.exec, shared.count,
      KOKKOS_LAMBDA(Size i) { shared.set(i, bins[i] - first); });
}

template <class Exec>
[[gnu::noinline]] ExchangeLists set_up_exchange(Context<Exec> context, const Network& network, AnyIndices indices,
                                                Size my_bins) {
  ExchangeLists lists;
  lists.network = &network;
  together(&network, 0, [&] {
    if (my_bins < 0) fail("tally::Exchange: my_bins is ", my_bins, "; it must be 0 or more");
    if (context.measuring())
      fail<Unsupported>("the memory of an exchange depends on its indices, so it has no dry run");
    require_all_threads(context);
  });
  std::vector<Size> ends(network.size()), sent(network.size(), my_bins), received(network.size());
  network.all_to_all(sent.data(), ends.data());
  for (Size& end : ends) {
    if (end > std::numeric_limits<Size>::max() - lists.bins) fail("tally::Exchange: the ranks own over 2^63 - 1 bins");
    end = lists.bins += end;
  }
  lists.owned = {ends[network.rank()] - my_bins, ends[network.rank()]};
  indices.bins = lists.bins;

  std::vector<Allocation> ghost_update_memory;
  Size longest = indices.count;
  bool sequential = false;
  together(&network, 0, [&] {
    ghost_update_memory = assign_slots(context, indices, lists);
    sent = count_by_owner(context, lists.ghost_bins, ends);
    sequential = on_host<Exec> && context.exec.concurrency() == 1 && !lists.slots.wide;
    if (sequential) longest = make_schedule(lists);
  });
  network.all_to_all(sent.data(), received.data());
  lists.owners = neighbours_with(sent);
  lists.sharers = neighbours_with(received);

  Size largest[] = {sequential ? 0 : 1, longest, std::ssize(lists.sharers) + 1}, updates = indices.count;
  network.merge(largest, std::size(largest), Ranks::Merge::max_64);
  network.merge(&updates, 1, Ranks::Merge::sum_64);
  lists.terms = std::min(updates, largest[1] * largest[2]);  // of each rank that reaches a bin, the most to any
  lists.sequential = largest[0] == 0;
  if (lists.sequential) {
    lists.ghost_updates = lists.ghost_numbers = {};
  } else {
    lists.memory.insert(lists.memory.end(), ghost_update_memory.begin(), ghost_update_memory.end());
  }
  ghost_update_memory.clear();
  tell_owners(context, lists);
  return lists;
}

}  // namespace tally::detail
