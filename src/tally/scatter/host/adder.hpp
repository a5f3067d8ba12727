// The serial inner loop of `private_bins` and `owner`: one host thread adds into bins that no other thread touches.
//
// Updates are taken in blocks, and a cheap test of each block's indices chooses its loop. A block of one bin is a SIMD
// reduction, a block of long runs is reduced eight updates at a time, one of short runs is interleaved, and any other
// is a plain loop, with software prefetching where the bins are larger than the cache. Every loop is right for any
// indices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tally/backend/memory.hpp"
#include "tally/core/host.hpp"
#include "tally/primitives/thread_reduce.hpp"
#include "tally/scatter/host/heavy_bins.hpp"
#include "tally/scatter/sources.hpp"
#include "tally/scatter/targets.hpp"

namespace tally::detail {

/// Long enough to pay for classifying it, short enough that its digits stay in L1.
inline constexpr int host_block = 256;

/// About one core's L2: bins beyond this are worth prefetching.
inline constexpr std::size_t private_cache_bytes = 512 << 10;

/// The least and the greatest of a block's indices.
template <class Index>
std::pair<Index, Index> block_extremes(const Index* bins) {
  Index low = bins[0], high = low;
  for (int j = 0; j < host_block; ++j) {  // a fixed length and no std::min, so that g++ uses SIMD
    const Index bin = bins[j];
    low = bin < low ? bin : low;
    high = bin > high ? bin : high;
  }
  return {low, high};
}

template <UpdateTarget Target>
class HostAdder {
  using Op = typename Target::Op;
  using Word = typename Target::Word;

 public:
  explicit HostAdder(const Target& target) : target_(target) {}

  template <UpdateSource Source>
  [[gnu::noinline, gnu::flatten]] void add(const Source& source, Interval items) {
    for (Size begin = items.begin; begin < items.end; begin += host_block) {
      const int count = static_cast<int>(std::min<Size>(host_block, items.end - begin));
      add_block(source, begin, count);
      if constexpr (rounds<Op, Word> && sizeof(Word) == 4) spot_check(source, begin, count);
    }
  }

  /// The bins are complete only after this.
  void finish() { heavy_.restore(); }

  /// Whether an update from an array had no row in the target.
  [[nodiscard]] bool dropped() const { return dropped_; }

 private:
  Target target_;
  bool dropped_ = false;
  HeavyBins heavy_;
  std::uint32_t random_ = 1;

  template <UpdateSource Source>
  void spot_check(const Source& source, Size begin, int count) {
    auto sink = [&](Size bin, int c, Word term) {
      if (target_.out.has_row(bin)) heavy_.check(target_.out(bin, c), term);
    };
    random_ = random_ * 1664525 + 1013904223;  // a linear congruential generator
    source.visit(begin + (Size{random_} * count >> 32), sink);
  }

  template <UpdateSource Source>
  void add_one_by_one(const Source& source, Interval items) {
    auto sink = [this, target = target_](Size bin, int c, typename Source::Value value) {
      if (is_array_source<Source> && !target.out.has_row(target.row(bin))) [[unlikely]] {
        dropped_ = true;
      }
      place_update(target, bin, c, value, [&](Size offset, Word word) { update<Op>(target.out.data[offset], word); });
    };
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): stores to the bins cannot alias a copy
    const Source local = source;
    local.visit(items, sink);
  }

  template <UpdateSource Source>
  void add_block(const Source& source, Size begin, int count) {
    add_one_by_one(source, {begin, begin + count});
  }

