// The strategies of tally::sort. TALLY_EACH_TYPE holds the unsigned integer of each width of key.
#include "runtime/sorts.hpp"

#include <array>

#include "tally/sort/argsort.hpp"
#include "tally/sort/sort.hpp"

namespace tally::runtime {
namespace {

using detail::Array;
namespace sorting = detail::sorting;

/// The stride of one element or none means nothing, and kernels want it positive.
template <class T>
Array<T> array_of(void* data, Size size, Size stride) {
  return {static_cast<T*>(data), size, size > 1 ? stride : 1};
}

template <class Tag, class Key>
Report call_as(const SortArrays& arrays, const Options& options) {
  const auto keys = array_of<Key>(arrays.keys, arrays.size, arrays.stride);
  const auto order = key_order<sorting::WordOf<Key>>(arrays.type);
  const AnyRows payload{arrays.payload, sizeof(std::int64_t), arrays.size, keys.row_stride};
  const auto call = [&](const auto&... offsets) {
    if (!arrays.payload)
      return sorting::run<sorting::NoPayload>(arrays.exec, keys, order, {}, Tag{}, options, offsets...);
    return sorting::run<std::int64_t>(arrays.exec, keys, order, {&payload, 1}, Tag{}, options, offsets...);
  };
  return arrays.offsets ? call(Array<const std::int64_t>{arrays.offsets, arrays.offset_count}) : call();
}

/// Only the baseline needs the keys' own type.
template <class Tag, class Word>
Report call(const SortArrays& arrays, const Options& options) {
  if constexpr (std::is_same_v<Tag, KokkosSort> && sizeof(Word) > 2) {
    using Floating = std::conditional_t<sizeof(Word) == 4, float, double>;
    if (is_floating(arrays.type)) return call_as<Tag, Floating>(arrays, options);
    if (key_order<Word>(arrays.type).flip != 0) return call_as<Tag, std::make_signed_t<Word>>(arrays, options);
  }
  return call_as<Tag, Word>(arrays, options);
}

template <class Word>
Report sort_rows(const SortKeys& keys, std::span<const AnyRows> payloads, const Options& options) {
  const auto words = array_of<Word>(keys.data, keys.size, keys.stride);
  const auto order = key_order<Word>(keys.type);
  if (payloads.empty()) return sorting::run<sorting::NoPayload>(keys.exec, words, order, payloads, Auto{}, options);
  const AnyRows& first = payloads.front();
  if (payloads.size() == 1 && first.element_bytes == sizeof(std::int64_t) && first.row.rank == 0 &&
      reinterpret_cast<std::uintptr_t>(first.data) % sizeof(std::int64_t) == 0) {
    return sorting::run<std::int64_t>(keys.exec, words, order, payloads, Auto{}, options);
  }
  return sorting::run<sorting::ByPosition>(keys.exec, words, order, payloads, Auto{}, options);
}

template <class Word>
Report find_order(const SortKeys& keys, std::int64_t* order, const Options& options) {
  return sorting::run_argsort(keys.exec, array_of<Word>(keys.data, keys.size, keys.stride), key_order<Word>(keys.type),
                              array_of<std::int64_t>(order, keys.size, 1), options);
}

template <class Tag, class Word>
constexpr SortStrategy row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  if constexpr (serves_driver) {
    return {Tag::name, tag, summary, traits, call<Tag, Word>};
  } else {
    return {Tag::name, tag, summary, traits, nullptr};  // Python calls sort_rows and find_order
  }
}

}  // namespace

template <class Word>
SortTable sort_table() {
  using S = SortStrategy;
  static constexpr std::array rows{
      row<Auto, Word>("tally::Auto", "the best of these within the memory cap"),
      row<OddEven, Word>("tally::OddEven", "tiles sorted in scratch, then odd-even merges, a kernel to a round",
                         S::quadratic | S::reproducible),
      row<Bitonic, Word>("tally::Bitonic", "a bitonic network, fused in scratch and registers; no extra memory",
                         S::reproducible),
      row<Partition, Word>("tally::Partition", "an in-place sample sort; 5% extra memory"),
      row<Radix, Word>("tally::Radix", "a stable radix sort of the bits in use, into a second copy", S::reproducible),
      row<KokkosSort, Word>("tally::KokkosSort", "Kokkos::sort, the baseline", S::baseline),
      row<Racy, Word>("tally::Racy", "odd-even with no barrier; loses and repeats keys", S::unsafe),
  };
  return {rows, sort_rows<Word>, find_order<Word>};
}

#define TALLY_INSTANTIATE(Word) template SortTable sort_table<Word>();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
