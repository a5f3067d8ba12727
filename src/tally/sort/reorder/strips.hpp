// Gathers or copies the rows of one strip, with neighbouring threads on neighbouring words.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstring>

#include "tally/sort/payload.hpp"
#include "tally/sort/records.hpp"

namespace tally::detail::sorting {

struct CopyRows {
  Strip to, from;
  const Place* order;  ///< null for a plain copy
  Size word, words;    ///< the bytes that a thread copies, and the threads to a row

  KOKKOS_FUNCTION void operator()(Size i) const {
    const Size row = words == 1 ? i : i / words, offset = (i - row * words) * word;
    std::byte* const target = to.data + row * to.stride + offset;
    const std::byte* const source = from.data + (order ? order[row] : row) * from.stride + offset;
    if (word == 4) return copy<std::uint32_t>(target, source);
    if (word == 8) return copy<std::uint64_t>(target, source);
    if (word == 2) return copy<std::uint16_t>(target, source);
    if (word == 1) return copy<std::uint8_t>(target, source);
    KOKKOS_IF_ON_DEVICE((copy<TwoWords>(target, source);))
    KOKKOS_IF_ON_HOST((std::memcpy(target, source, word);))
  }

 private:
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION static void copy(std::byte* target, const std::byte* source) {
    KOKKOS_IF_ON_DEVICE((*reinterpret_cast<Alias<Word>*>(target) = *reinterpret_cast<const Alias<Word>*>(source);))
    KOKKOS_IF_ON_HOST((std::memcpy(target, source, sizeof(Word));))
  }
};

/// Row i of `to` becomes row order[i] of `from`, which is as wide. A host thread copies whole rows.
template <class Exec>
[[gnu::noinline]] void copy_rows(const Exec& exec, Size rows, Strip to, Strip from, const Place* order = nullptr) {
  const Size word = on_host<Exec> ? to.bytes : std::min(to.word(), from.word());
  Kokkos::parallel_for(order ? "tally::sort::reorder::gather" : "tally::sort::reorder::copy",
                       Range<Exec>(exec, 0, rows * (to.bytes / word)),
                       CopyRows{to, from, order, word, to.bytes / word});
}

}  // namespace tally::detail::sorting