  template <class Index, class T>
  void add_block(const ArraySource<Index, T>& source, Size begin, int count) {
    if (count < host_block || source.indices.row_stride != 1) return add_one_by_one(source, {begin, begin + count});
    const Size later = begin + 3 * host_block <= source.size() ? begin + 2 * host_block : begin;
    for (int c = 0; c < source.values.columns; ++c) {
      const Block<Index, T> block{&source.indices(begin), &source.indices(later), &source.values(later),
                                  later > begin && target_.out.size() * sizeof(Word) > private_cache_bytes};
      const T* values = &source.values(begin, c);
      T gathered[host_block];
      if (source.values.row_stride != 1) {
        for (int j = 0; j < host_block; ++j) gathered[j] = values[j * source.values.row_stride];
        values = gathered;
      }
      target_.split(*reinterpret_cast<const T(*)[host_block]>(values), SingleLane{}, [&](int plane, const Word* words) {
        Word* out = target_.out.data + plane * target_.out.size() + target_.out.offset(0, c);
        const auto add_plane = [&](auto stride) { add_words(block, words, out, stride, plane > 0); };
        if constexpr (is_extreme<Op> && std::is_floating_point_v<Word>) {
          add_plane(target_.out.row_stride);  // a multiplication is nothing beside their rules for NaN and -0
        } else {
          with_stride(target_.out.row_stride, add_plane);
        }
      });
    }
  }

  /// Passed by reference. A copy is one wide load of several narrow stores, which waits for every update in flight.
  template <class Index, class T>
  struct Block {
    const Index* bins;
    const Index* later_bins;  ///< inputs to prefetch meanwhile
    const T* later_values;
    bool prefetch_bins;  ///< they are larger than the cache, and the next block exists to look ahead into
  };

  static constexpr int group = 8;  // one AVX2 register of 32-bit indices

  /// Adds N updates that lie `Step` apart, and notes any whose bin is out of range.
  template <int N, int Step = 1, class Index, class Stride>
  static void put(const Target& target, const Index* bins, const Word* words, Word* out, Stride stride, bool& dropped) {
    Size rows[N];  // all read before the first store, which might alias them
    unrolled<N>([&](int j) { rows[j] = target.row(static_cast<Size>(bins[j * Step])); });
    unrolled<N>([&](int j) {
      if (target.out.has_row(rows[j])) [[likely]] {
        update<Op>(out[rows[j] * stride], words[j * Step]);
      } else {
        dropped = true;
      }
    });
  }

  /// The commonest loop is a function of its own, so that it has the registers to itself.
  template <class Index, class T, class Stride>
  [[gnu::noinline, gnu::flatten]] void add_plainly(const Block<Index, T>& block, const Word* words, Word* out,
                                                   Stride stride) {
    const Target target = target_;
    bool dropped = false;
    for (Size first = 0; first < host_block; first += 2 * group) {
      unrolled<sizeof(Index) / 4>([&](int line) { backend::prefetch(block.later_bins + first + line * group); });
      unrolled<sizeof(T) / 4>([&](int line) { backend::prefetch(block.later_values + first + line * group); });
      put<group>(target, block.bins + first, words + first, out, stride, dropped);
      put<group>(target, block.bins + first + group, words + first + group, out, stride, dropped);
    }
    dropped_ |= dropped;
  }

  /// Takes turns among eight parts of the block. A run's additions wait for each other, but those of eight runs
  /// overlap, and no branch depends on where a run ends.
  template <class Index, class T>
  [[gnu::noinline, gnu::flatten]] void add_interleaved(const Block<Index, T>& block, const Word* words, Word* out) {
    constexpr int part = host_block / group;
    const Target target = target_;
    bool dropped = false;
    for (Size first = 0; first < part; ++first) {
      backend::prefetch(block.later_bins + first * group);
      backend::prefetch(block.later_values + first * group);
      put<group, part>(target, block.bins + first, words + first, out, Size{1}, dropped);
    }
    dropped_ |= dropped;
  }

