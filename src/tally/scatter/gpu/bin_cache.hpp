// The bins that a team privatizes in scratch (shared memory). A *key* is a word's offset in its plane of the target.
//
// Scratch is used in one of two ways at a time:
// - A *window* is a dense sub-histogram of one range of keys. Spare room holds replicas of it, which lanes choose by
//   their rank, so that even a hot bin sees little contention. Where there is room for only a few, the hottest key of
//   each of 64 classes gets a replica for each lane, after the window.
// - A *table* is a hash table with two candidate slots for each key, and no eviction. While it is `inserting`, a key
//   claims a free slot, and hot keys are likely to come first. Once it is `frozen`, it is only looked up.
// Either may hold float sums in fixed point (float_scale.hpp).
//
// Invariant: the true value of a bin is global memory combined with all its words in scratch. An update that finds no
// place in scratch is a global atomic, and a window or a table is flushed with global atomics.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>

#include "tally/backend/unroll.hpp"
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

/// Takes a slot of a hash table in scratch for `key`, if it is free and the table `inserts`. Returns the key that it
/// held before.
template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION Key claim_slot(const Team& team, Key* slot, Key key, bool inserts = true) {
  const Key held = team.load(slot);
  return held == no_key && inserts ? team.compare_exchange(slot, no_key, key) : held;
}

/// Combines replica(0) to replica(count - 1), a power of two of them, beginning at `start`. Neighbouring threads give
/// different starts, and so read different banks.
template <ReductionOp Op, class Stored, class Total = Wide<Op, Stored>, class Replica>
KOKKOS_FORCEINLINE_FUNCTION Stored fold_replicas(Key count, Key start, const Replica& replica) {
  auto total = Op::template identity<Total>();
  for (Key c = 0; c < count; ++c) update<Op, Total>(total, replica((c + start) & (count - 1)));
  return static_cast<Stored>(total);
}

/// Scratch begins with this much for the team's own state.
inline constexpr int cache_header_bytes = 256;

/// The sizes of the cache, which the host chooses for all teams.
template <class Stored>
struct CacheLayout {
  static constexpr int banks = 32;  // of shared memory
  static constexpr int hot_keys = 64;
  /// Their replicas, and then the keys themselves.
  static constexpr int hot_words = hot_keys * banks + hot_keys;
  Key plane_size;
  int planes;           ///< in a window
  int bytes;            ///< after the header
  int log2_slots = 1;   ///< log2 of a table's slots
  int first_plane = 0;  ///< in a window

  /// The largest table that fits, unless this many updates could not fill it.
  void fit_table(Size updates) {
    log2_slots = std::max(floor_log2(std::min<Size>(bytes / (sizeof(Stored) + sizeof(Key)), updates)), 1);
  }

  /// The most keys in a window.
  [[nodiscard]] KOKKOS_FUNCTION int capacity() const { return bytes / int{sizeof(Stored)} / banks * banks / planes; }

  /// log2 of the replicas in a window of these keys, which will take about this many updates.
  [[nodiscard]] KOKKOS_FUNCTION int log2_replicas(Size keys, Size updates, int spared = 0) const {
    constexpr Size max_replicas = 128;    // beyond this, contention hardly falls any further
    constexpr Size updates_per_slot = 4;  // pay for clearing and flushing it
    return floor_log2(
        Kokkos::min(max_replicas, Kokkos::min<Size>(capacity() - spared, updates / updates_per_slot) / keys));
  }
};

/// Words that scratch holds as they are. FloatScale is the other form.
template <class Word>
struct Unconverted {
  KOKKOS_FORCEINLINE_FUNCTION static bool can_store(Word) { return true; }
  KOKKOS_FORCEINLINE_FUNCTION static Word to_stored(Word word) { return word; }
  KOKKOS_FORCEINLINE_FUNCTION static Word from_stored(Word word) { return word; }
};

enum class TableState { closed, inserting, frozen };

template <UpdateTarget Target, TeamHandle Team>
class BinCache {
  using Op = typename Target::Op;
  using Word = typename Target::Word;
  using Stored = typename Target::Stored;

 public:
  TableState table = TableState::closed;

  KOKKOS_FORCEINLINE_FUNCTION BinCache(const Team& team, const Target& target, const CacheLayout<Stored>& layout)
      : team_(team), target_(target), layout_(layout) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_hot_keys() const { return has_hot_keys_; }

