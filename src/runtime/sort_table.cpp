// The strategies of tally::sort. TALLY_EACH_TYPE holds the unsigned integer of each width of key.
#include "runtime/sorts.hpp"

#include <array>

#include "tally/sort/sort.hpp"

namespace tally::runtime {
namespace {

template <class T>
auto view_of(T* data, Size size, Size stride) {
  return Kokkos::View<T*, Kokkos::LayoutStride, Exec::memory_space>(data, Kokkos::LayoutStride(size, stride));
}

template <class Tag, class Key>
Report call_typed(const SortArrays& arrays, const Options& options) {
  const auto keys = view_of(static_cast<Key*>(arrays.keys), arrays.size, arrays.stride);
  const auto call = [&](const auto&... payload) {
    if (!arrays.offsets) return tally::sort(arrays.exec, keys, payload..., Tag{}, options);
    return sort_segments(arrays.exec, view_of(arrays.offsets, arrays.offset_count, 1), keys, payload..., Tag{},
                         options);
  };
  return arrays.payload ? call(view_of(arrays.payload, arrays.size, arrays.stride)) : call();
}

template <class Tag, class Word>
Report call(const SortArrays& arrays, const Options& options) {
  using Floating = std::conditional_t<sizeof(Word) == 4, float, double>;
  if (is_floating(arrays.type)) return call_typed<Tag, Floating>(arrays, options);
  if (arrays.type == Type::i32 || arrays.type == Type::i64) {
    return call_typed<Tag, std::make_signed_t<Word>>(arrays, options);
  }
  return call_typed<Tag, Word>(arrays, options);
}

template <class Tag, class Word>
constexpr SortStrategy row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  return {Tag::name, tag, summary, traits, call<Tag, Word>};
}

}  // namespace

template <class Word>
std::span<const SortStrategy> sort_strategies() {
  using S = SortStrategy;
  static constexpr std::array rows{
      row<Auto, Word>("tally::Auto", "the best of these within the memory cap"),
      row<OddEven, Word>("tally::OddEven", "tiles sorted in scratch, then odd-even merges, a kernel to a round",
                         S::quadratic | S::reproducible),
      row<Bitonic, Word>("tally::Bitonic", "a bitonic network, fused in scratch and registers; no extra memory",
                         S::reproducible),
      row<Partition, Word>("tally::Partition", "an in-place sample sort that permutes blocks; 5% extra memory"),
      row<KokkosSort, Word>("tally::KokkosSort", "Kokkos::sort, the baseline", S::baseline),
      row<Racy, Word>("tally::Racy", "odd-even with no barrier; loses and repeats keys", S::unsafe),
  };
  return rows;
}

#define TALLY_INSTANTIATE(Word) template std::span<const SortStrategy> sort_strategies<Word>();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
