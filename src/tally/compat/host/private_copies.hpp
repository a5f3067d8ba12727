// A duplicated ScatterView on a host: updates go to private blocks, and the merge visits only those that were touched.
// Threads share the merge by block, and take each block's copies in thread order, so its bits repeat from run to run.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tally/compat/host/private_blocks.hpp"
#include "tally/compat/shape.hpp"

namespace tally::compat::detail {

template <class Exec, class Op, class T>
class PrivateCopies {
  using Math = Arithmetic<Op, T>;
  using Blocks = PrivateBlocks<Exec, T>;

  /// A cell holds its value's bits XOR those of the identity, so that fresh memory holds the identity.
  KOKKOS_FORCEINLINE_FUNCTION static T flip(T value) {
    if constexpr (!(adds<Op> && std::is_arithmetic_v<T>)) {
      using Word = std::conditional_t<sizeof(T) % 4 != 0, std::uint8_t,
                                      std::conditional_t<sizeof(T) % 8 != 0, std::uint32_t, std::uint64_t>>;
      constexpr int count = sizeof(T) / sizeof(Word);
      const T identity = Math::identity();
      Word words[count], mask[count];
      memcpy(words, &value, sizeof(T));
      memcpy(mask, &identity, sizeof(T));
      for (int i = 0; i < count; ++i) words[i] ^= mask[i];
      memcpy(static_cast<void*>(&value), words, sizeof(T));
    }
    return value;
  }

 public:
  struct Sink {
    typename Blocks::Handle cells;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sink for_this_thread() const { return {cells.for_this_thread()}; }

    KOKKOS_FORCEINLINE_FUNCTION void update(Place place, const T& value) const {
      T& cell = cells[place];
      T total = flip(cell);
      Math::update(total, value);
      cell = flip(total);
    }

    KOKKOS_FORCEINLINE_FUNCTION void divide(Place place, const T& value) const {
      T& cell = cells[place];
      cell = flip(flip(cell) / value);
    }
  };

  PrivateCopies(const Exec& exec, Size elements) : blocks_(exec, elements) {}

  [[nodiscard]] Sink sink() { return {blocks_.handle()}; }
  [[nodiscard]] std::size_t bytes() const { return blocks_.bytes(); }
  static std::size_t most_bytes(Size elements) { return Blocks::most_bytes(elements); }
  void clear(const Exec& exec) { blocks_.clear(exec); }

  /// Combines the updates into `out`, and also the elements of `extra` if that is not null.
  [[gnu::noinline]] void fold(const Exec& exec, const Elements<T>& out, const T* extra) {
    blocks_.for_blocks("tally::compat::merge", exec, extra != nullptr, [&](Size block) {
      const Interval elements = blocks_.elements(block);
      for (Size i = elements.begin; extra != nullptr && i < elements.end; ++i) Math::update(out[i], extra[i]);
      blocks_.for_copies(block, [&](Interval part, const T* cells) {
        if (out.packed && part.size() == Blocks::length) return merge_whole(out.data + part.begin, cells);
        for (Size i = 0; i < part.size(); ++i) Math::update(out[part.begin + i], flip(cells[i]));
      });
    });
  }

 private:
  Blocks blocks_;

  /// A constant length is what -O2 vectorises.
  [[gnu::noinline]] static void merge_whole(T* __restrict out, const T* __restrict cells) {
    for (Size i = 0; i < Blocks::length; ++i) Math::update(out[i], flip(cells[i]));
  }
};

}  // namespace tally::compat::detail
