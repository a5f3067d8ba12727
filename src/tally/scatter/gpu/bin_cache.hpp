// The bins that a team privatizes in scratch (shared memory). A *key* is a word's offset in its plane of the target.
//
// Scratch is used in one of two ways at a time:
// - A *window* is a dense sub-histogram of one range of keys. Spare room holds replicas of it, which lanes choose by
//   their rank, so that even a hot bin sees little contention.
// - A *table* is a hash table with two candidate slots for each key, and no eviction. While it is `inserting`, a key
//   claims a free slot, and hot keys are likely to come first. Once it is `frozen`, it is only looked up.
//
// Invariant: the true value of a bin is global memory combined with all its words in scratch. An update that finds no
// place in scratch is a global atomic, and closing a window or a table flushes it with global atomics.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/scatter/targets.hpp"

namespace tally::detail {

using Key = std::uint32_t;
inline constexpr Key no_key = ~Key{0};
/// Keys are 32 bits wide, for speed.
inline constexpr Size max_cached_words = (Size{1} << 32) - 2;
/// 2^32 divided by the golden ratio, for Fibonacci hashing.
inline constexpr std::uint32_t golden_ratio = 0x9e3779b1U;

/// no_key where the bin is out of range.
template <UpdateTarget Target>
KOKKOS_FORCEINLINE_FUNCTION Key key_of(const Target& target, Size bin, int component) {
  const Size row = target.row(bin);
  return target.out.has_row(row)
             ? Key(row) * Key(target.out.row_stride) + Key(component) * Key(target.out.column_stride)
             : no_key;
}

KOKKOS_INLINE_FUNCTION int floor_log2(Size n) {
  return n < 2 ? 0 : Kokkos::bit_width(static_cast<std::uint64_t>(n)) - 1;
}

/// The sizes of the cache, which the host chooses for all teams.
template <class Word>
struct CacheLayout {
  static constexpr int header_bytes = 16;  // for broadcasting the sample
  static constexpr int banks = 32;         // of shared memory
  Word* global;
  Key plane_size;
  int planes;
  int bytes;       ///< after the header
  int log2_slots;  ///< log2 of a table's slots

  /// The most keys in a window.
  [[nodiscard]] KOKKOS_FUNCTION int capacity() const { return bytes / int{sizeof(Word)} / banks * banks / planes; }

  /// log2 of the replicas in a window of these keys, which will take about this many updates.
  [[nodiscard]] KOKKOS_FUNCTION int log2_replicas(Size keys, Size updates) const {
    constexpr Size max_replicas = 128;    // beyond this, contention hardly falls any further
    constexpr Size updates_per_slot = 4;  // pay for clearing and flushing it
    return floor_log2(Kokkos::min(max_replicas, Kokkos::min<Size>(capacity(), updates / updates_per_slot) / keys));
  }
};

enum class TableState { closed, inserting, frozen };

template <ReductionOp Op, class Word, TeamHandle Team>
class BinCache {
 public:
  TableState table = TableState::closed;

  KOKKOS_FORCEINLINE_FUNCTION BinCache(const Team& team, const CacheLayout<Word>& layout)
      : team_(team), layout_(layout) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(int plane, Key key, Word word) {
    const Key offset = key - first_;
    if (offset < keys_) {
      update_atomically<Op>(words() + swizzled(((plane * keys_ + offset) << log2_replicas_) + replica_), word, team_);
    } else if (key != no_key) {
      key += plane * layout_.plane_size;
      const int slot = table == TableState::closed ? -1 : find(key);
      if (slot >= 0) {
        update_atomically<Op>(words() + slot, word, team_);
      } else {
        update_atomically<Op>(layout_.global + key, word);
      }
    }
  }

  // The whole team makes the calls below together.

