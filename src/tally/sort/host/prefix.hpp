// A stable order on a host, for keys that are too far apart to count. Each key's *prefix*, as many of its highest bits
// in use as fit, is packed above its position, and `partition` sorts those words. Keys that share a prefix, which is
// rare unless they are equal, are then sorted by their other bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "tally/backend/vector_sort.hpp"
#include "tally/sort/host/counting.hpp"
#include "tally/sort/packed.hpp"

namespace tally::detail::sorting {

template <class Exec, class Key>
class HostPrefixSort {
  using Word = std::uint64_t;

 public:
  HostPrefixSort(const Context<Exec>& context, const BareKeys<Key>& keys, CodeBounds bounds)
      : context_(context),
        keys_(keys),
        threads_(threads_for(context.exec, keys.size)),
        low_(bounds.low),
        position_bits_(bits_for(keys.size)),
        shift_(std::max(0, static_cast<int>(std::bit_width(bounds.high - bounds.low)) + position_bits_ - 64)) {}

  /// Any exception comes before the first write to the keys or to `order`, which may be null.
  void run(Place* order, bool sort_keys, Arena arena) const {
    auto* const words = arena.take<Word>(keys_.size);
    for_each("tally::sort::prefix::pack",
             [=](const auto& self, Size i) { words[i] = self.pack(self.code(i) >> self.shift_, i); });
    WordSorter<Exec>(context_, keys_.size).sort(words, arena);
    if (shift_ > 0) break_ties(words);
    for_each("tally::sort::prefix::unpack", [=](const auto& self, Size i) {
      const Place position = self.position(words[i]);
      if (order) order[i] = position;
      if (sort_keys) words[i] = self.shift_ > 0 ? self.code(position) : self.prefix(words[i]);
    });
    if (!sort_keys) return;
    for_each("tally::sort::prefix::keys", [=](const auto& self, Size i) {
      self.keys_.set(i, {self.keys_.order.decode(static_cast<Key>(words[i] + self.low_)), {}});
    });
  }

 private:
  [[nodiscard]] Word code(Size position) const { return keys_.order.encode(keys_.get(position).key) - low_; }
  [[nodiscard]] Word pack(Word bits, Word position) const { return bits << position_bits_ | position; }
  [[nodiscard]] Word prefix(Word word) const { return word >> position_bits_; }
  [[nodiscard]] Place position(Word word) const { return static_cast<Place>(word & ((Word{1} << position_bits_) - 1)); }

  /// Calls body(*this, i) for each key, with copies that no store can change.
  template <class Body>
  void for_each(const char* label, const Body& body) const {
    run_tasks(label, context_.exec, threads_, [&](int thread) {
      const HostPrefixSort self = *this;
      const Body step = body;
      const Interval own = share(keys_.size, thread, threads_);
      for (Size i = own.begin; i < own.end; ++i) step(self, i);
    });
  }

  /// Each thread takes whole runs of one prefix.
  void break_ties(Word* words) const {
    std::vector<Word*> starts(threads_ + 1, words);
    for (int thread = 0; thread < threads_; ++thread) {
      Word* const last = words + share(keys_.size, thread, threads_).end - 1;
      starts[thread + 1] = std::upper_bound(last, words + keys_.size, pack(prefix(*last), position(~Word{0})));
    }
    run_tasks("tally::sort::prefix::ties", context_.exec, threads_, [&](int thread) {
      const backend::VectorSort vector_sort;
      const Word rest = (Word{1} << shift_) - 1;
      for (Word *run = starts[thread], *end = run; run < starts[thread + 1]; run = end) {
        while (end < starts[thread + 1] && prefix(*end) == prefix(*run)) ++end;
        if (end - run == 1) continue;
        for (Word* word = run; word < end; ++word) *word = pack(code(position(*word)) & rest, position(*word));
        if (!std::is_sorted(run, end)) vector_sort(run, end - run);
      }
    });
  }

  Context<Exec> context_;
  BareKeys<Key> keys_;
  int threads_;
  Word low_;
  int position_bits_;
  int shift_;  ///< the bits in use below the prefix
};

}  // namespace tally::detail::sorting
