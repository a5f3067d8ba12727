// Numbers a rank's ghosts: the distinct bins of other ranks that its updates name. The numbers ascend with the bins, so
// the ghosts of one owner stand together.
//
// This builds a succinct trie, one level at a time. Each update holds the number of its bin's leading bits among all
// that occur. A level appends more bits, marks the result in a bitmap, and counts the marks before it. A level takes as
// many bits as keep the bitmap no longer than the updates, so dense bins need one, and no memory grows with the output.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <cstdint>

#include "tally/core/fill.hpp"
#include "tally/core/for_each.hpp"
#include "tally/distributed/lists.hpp"

namespace tally::detail {

struct TrieLevel {
  const Size* bins;
  IndexList numbers;
  Size lowest;    ///< of the bins
  int shift = 0;  ///< this level takes `bits` bits from here up
  int bits = 0;
  Size prefixes = 1;  ///< that the levels above found

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t mark(Size i) const {
    const Size digit = (bins[i] - lowest) >> shift & ((Size{1} << bits) - 1);
    return prefixes == 1 ? digit : numbers(i) << bits | digit;
  }
};

/// Renumbers the updates, and returns how many numbers there now are.
template <class Exec>
Size descend(Context<Exec> context, const TrieLevel level) {
  using Kokkos::Experimental::popcount_builtin;
  const Exec& exec = context.exec;
  const Size words = divide_up(level.prefixes << level.bits, 64);
  const Allocation memory = context.allocate(2 * words * sizeof(std::uint64_t));
  auto* const bitmap = memory.as<std::uint64_t>();  // each word is followed by the count of the marks before it
  fill("tally::exchange::clear_bitmap", exec, memory.as<Size>(), 2 * words, Size{0});
  for_each_index(
      "tally::exchange::mark_ghosts", exec, level.numbers.count, KOKKOS_LAMBDA(Size i) {
        const std::uint64_t mark = level.mark(i), bit = std::uint64_t{1} << mark % 64;
        if ((Kokkos::atomic_load(bitmap + mark / 64 * 2) & bit) == 0) Kokkos::atomic_or(bitmap + mark / 64 * 2, bit);
      });
  Size marks = 0;
  Kokkos::parallel_scan(
      "tally::exchange::count_ghosts", Range<Exec>(exec, 0, words),
      KOKKOS_LAMBDA(Size w, Size & before, bool last) {
        if (last) bitmap[2 * w + 1] = before;
        before += popcount_builtin(bitmap[2 * w]);
      },
      marks);
  for_each_index(
      "tally::exchange::number_ghosts", exec, level.numbers.count, KOKKOS_LAMBDA(Size i) {
        const std::uint64_t mark = level.mark(i), below = (std::uint64_t{1} << mark % 64) - 1;
        const std::uint64_t* const word = bitmap + mark / 64 * 2;
        level.numbers.set(i, static_cast<Size>(word[1]) + popcount_builtin(word[0] & below));
      });
  return marks;
}

/// Given the bin of each update that goes to another rank, sets the number of its ghost. Returns the ghosts' bins.
template <class Exec>
Allocation number_ghosts(Context<Exec>& context, const Size* const bins, const IndexList numbers) {
  if (numbers.count == 0) return {};
  const Range<Exec> updates(context.exec, 0, numbers.count);
  using Extremes = typename Kokkos::MinMax<Size>::value_type;
  Extremes range;
  Kokkos::parallel_reduce(
      "tally::exchange::ghost_range", updates,
      KOKKOS_LAMBDA(Size i, Extremes & seen) {
        seen.min_val = Kokkos::min(seen.min_val, bins[i]);
        seen.max_val = Kokkos::max(seen.max_val, bins[i]);
      },
      Kokkos::MinMax<Size>(range));

  const auto width = [](Size number) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(number))); };
  TrieLevel level{bins, numbers, range.min_val, width(range.max_val - range.min_val)};
  do {
    level.bits = std::min(level.shift, width(64 * numbers.count / level.prefixes) - 1);
    level.shift -= level.bits;
    level.prefixes = descend(context, level);
  } while (level.shift > 0);

  Allocation list = context.allocate(level.prefixes * sizeof(Size));
  Size* const ghosts = list.as<Size>();
  for_each_index(
      "tally::exchange::list_ghosts", context.exec, numbers.count,
      KOKKOS_LAMBDA(Size i) { Kokkos::atomic_store(ghosts + numbers(i), bins[i]); });
  return list;
}

}  // namespace tally::detail