  KOKKOS_FORCEINLINE_FUNCTION void open_window(Key first, Key keys, Size updates) {
    first_ = first;
    keys_ = keys;
    log2_replicas_ = layout_.log2_replicas(keys, updates);
    // With a replica for each lane, each lane has its own bank. With fewer, lanes 8 or 16 apart get different ones.
    const int lane = team_.rank() ^ team_.rank() >> 3;
    replica_ = lane & ((1 << log2_replicas_) - 1);
    swizzle_ = 1 << log2_replicas_ < layout_.banks / 2 ? layout_.banks - 1 : 0;
    const int slots = static_cast<int>(round_up((layout_.planes * keys) << log2_replicas_, layout_.banks));
    for (int slot = team_.rank(); slot < slots; slot += team_.size()) words()[slot] = Op::template identity<Word>();
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void close_window() {
    team_.barrier();
    const int replicas = 1 << log2_replicas_;
    for (int plane = 0; plane < layout_.planes; ++plane) {
      for (Key i = team_.rank(); i < keys_; i += team_.size()) {
        auto total = Op::template identity<Wide<Op, Word>>();
        for (int c = 0; c < replicas; ++c) {  // each thread starts at another replica, and so in another bank
          update<Op, Wide<Op, Word>>(
              total, words()[swizzled(((plane * keys_ + i) << log2_replicas_) + ((c + i) & (replicas - 1)))]);
        }
        flush(plane * layout_.plane_size + first_ + i, static_cast<Word>(total));
      }
    }
    keys_ = 0;
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void open_table() {
    for (int slot = team_.rank(); slot < slots(); slot += team_.size()) {
      words()[slot] = Op::template identity<Word>();
      tags()[slot] = no_key;
    }
    table = TableState::inserting;
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void close_table() {
    team_.barrier();
    for (int slot = team_.rank(); slot < slots(); slot += team_.size()) flush(tags()[slot], words()[slot]);
    table = TableState::closed;
    team_.barrier();
  }

 private:
  const Team& team_;
  const CacheLayout<Word>& layout_;
  Key first_ = 0, keys_ = 0, replica_ = 0, swizzle_ = 0;
  int log2_replicas_ = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int slots() const { return 1 << layout_.log2_slots; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* words() const {
    return team_.template scratch<Word>(layout_.header_bytes);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key* tags() const { return reinterpret_cast<Key*>(words() + slots()); }
  /// An XOR swizzle, which keeps keys with a regular stride from causing bank conflicts.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key swizzled(Key slot) const {
    return slot ^ (slot / layout_.banks & swizzle_);
  }

  /// Claims the slot for `key` if it is free and the table is inserting. Returns the key that it held before.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key claim(int slot, Key key) const {
    const Key tag = team_.load(tags() + slot);
    return tag == no_key && table == TableState::inserting ? team_.compare_exchange(tags() + slot, no_key, key) : tag;
  }

  /// The key's slot, or -1. Neighbouring keys get neighbouring slots, so that the flush coalesces.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int find(Key key) const {
    int slot = static_cast<int>((key + (key >> layout_.log2_slots) * golden_ratio) & (slots() - 1));
    Key tag = claim(slot, key);
    if (tag != key && tag != no_key) tag = claim(slot ^= slots() / 2, key);
    if (tag != key) return tag == no_key && table == TableState::inserting ? slot : -1;
    if constexpr (rounds<Op, Word> && Team::warp_size > 1) {
      // A floating-point atomic in scratch is a compare-and-swap loop, so a key that repeats gets a slot for each lane.
      constexpr int lane_stride = 389;  // odd and large, so that these slots fall in different banks, far apart
      const int own = (slot + (team_.lane() + 1) * lane_stride) & (slots() - 1);
      tag = claim(own, key);
      if (tag == key || (tag == no_key && table == TableState::inserting)) return own;
    }
    return slot;
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush(Key key, Word word) const {
    if (!is_identity<Op>(word)) update_atomically<Op>(layout_.global + key, word);
  }
};

}  // namespace tally::detail
