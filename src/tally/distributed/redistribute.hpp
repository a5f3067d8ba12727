// The all-to-all of a global sort. The arrays travel one after another through one buffer, in C order, so the extra
// memory is that of the widest: once for what arrives, and once more for what leaves if the array has gaps.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "tally/core/for_each.hpp"
#include "tally/distributed/splitters.hpp"
#include "tally/sort/payload.hpp"

namespace tally::detail::sorting {

inline Size row_bytes(const AnyRows& array) { return array.row.size() * array.element_bytes; }

inline bool is_packed(const AnyRows& array) {
  const Layout layout = array.layout(), packed = layout.packed();
  return std::equal(layout.stride, layout.stride + layout.rank, packed.stride);
}

struct Repack {
  char *strided, *packed;
  Layout layout;
  Size element_bytes;
  bool packs;

  KOKKOS_FUNCTION void operator()(Size i) const {
    char *const there = strided + layout.offset(i) * element_bytes, *const here = packed + i * element_bytes;
    memcpy(packs ? here : there, packs ? there : here, element_bytes);
  }
};

template <class Exec>
void copy_on_device(const Exec& exec, void* to, const void* from, Size bytes) {
  copy_bytes<typename Exec::memory_space, typename Exec::memory_space>(exec, to, from, bytes);
}

/// Copies an array to a packed buffer, or else back.
template <class Exec>
void repack(const Exec& exec, const AnyRows& array, char* packed, bool packs) {
  if (!packs && is_packed(array)) return copy_on_device(exec, array.data, packed, array.rows * row_bytes(array));
  for_each_index("tally::global_sort::repack", exec, array.layout().size(),
                 Repack{static_cast<char*>(array.data), packed, array.layout(), array.element_bytes, packs});
}

/// Takes this rank's stretch out of the neighbours, where its rows leave a gap.
inline Interval take_own(std::vector<Neighbour>& neighbours, int rank) {
  const auto own = std::ranges::find(neighbours, rank, &Neighbour::rank);
  if (own == neighbours.end()) return {0, 0};
  const Interval rows = own->rows;
  neighbours.erase(own);
  return rows;
}

/// Moves the rows of `from`, which are sorted on each rank, to the ranks whose `to` they belong in. There they stand in
/// the order of their senders. Returns whether several sent any, so that they need sorting again.
template <class Exec>
[[gnu::noinline]] bool redistribute(Context<Exec> context, const Network& network, std::span<const AnyRows> from,
                                    std::span<const AnyRows> to, Callback<void(Size*, Size)> count_on_device) {
  const Exec& exec = context.exec;
  Size widest = 0, widest_with_gaps = 0;
  for (const AnyRows& array : from) {
    widest = std::max(widest, row_bytes(array));
    if (!is_packed(array)) widest_with_gaps = std::max(widest_with_gaps, row_bytes(array));
  }
  char *incoming = nullptr, *outgoing = nullptr;
  Size* probes = nullptr;
  together(&network, 0, [&] {
    incoming = context.template take<char>(to[0].rows * widest);
    outgoing = context.template take<char>(from[0].rows * widest_with_gaps);
    probes = context.template take<Size>(most_probes(network.size()));
  });
  if (context.measuring()) return true;

  std::vector<Size> starts(network.size()), counts(network.size(), to[0].rows);
  network.all_to_all(counts.data(), starts.data());
  const Size room = std::reduce(starts.begin(), starts.end());
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Size{0});
  Size total = from[0].rows;
  network.merge(&total, 1, Ranks::Merge::sum_64);
  if (total != room) fail("tally::global_sort: the ranks have ", total, " keys, but outputs for ", room);

  const std::uint64_t last_code = ~std::uint64_t{0} >> (64 - 8 * from[0].element_bytes);
  const std::vector<Size> sent =
      split_keys(network, starts, from[0].rows, total, last_code, [&](std::span<Size> codes) {
        copy_to_device(exec, probes, codes.data(), std::ssize(codes));
        count_on_device(probes, std::ssize(codes));
        copy_to_host(exec, codes.data(), probes, std::ssize(codes));
      });
  network.all_to_all(sent.data(), counts.data());
  std::vector<Neighbour> receivers = neighbours_with(sent), senders = neighbours_with(counts);
  const bool mixed = senders.size() > 1;
  const Interval kept = take_own(receivers, network.rank()), place = take_own(senders, network.rank());

  // After this nothing allocates, so no failure can part the keys from their payload.
  Messenger<Exec> messenger(network);
  together(&network, 0, [&] { messenger.reserve(receivers, senders, widest); });
  for (std::size_t a = 0; a < from.size(); ++a) {
    const Size bytes = row_bytes(from[a]);
    char* const rows = is_packed(from[a]) ? static_cast<char*>(from[a].data) : outgoing;
    if (!is_packed(from[a])) repack(exec, from[a], outgoing, true);
    messenger.prepare(receivers, rows, senders, incoming, bytes);
    messenger.start(exec);
    messenger.finish(exec);
    copy_on_device(exec, incoming + place.begin * bytes, rows + kept.begin * bytes, kept.size() * bytes);
    repack(exec, to[a], incoming, false);
  }
  return mixed;
}

}  // namespace tally::detail::sorting
