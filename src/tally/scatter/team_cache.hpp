// The bins that a team of `cached` keeps in scratch. A key is a word's offset in the target.
//
// Where every key fits, scratch is indexed directly, and spare room holds more copies, so that threads
// rarely meet even on a hot bin. Otherwise it is a direct-mapped cache: a key takes a free slot, keeps it
// for as long as it is used again in each round, and goes straight to global memory if another has it.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <cstdint>

#include "tally/core/context.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

struct CacheShape {
  bool direct;
  int slots;
  int shift;  ///< log2 of the copies where direct, and of the slots where not

  /// For `keys` words of `word_bytes`, and a team that will make about `updates` updates.
  static CacheShape choose(Size keys, Size word_bytes, Size updates, Size scratch_limit) {
    constexpr Size most_bytes = 200 << 10;    // the rest of a multiprocessor's memory is L1, for loads in flight
    constexpr Size copies_bytes = 128 << 10;  // more copies would gain less than that L1 is worth
    constexpr Size most_copies = 128;
    const auto log2 = [](Size n) { return static_cast<int>(std::bit_width(std::uint64_t(std::max<Size>(n, 1)))) - 1; };
    const Size bytes = std::min(scratch_limit, most_bytes);
    if (keys * word_bytes <= bytes) {
      const Size room = std::min({std::min(bytes, copies_bytes) / word_bytes, updates / 4, keys * most_copies});
      const int shift = log2(room / keys);
      return {true, static_cast<int>(keys << shift), shift};
    }
    const int shift = std::max(log2(std::min(bytes / (word_bytes + 4), updates)), 1);
    return {false, 1 << shift, shift};
  }

  [[nodiscard]] std::size_t bytes(Size word_bytes) const { return slots * (word_bytes + (direct ? 0 : 4)); }
};

template <class Op, class Word, class Team>
class TeamCache {
 public:
  KOKKOS_FORCEINLINE_FUNCTION TeamCache(const Team& team, CacheShape shape, Word* global)
      : team_(team),
        shape_(shape),
        global_(global),
        words_(team.template scratch<Word>()),
        tags_(team.template scratch<std::uint32_t>(shape.slots * sizeof(Word))),
        // Each lane has a copy in a bank of its own, and the last lanes of the warps differ too.
        copy_((team.rank() + (Team::warp_size > 1 ? team.rank() / Team::warp_size : 0)) & ((1 << shape.shift) - 1)) {
    for (int slot = team.rank(); slot < shape.slots; slot += team.size()) {
      words_[slot] = Op::template identity<Word>();
      if (!shape.direct) tags_[slot] = vacant;
    }
    team.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Size key, Word word) const {
    const int slot = shape_.direct ? (static_cast<int>(key) << shape_.shift) + copy_ : claim(key);
    if (slot >= 0) {
      update_atomically<Op>(words_ + slot, word, team_);
    } else {
      update_atomically<Op>(global_ + key, word);
    }
  }

  /// Called by the whole team between rounds: writes back and frees the slots that saw no second use.
  KOKKOS_FORCEINLINE_FUNCTION void evict_cold() const {
    team_.barrier();
    for (int slot = team_.rank(); slot < shape_.slots; slot += team_.size()) {
      const std::uint32_t tag = tags_[slot];
      if (tag == vacant) continue;
      if ((tag & reused) != 0) {
        tags_[slot] = tag - reused;
      } else {
        write_back(tag >> 1, words_[slot]);
        words_[slot] = Op::template identity<Word>();
        tags_[slot] = vacant;
      }
    }
    team_.barrier();
  }

  /// Called by the whole team, last.
  KOKKOS_FORCEINLINE_FUNCTION void flush() const {
    team_.barrier();
    const int copies = shape_.direct ? 1 << shape_.shift : 1;
    for (int i = team_.rank(); i * copies < shape_.slots; i += team_.size()) {
      auto total = Op::template identity<Wide<Op, Word>>();
      for (int c = 0; c < copies; ++c) {
        update<Op, Wide<Op, Word>>(total, words_[i * copies + ((c + i) & (copies - 1))]);  // staggered over the banks
      }
      write_back(shape_.direct ? i : tags_[i] >> 1, static_cast<Word>(total));
    }
  }

 private:
  static constexpr std::uint32_t vacant = ~0U, reused = 1;  // a tag is 2 * key, plus `reused`

  const Team& team_;
  CacheShape shape_;
  Word* global_;
  Word* words_;
  std::uint32_t* tags_;
  int copy_;

  /// The key's slot, or -1. Neighbouring keys get neighbouring slots, so that write-backs coalesce.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int claim(Size wide_key) const {
    if (wide_key >= vacant >> 1) return -1;
    const auto key = static_cast<std::uint32_t>(wide_key);
    const int slot = static_cast<int>((key + (key >> shape_.shift) * 0x9e3779b1U) & (shape_.slots - 1));
    std::uint32_t tag = team_.load(tags_ + slot);
    if (tag == vacant) {
      tag = team_.compare_exchange(tags_ + slot, vacant, key << 1);
      if (tag == vacant) return slot;
    }
    if (tag == key << 1) team_.compare_exchange(tags_ + slot, tag, tag + reused);
    return tag >> 1 == key ? slot : -1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_back(Size key, Word word) const {
    if (!is_identity<Op>(word)) update_atomically<Op>(global_ + key, word);
  }
};

}  // namespace tally::detail
