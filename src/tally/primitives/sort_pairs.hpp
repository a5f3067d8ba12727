// Orders updates by bin: a stable least-significant-digit radix sort of (bin, position) pairs, on the bits in use.
// It does no more than one look at indices that are in order already. Extra memory: 16 bytes for each update, or 8
// where one pass is enough.
#pragma once

#include <algorithm>
#include <bit>

#include "tally/core/context.hpp"
#include "tally/primitives/gpu/multisplit.hpp"
#include "tally/primitives/host/multisplit.hpp"

namespace tally::detail {

/// With more, a GPU's writes coalesce worse than another pass costs.
inline constexpr int gpu_digit_bits = 9;
/// A host thread's open cache lines, one for each digit, then stay in its private caches.
inline constexpr int host_digit_bits = 11;

inline constexpr auto ignore_order = [](const IndexOrder*) {};

template <class Exec>
class PairSort {
 public:
  /// With `few_passes`, as where launches matter more than the sort's own speed, a GPU takes the widest digits.
  PairSort(const Exec& exec, const AnyIndices& indices, bool few_passes = false) : indices_(indices) {
    // An index that is out of range becomes `bins`, and sorts last.
    const int key_bits = std::max(1, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(indices.bins))));
    passes_ = static_cast<int>(divide_up(key_bits, on_host<Exec> ? host_digit_bits
                                                   : few_passes  ? PlacePairs::most_bits
                                                                 : gpu_digit_bits));
    bits_ = static_cast<int>(divide_up(key_bits, passes_));
    if constexpr (on_host<Exec>) {
      parts_ = threads_for(exec, indices.count);
    } else {
      const backend::Limits limits = backend::limits(exec);
      const Size tiles = divide_up(indices.count, multisplit_team_size(limits, bits_) * multisplit_items);
      parts_ = static_cast<int>(std::clamp<Size>(tiles, 1, 2 * limits.processors));
    }
  }

  [[nodiscard]] int passes() const { return passes_; }
  [[nodiscard]] std::size_t bytes() const { return (pair_count() + word_pairs()) * sizeof(BinAndPosition); }

  /// Takes the memory, without launching anything.
  void reserve(Context<Exec>& context) { memory_ = context.template take<BinAndPosition>(pair_count() + word_pairs()); }

  struct Result {
    const BinAndPosition* pairs;  ///< sorted, if `order` is shuffled, and otherwise not written
    const IndexOrder* order;      ///< in the instance's memory
  };

  /// On a GPU, it calls looked(order) after the launch that finds whether the indices are clustered.
  [[gnu::noinline]] Result run(const Exec& exec, bool clustered_will_do,
                               Callback<void(const IndexOrder*)> looked = ignore_order) const {
    auto* const words = reinterpret_cast<Position*>(memory_ + pair_count());
    Multisplit split{
        indices_,         nullptr, nullptr, 0, bits_, parts_, words + 1, reinterpret_cast<IndexOrder*>(words),
        clustered_will_do};
    for (int pass = 0; pass < passes_; ++pass, split.shift += bits_) {
      split.from = split.to;
      split.to = memory_ + pass % 2 * indices_.count;
      if constexpr (on_host<Exec>) {
        multisplit_on_host(exec, split);
      } else {
        count_on_gpu(exec, backend::limits(exec), split);
        if (pass == 0) looked(split.order);
        place_on_gpu(exec, backend::limits(exec), split);
      }
    }
    return {split.to, split.order};
  }

 private:
  [[nodiscard]] Size pair_count() const { return indices_.count * std::min(passes_, 2); }
  [[nodiscard]] Size word_pairs() const { return divide_up(1 + Multisplit::words(parts_, bits_), 2); }

  AnyIndices indices_;
  int passes_, bits_, parts_;
  BinAndPosition* memory_ = nullptr;
};

}  // namespace tally::detail