  /// `Hot` looks the key up among the hot ones, which there must be.
  template <bool Hot = false>
  KOKKOS_FORCEINLINE_FUNCTION void add(Key key, Word word) {
    if (const Key offset = key - first_; offset < keys_ && form().can_store(word))
      return add_to_window<Hot>(offset, form().to_stored(word));
    if (key != no_key) add_elsewhere(key, word);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_digit(int plane, Key key, Word word) {
    const Key offset = key - first_, in_window = plane - layout_.first_plane;
    if (offset < keys_ && in_window < Key(layout_.planes)) return add_to_window(in_window * keys_ + offset, word);
    if (key != no_key) add_elsewhere(key + plane * layout_.plane_size, word);
  }

  /// Adds to neighbouring planes, which any window holds, if one holds the key. Returns whether it did.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION bool try_add_digits(int first_plane, Key key, const Word (&digits)[N]) {
    const Key offset = key - first_;
    if (offset >= keys_) return false;
    TALLY_UNROLL
    for (int p = 0; p < N; ++p) add_to_window((first_plane - layout_.first_plane + p) * keys_ + offset, digits[p]);
    return true;
  }

  /// Whether a window is open in which no two lanes of a warp share a word.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_replica_per_lane() const {
    return keys_ > 0 && 1 << log2_replicas_ >= layout_.banks;
  }

  // The whole team makes the calls below together.

  /// Before a window with room for them, chooses its hot keys. sample(note) calls note(key) for each key of a sample.
  template <class Sample>
  KOKKOS_FORCEINLINE_FUNCTION void find_hot_keys(Key first, Key keys, const Sample& sample) {
    constexpr int offset_bits = 18;  // below a key's count
    auto* const counts = reinterpret_cast<Key*>(words());
    TALLY_NO_UNROLL
    for (Key i = team_.rank(); i < keys; i += team_.size()) counts[i] = 0;
    TALLY_NO_UNROLL
    for (int i = team_.rank(); i < layout_.hot_keys; i += team_.size()) hot_offsets()[i] = 0;
    TALLY_NO_UNROLL
    for (int i = team_.rank(); i < layout_.hot_keys * layout_.banks; i += team_.size())
      hot_words()[i] = Op::template identity<Stored>();
    team_.barrier();
    sample([&](Key key) {
      if (const Key offset = key - first; offset < keys)
        update_atomically<Max>(hot_offsets() + class_of(offset),
                               (team_.fetch_add(counts + offset, 1) + 1) << offset_bits | offset, team_);
    });
    team_.barrier();
    TALLY_NO_UNROLL
    for (int i = team_.rank(); i < layout_.hot_keys; i += team_.size()) hot_offsets()[i] &= (1U << offset_bits) - 1;
    has_hot_keys_ = true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void open_window(Key first, Key keys, Size updates) {
    first_ = first;
    keys_ = keys;
    log2_replicas_ = layout_.log2_replicas(keys, updates, has_hot_keys_ ? layout_.hot_words : 0);
    // With a replica for each lane, each lane has its own bank. With fewer, lanes 8 or 16 apart get different ones.
    const int lane = team_.rank() ^ team_.rank() >> 3;
    replica_ = lane & ((1 << log2_replicas_) - 1);
    swizzle_ = 1 << log2_replicas_ < layout_.banks / 2 ? layout_.banks - 1 : 0;
    const int slots = static_cast<int>(round_up((layout_.planes * keys) << log2_replicas_, layout_.banks));
    TALLY_NO_UNROLL
    for (int slot = team_.rank(); slot < slots; slot += team_.size()) words()[slot] = Op::template identity<Stored>();
    team_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void open_table() {
    TALLY_NO_UNROLL
    for (int slot = team_.rank(); slot < slots(); slot += team_.size()) {
      words()[slot] = Op::template identity<Stored>();
      tags()[slot] = no_key;
    }
    table = TableState::inserting;
    team_.barrier();
  }

  /// Ends the cache's use. A barrier must have passed since the last update.
  KOKKOS_FORCEINLINE_FUNCTION void flush() const {
    if (table == TableState::closed) return flush_window();
    TALLY_NO_UNROLL
    for (int slot = team_.rank(); slot < slots(); slot += team_.size()) flush(tags()[slot], words()[slot]);
  }

 private:
  const Team& team_;
  const Target& target_;
  const CacheLayout<Stored>& layout_;
  Key first_ = 0, keys_ = 0, replica_ = 0, swizzle_ = 0;
  int log2_replicas_ = 0;
  bool has_hot_keys_ = false;

  /// How a word becomes a Stored, and back.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION decltype(auto) form() const {
    if constexpr (std::is_same_v<Word, Stored>) {
      return Unconverted<Word>{};
    } else {
      return target_;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int slots() const { return 1 << layout_.log2_slots; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stored* words() const {
    return team_.template scratch<Stored>(cache_header_bytes);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key* tags() const { return reinterpret_cast<Key*>(words() + slots()); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stored* hot_words() const {
    return words() + layout_.bytes / int{sizeof(Stored)} / layout_.banks * layout_.banks - layout_.hot_words;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key* hot_offsets() const {
    return reinterpret_cast<Key*>(hot_words() + layout_.hot_keys * layout_.banks);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key class_of(Key offset) const {
    return offset * golden_ratio / (no_key / layout_.hot_keys + 1);
  }
  /// An XOR swizzle, which keeps keys with a regular stride from causing bank conflicts.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key swizzled(Key slot) const {
    return slot ^ (slot / layout_.banks & swizzle_);
  }

  template <bool Hot = false>
  KOKKOS_FORCEINLINE_FUNCTION void add_to_window(Key offset, Stored word) const {
    Stored* place = words() + swizzled((offset << log2_replicas_) + replica_);
    if constexpr (Hot) {
      if (hot_offsets()[class_of(offset)] == offset)
        place = hot_words() + class_of(offset) * layout_.banks + team_.rank() % layout_.banks;
    }
    update_atomically<Op>(place, word, team_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_elsewhere(Key key, Word word) const {
    const int slot = table == TableState::closed || !form().can_store(word) ? -1 : find(key);
    if (slot >= 0) {
      update_atomically<Op>(words() + slot, form().to_stored(word), team_);
    } else {
      update_atomically<Op>(target_.out.data + key, word);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Key claim(int slot, Key key) const {
    return claim_slot(team_, tags() + slot, key, table == TableState::inserting);
  }

  /// The key's slot, or -1. Neighbouring keys get neighbouring slots, so that the flush coalesces.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int find(Key key) const {
    int slot = static_cast<int>((key + (key >> layout_.log2_slots) * golden_ratio) & (slots() - 1));
    Key tag = claim(slot, key);
    if (tag != key && tag != no_key) tag = claim(slot ^= slots() / 2, key);
    if (tag != key) return tag == no_key && table == TableState::inserting ? slot : -1;
    if constexpr (rounds<Op, Stored> && Team::warp_size > 1) {
      // A floating-point atomic in scratch is a compare-and-swap loop, so a key that repeats gets a slot for each lane.
      constexpr int lane_stride = 389;  // odd and large, so that these slots fall in different banks, far apart
      const int own = (slot + (team_.lane() + 1) * lane_stride) & (slots() - 1);
      tag = claim(own, key);
      if (tag == key || (tag == no_key && table == TableState::inserting)) return own;
    }
    return slot;
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush_window() const {
    // A thread sums the replicas of one key in one row of banks.
    const int log2_summed = Kokkos::min(log2_replicas_, floor_log2(layout_.banks)), summed = 1 << log2_summed;
    const Key sums = keys_ << (log2_replicas_ - log2_summed);
    TALLY_NO_UNROLL
    for (int plane = 0; plane < layout_.planes; ++plane) {
      TALLY_NO_UNROLL
      for (Key i = team_.rank(); i < sums; i += team_.size()) {
        const auto replica = [&](Key c) { return words()[swizzled(((plane * sums + i) << log2_summed) + c)]; };
        flush((layout_.first_plane + plane) * layout_.plane_size + first_ + (i >> (log2_replicas_ - log2_summed)),
              fold_replicas<Op, Stored>(summed, i, replica));
      }
    }
    TALLY_NO_UNROLL
    for (int i = team_.rank(); has_hot_keys_ && i < layout_.hot_keys; i += team_.size()) {
      const auto replica = [&](Key c) { return hot_words()[i * layout_.banks + c]; };
      flush(first_ + hot_offsets()[i], fold_replicas<Op, Stored>(layout_.banks, i, replica));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush(Key key, Stored word) const {
    if (!is_identity<Op>(word)) update_atomically<Op>(target_.out.data + key, form().from_stored(word));
  }
};

}  // namespace tally::detail
