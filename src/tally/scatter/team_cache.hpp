// The bins that a team of `cached` keeps in scratch. A key is a word's offset in its plane of the target.
//
// As a window, scratch holds one range of keys and is indexed directly; spare room holds more copies, so that
// threads rarely meet even on a hot bin. As a table, it holds any keys: for a short while each key takes one of
// its two slots if that is free, which the hot ones are first to do, and then the table is only looked up.
// Whatever finds no place goes straight to global memory.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "tally/core/context.hpp"
#include "tally/core/operations.hpp"

namespace tally::detail {

using Key = std::uint32_t;
inline constexpr Key no_key = ~Key{0};
/// Keys are 32 bits wide, for speed.
inline constexpr Size most_cached_words = (Size{1} << 32) - 2;

KOKKOS_INLINE_FUNCTION int floor_log2(Size n) {
  return n < 2 ? 0 : Kokkos::bit_width(static_cast<std::uint64_t>(n)) - 1;
}

/// What is the same for all teams.
template <class Word>
struct CacheRoom {
  static constexpr int header_bytes = 16;  // for what one thread tells the team
  static constexpr int banks = 32;         // of scratch
  Word* global;
  Key plane_size;
  int planes;
  int bytes;        ///< after the header
  int table_shift;  ///< log2 of a table's slots

  /// The most keys in a window.
  [[nodiscard]] KOKKOS_FUNCTION int capacity() const { return bytes / int{sizeof(Word)} / banks * banks / planes; }

  /// log2 of the copies in a window of these keys, which will take about this many updates.
  [[nodiscard]] KOKKOS_FUNCTION int copies_shift(Size keys, Size updates) const {
    constexpr Size most_copies = 128, updates_per_slot = 4;  // each slot has to be cleared and read
    return floor_log2(Kokkos::min(most_copies, Kokkos::min<Size>(capacity(), updates / updates_per_slot) / keys));
  }
};

template <class Op, class Word, class Team>
class TeamCache {
 public:
  enum class Table { closed, learning, frozen };
  Table table = Table::closed;

  KOKKOS_FORCEINLINE_FUNCTION TeamCache(const Team& team, const CacheRoom<Word>& room) : team_(team), room_(room) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(int plane, Key key, Word word) {
    const Key offset = key - first_;
    if (offset < keys_) {
      update_atomically<Op>(words() + staggered(((plane * keys_ + offset) << shift_) + copy_), word, team_);
    } else if (key != no_key) {
      key += plane * room_.plane_size;
      const int slot = table == Table::closed ? -1 : find(key);
      if (slot >= 0) {
        update_atomically<Op>(words() + slot, word, team_);
      } else {
        update_atomically<Op>(room_.global + key, word);
      }
    }
  }

  // The whole team makes the calls below together.

  KOKKOS_FORCEINLINE_FUNCTION void open_window(Key first, Key keys, Size updates) {
    first_ = first;
    keys_ = keys;
    shift_ = room_.copies_shift(keys, updates);
    // With a copy for each lane, that is its bank. With fewer, lanes that are 8 or 16 apart get different ones.
    const int lane = team_.rank() ^ team_.rank() >> 3;
    copy_ = lane & ((1 << shift_) - 1);
    stagger_ = 1 << shift_ < room_.banks / 2 ? room_.banks - 1 : 0;
    const int slots = static_cast<int>(round_up((room_.planes * keys) << shift_, room_.banks));
    for (int slot = team_.rank(); slot < slots; slot += team_.size()) words()[slot] = Op::template identity<Word>();
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void close_window() {
    team_.barrier();
    const int copies = 1 << shift_;
    for (int plane = 0; plane < room_.planes; ++plane) {
      for (Key i = team_.rank(); i < keys_; i += team_.size()) {
        auto total = Op::template identity<Wide<Op, Word>>();
        for (int c = 0; c < copies; ++c) {  // each thread starts at another copy, and so in another bank
          update<Op, Wide<Op, Word>>(total,
                                     words()[staggered(((plane * keys_ + i) << shift_) + ((c + i) & (copies - 1)))]);
        }
        write_back(plane * room_.plane_size + first_ + i, static_cast<Word>(total));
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
    table = Table::learning;
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void close_table() {
    team_.barrier();
    for (int slot = team_.rank(); slot < slots(); slot += team_.size()) write_back(tags()[slot], words()[slot]);
    table = Table::closed;
    team_.barrier();
  }

 private:
  const Team& team_;
  const CacheRoom<Word>& room_;
  Key first_ = 0, keys_ = 0, copy_ = 0, stagger_ = 0;
  int shift_ = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int slots() const { return 1 << room_.table_shift; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* words() const {
    return team_.template scratch<Word>(room_.header_bytes);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key* tags() const { return reinterpret_cast<Key*>(words() + slots()); }
  /// Keeps keys with a regular stride out of each other's banks.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key staggered(Key slot) const {
    return slot ^ (slot / room_.banks & stagger_);
  }

  /// The slot's key before any claim by this call.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key claim(int slot, Key key) const {
    const Key tag = team_.load(tags() + slot);
    return tag == no_key && table == Table::learning ? team_.compare_exchange(tags() + slot, no_key, key) : tag;
  }

  /// The key's slot, or -1. Neighbouring keys get neighbouring slots, so that write-backs coalesce.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int find(Key key) const {
    int slot = static_cast<int>((key + (key >> room_.table_shift) * 0x9e3779b1U) & (slots() - 1));
    Key tag = claim(slot, key);
    if (tag != key && tag != no_key) tag = claim(slot ^= slots() / 2, key);
    if (tag != key) return tag == no_key && table == Table::learning ? slot : -1;
    if constexpr (rounds<Op, Word> && Team::warp_size > 1) {
      // A floating-point add in scratch is retried whenever threads meet, so a hot key gets a slot for each lane.
      const int own = (slot + (team_.lane() + 1) * 389) & (slots() - 1);
      tag = claim(own, key);
      if (tag == key || (tag == no_key && table == Table::learning)) return own;
    }
    return slot;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_back(Key key, Word word) const {
    if (!is_identity<Op>(word)) update_atomically<Op>(room_.global + key, word);
  }
};

}  // namespace tally::detail
