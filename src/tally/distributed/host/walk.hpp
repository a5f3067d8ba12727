// The inner loops of an exchange whose ranks are one host thread each. Slots need no range check, and the set-up has
// already found whether they miss the cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tally/backend/vector_ops.hpp"
#include "tally/core/host.hpp"
#include "tally/distributed/lists.hpp"
#include "tally/scatter/host/heavy_bins.hpp"

namespace tally::detail {

inline constexpr Size slot_lookahead = 48;     ///< covers the latency of memory at one update every few cycles
inline constexpr Size stream_lookahead = 512;  ///< carries the inputs' prefetching across page boundaries
inline constexpr Size row_lookahead = 24;      ///< the same as the first, for rows
static_assert(slot_lookahead <= ExchangeLists::padding);

inline const std::uint32_t* narrow_slots(const IndexList& list) { return static_cast<const std::uint32_t*>(list.data); }

template <class T>
[[gnu::always_inline]] inline void prefetch_stream(const T* now) {
  backend::prefetch(reinterpret_cast<std::uintptr_t>(now) + stream_lookahead * sizeof(T));
}

/// Calls body(flag), with the flag as a constant.
template <class Body>
void with_flag(bool flag, const Body& body) {
  flag ? body(std::true_type{}) : body(std::false_type{});
}

/// Calls body(columns), as a constant for the vectors of a mesh code.
template <class Body>
void with_width(int columns, const Body& body) {
  if (columns == 2) return body(std::integral_constant<Size, 2>{});
  if (columns == 3) return body(std::integral_constant<Size, 3>{});
  if (columns == 4) return body(std::integral_constant<Size, 4>{});
  body(Size{columns});
}

template <class T>
bool has_packed_rows(const Array<T>& array) {
  return array.row_stride == array.columns && (array.columns == 1 || array.column_stride == 1);
}

/// Combines updates into the output and the ghosts, which are two arrays.
template <ReductionOp Op, class T>
class SlotAdder {
 public:
  /// `others` has a row for each slot after the output's.
  SlotAdder(const Array<T>& out, T* others, Size other_rows)
      : targets_{out, packed(others, other_rows, out.columns)}, owned_(static_cast<std::uint32_t>(out.rows)) {}

  /// Unless `boundary`, every slot must be the output's.
  [[gnu::noinline]] void add(const std::uint32_t* slots, const Array<const T>& values, Interval items, bool boundary,
                             bool scattered) {
    constexpr Size block = 256;  // between two looks for bins that a float sum would outgrow
    const bool packed_rows = has_packed_rows(values) && has_packed_rows(targets_[0]);
    for (Size first = items.begin; first < items.end; first += block) {
      const Interval part{first, std::min(first + block, items.end)};
      if (!packed_rows) {
        add_strided(slots, values, part);
      } else if (values.columns == 1 && part.size() == block) {
        with_flag(boundary, [&](auto mixed) {
          with_flag(scattered, [&](auto ahead) { add_flat<mixed, ahead>(slots + first, values.data + first, block); });
        });
      } else if constexpr (rounds<Op, T>) {
        with_width(values.columns, [&](auto width) { add_rows(slots, values.data, part, width, scattered); });
      } else {
        add_rows(slots, values.data, part, Size{values.columns}, scattered);
      }
      if constexpr (rounds<Op, T> && sizeof(T) == 4) {
        random_ = random_ * 1664525 + 1013904223;  // a linear congruential generator
        const Size i = first + (Size{random_} * part.size() >> 32);
        for (int c = 0; c < values.columns; ++c) heavy_.check(place(slots[i], c), values(i, c));
      }
    }
  }

  /// The sums are complete only after this.
  void finish() { std::exchange(heavy_, {}).restore(); }

 private:
  Array<T> targets_[2];
  std::uint32_t owned_;
  HeavyBins heavy_;
  std::uint32_t random_ = 1;

  /// It indexes a table, because a branch on the slot's owner is unpredictable in a graph.
  T& place(std::uint32_t slot, int column) const {
    const std::uint32_t other = slot >= owned_ ? 1 : 0;
    return targets_[other](slot - other * owned_, column);
  }

  template <bool Mixed, bool Ahead>
  void add_flat(const std::uint32_t* slots, const T* values, Size count) const {
    constexpr int group = 8;
    const std::uint32_t owned = owned_;
    const std::uintptr_t bases[] = {reinterpret_cast<std::uintptr_t>(targets_[0].data),
                                    reinterpret_cast<std::uintptr_t>(targets_[1].data) - owned * sizeof(T)};
    const auto address = [&](std::uint32_t slot) { return bases[Mixed ? slot >= owned : 0] + slot * sizeof(T); };
    for (Size first = 0; first < count; first += group) {
      prefetch_stream(slots + first);
      prefetch_stream(values + first);
      unrolled<group>([&](int j) __attribute__((always_inline)) {
        if constexpr (Ahead) backend::prefetch(address(slots[first + j + slot_lookahead]));
        update<Op>(*reinterpret_cast<T*>(address(slots[first + j])), values[first + j]);  // NOLINT(*-no-int-to-ptr)
      });
    }
  }

  template <class Width>
  void add_rows(const std::uint32_t* slots, const T* values, Interval items, Width width, bool scattered) const {
    const std::uint32_t owned = owned_;
    T* const bases[] = {targets_[0].data, targets_[1].data};
    const auto row_of = [&](std::uint32_t slot) {
      return bases[slot >= owned] + (slot - (slot >= owned) * owned) * width;
    };
    for (Size i = items.begin; i < items.end; ++i) {
      if (scattered) backend::prefetch_row(row_of(slots[i + row_lookahead]), width);
      prefetch_stream(values + i * width);
      T* __restrict const row = row_of(slots[i]);
      const T* __restrict const terms = values + i * width;
      for (Size c = 0; c < width; ++c) update<Op>(row[c], terms[c]);
    }
  }

  void add_strided(const std::uint32_t* slots, const Array<const T> values, Interval items) const {
    for (int c = 0; c < values.columns; ++c) {
      for (Size i = items.begin; i < items.end; ++i) update<Op>(place(slots[i], c), values(i, c));
    }
  }
};

}  // namespace tally::detail