  /// `lower` marks a plane below the top one, where most words may be zero.
  template <class Index, class T, class Stride>
  void add_words(const Block<Index, T>& block, const Word* words, Word* out, Stride stride, bool lower) {
    // With more zeros than this, a branch that skips them is predicted.
    constexpr int sparse_zeros = host_block * 7 / 8;
    const Target target = target_;
    const Index* bins = block.bins;
    const auto put_one = [&](Index bin, Word word) { put<1>(target, &bin, &word, out, stride, dropped_); };
    const auto put_group = [&](int first) { put<group>(target, bins + first, words + first, out, stride, dropped_); };
    const auto for_groups = [&](const auto& body) {
      for (int first = 0; first < host_block; first += group) {
        backend::prefetch(block.later_bins + first);
        backend::prefetch(block.later_values + first);
        body(first);
      }
    };
    const auto all_equal = [&](int first, int count) {
      Index differences = 0;
      for (int j = first; j < first + count; ++j) differences |= bins[j] ^ bins[first];
      return differences == 0;
    };

    if (bins[0] == bins[host_block - 1] && all_equal(0, host_block)) {
      for_groups([](int) {});
      put_one(bins[0], static_cast<Word>(fold<Op, Word>(0, host_block, [&](Size j) { return words[j]; })));
    } else if (lower && std::count(words, words + host_block, Word{0}) > sparse_zeros) {
      for (int j = 0; j < host_block; ++j) {
        if (words[j] != 0) put_one(bins[j], words[j]);
      }
    } else if (const int ends = run_ends(bins); is_sum<Op> && stride == 1 && has_short_runs(block, ends)) {
      if constexpr (is_sum<Op>) add_interleaved(block, words, out);
    } else if (ends <= looked_at / group) {
      for_groups([&](int first) {
        if (!all_equal(first, group)) return put_group(first);
        const Word* w = words + first;
        put_one(bins[first], Op::combine(Op::combine(Op::combine(w[0], w[4]), Op::combine(w[1], w[5])),
                                         Op::combine(Op::combine(w[2], w[6]), Op::combine(w[3], w[7]))));
      });
    } else if (block.prefetch_bins && !is_sweep(bins)) {
      constexpr int ahead = 48;  // covers the latency of memory at one update every few cycles
      const auto base = reinterpret_cast<std::uintptr_t>(out);  // an integer, since the row may be out of range
      for_groups([&](int first) {
        unrolled<group>([&](int j) {
          const auto row = static_cast<std::uintptr_t>(target.row(static_cast<Size>(bins[first + j + ahead])));
          backend::prefetch(base + row * stride * sizeof(Word));
        });
        put_group(first);
      });
    } else {
      add_plainly(block, words, out, stride);
    }
  }

  static constexpr int looked_at = 32;

  /// The runs that end among the first few updates.
  template <class Index>
  static int run_ends(const Index* bins) {
    int ends = 0;
    for (int j = 0; j < looked_at; ++j) ends += bins[j] != bins[j + 1] ? 1 : 0;
    return ends;
  }

  /// Whether runs end inside so many groups that a branch for each group would often be mispredicted. The shortest
  /// ones, in bins that miss the cache, gain more by prefetching.
  template <class Index, class T>
  static bool has_short_runs(const Block<Index, T>& block, int ends) {
    constexpr int most_mixed = 2;  // in half a block
    if (ends > looked_at / 2) return false;
    if (ends > looked_at / group) return !block.prefetch_bins || is_sweep(block.bins);
    int mixed = 0;
    unrolled<host_block / 2 / group>([&](int g) { mixed += block.bins[g * group] != block.bins[(g + 1) * group - 1]; });
    return mixed > most_mixed;
  }

  /// Whether the block moves steadily through nearby bins, which the hardware prefetches by itself.
  template <class Index>
  static bool is_sweep(const Index* bins) {
    constexpr int max_advance = 4 * host_block;  // in half a block; sparser accesses skip whole cache lines
    const auto near = [&](int a, int b) { return Bits<Index>(bins[b]) - Bits<Index>(bins[a]) - 1 < max_advance; };
    return near(0, host_block / 2) && near(host_block / 2, host_block - 1);
  }
};

}  // namespace tally::detail
