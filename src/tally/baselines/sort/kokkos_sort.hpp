// The baseline: Kokkos::sort, or sort_by_key with a payload, or sort_team with one team to a segment. It keeps
// Kokkos's rules: -0 and +0 are equal, and a NaN leaves the order undefined.
//
// Wins: on a GPU with 32-bit keys and room for a second copy, where it is Thrust's radix sort. On OpenMP it is
// one thread's std::sort.
// Extra memory: Kokkos and Thrust allocate it themselves; kokkos_sort_bytes is what counts against the cap.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_NestedSort.hpp>
#include <Kokkos_Sort.hpp>
#include <limits>
#include <string_view>

#include "tally/core/array.hpp"
#include "tally/sort/ranges.hpp"

namespace tally {

struct KokkosSort {
  static constexpr std::string_view name = "kokkos";
};

namespace detail {
namespace sorting {

/// Thrust sorts into a second copy. On a host, sort_by_key sorts a permutation and applies it through a copy.
template <class Exec>
Size kokkos_sort_bytes(Size count, Size key_bytes, Size payload_bytes) {
  if (!on_host<Exec>) return count * (key_bytes + payload_bytes);
  return payload_bytes == 0 ? 0 : count * (Size{sizeof(unsigned)} + std::max(key_bytes, payload_bytes));
}

template <class Exec, class T>
using Borrowed = Kokkos::View<T*, Kokkos::Device<Exec, typename Exec::memory_space>>;

template <class Exec, class T>
Borrowed<Exec, T> borrow(const Array<T>& array) {
  if (array.row_stride != 1) fail<Unsupported>("kokkos sorts only contiguous Views in place");
  return Borrowed<Exec, T>(array.data, array.rows);
}

template <class Exec, class Key, class Payload>
struct KokkosSegments {
  Key* keys;
  Payload* payload;
  Ranges segments;

  KOKKOS_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    const Interval range = segments[team.league_rank()];
    const Borrowed<Exec, Key> mine(keys + range.begin, range.size());
    if constexpr (std::is_same_v<Payload, NoPayload>) {
      Kokkos::Experimental::sort_team(team, mine);
    } else {
      Kokkos::Experimental::sort_by_key_team(team, mine, Borrowed<Exec, Payload>(payload + range.begin, range.size()));
    }
  }
};

}  // namespace sorting

template <class Exec, class Key, class Payload>
void run_sort(KokkosSort, Context<Exec> context, const Array<Key>& keys, const Array<Payload>& payload) {
  using namespace sorting;
  if constexpr (std::is_same_v<Payload, NoPayload>) {
    context.charge(kokkos_sort_bytes<Exec>(keys.rows, sizeof(Key), 0));
    const auto view = borrow<Exec>(keys);
    if (!context.measuring()) Kokkos::sort(context.exec, view);
  } else {
    if (keys.rows > std::numeric_limits<int>::max()) fail<Unsupported>("kokkos sorts a payload with 32-bit indices");
    context.charge(kokkos_sort_bytes<Exec>(keys.rows, sizeof(Key), sizeof(Payload)));
    const auto view = borrow<Exec>(keys);
    const auto carried = borrow<Exec>(payload);
    if (!context.measuring()) Kokkos::Experimental::sort_by_key(context.exec, view, carried);
  }
}

template <class Exec, class Key, class Payload>
void run_sort(KokkosSort, Context<Exec> context, const Array<Key>& keys, const Array<Payload>& payload,
              const sorting::Ranges& segments) {
  using namespace sorting;
  constexpr Size most = Size{1} << 30;  // sort_team rounds a length up to a power of two in an int
  KokkosSegments<Exec, Key, Payload> kernel{borrow<Exec>(keys).data(), borrow<Exec>(payload).data(), segments};
  auto* const place = context.template take<SizeClasses>(1);
  if (context.measuring()) return;
  const SizeClasses sizes = count_size_classes(context, segments, keys.rows, most, place);
  if (sizes.longest > most) fail<Unsupported>("kokkos sorts segments with 32-bit indices");
  constexpr Size per_launch = backend::max_launch_threads / backend::largest_team;
  for (Size done = 0; done < segments.count; done += per_launch) {
    kernel.segments = segments.part(done, per_launch);
    const Kokkos::TeamPolicy<Exec> policy(context.exec, static_cast<int>(kernel.segments.count), Kokkos::AUTO);
    context.report->team_size = policy.team_size_recommended(kernel, Kokkos::ParallelForTag{});
    Kokkos::parallel_for("tally::sort::kokkos::segments", policy, kernel);
  }
}

}  // namespace detail
}  // namespace tally
