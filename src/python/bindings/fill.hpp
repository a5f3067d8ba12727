// What a new output starts with.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "python/bindings/session.hpp"
#include "runtime/any_sums.hpp"
#include "tally/core/for_each.hpp"
#include "tally/core/host.hpp"
#include "tally/primitives/indices.hpp"

namespace tally::python {

/// The bits of an operation's identity. For a complex type, those of the real part.
inline std::uint64_t identity_bits(runtime::Type type, runtime::Operation op) {
  using runtime::Operation;
  using runtime::Type;
  const bool least = op == Operation::min || op == Operation::argmin;
  if (!least && op != Operation::max && op != Operation::argmax && op != Operation::product) return 0;
  const auto pick = [&](std::uint64_t one, std::uint64_t highest, std::uint64_t lowest) {
    return op == Operation::product ? one : least ? highest : lowest;
  };
  switch (part_of(type)) {
    case Type::f16:
      return pick(0x3c00, 0x7c00, 0xfc00);
    case Type::bf16:
      return pick(0x3f80, 0x7f80, 0xff80);
    case Type::f32:
      return pick(0x3f800000, 0x7f800000, 0xff800000);
    case Type::f64:
      return pick(0x3ffULL << 52, 0x7ffULL << 52, 0xfffULL << 52);
    case Type::i32:
      return pick(1, 0x7fffffff, 0x80000000);
    default:
      return pick(1, ~0ULL >> 1, 1ULL << 63);
  }
}

template <class Word>
struct FillWords {
  Word* words;
  Word value;
  KOKKOS_FUNCTION void operator()(Size i) const { words[i] = value; }
};

template <class Space, class Word>
void fill_words(const Space& exec, Word* words, Size count, Word value) {
  if constexpr (detail::on_host<Space>) {
    const int threads = detail::threads_for(exec, count / 8);  // a store costs far less than an update
    const auto fill_share = [&](int thread) {
      const detail::Interval part = detail::share(count, thread, threads);
      value == 0 ? std::fill_n(words + part.begin, part.size(), Word{})
                 : std::fill_n(words + part.begin, part.size(), value);
    };
    threads == 1 ? fill_share(0) : detail::run_tasks("tally::python::fill", exec, threads, fill_share);
  } else if (value == 0) {
    Kokkos::deep_copy(exec, Kokkos::View<Word*, Space, Kokkos::MemoryUnmanaged>(words, count), Word{});
  } else {
    Kokkos::parallel_for("tally::python::fill", detail::Range<Space>(exec, 0, count), FillWords<Word>{words, value});
  }
}

/// Sets every element of an array without gaps. An element of 16 bytes can only be cleared.
inline void fill(const Exec& exec, const runtime::AnyArray& out, std::uint64_t bits) {
  const Size bytes = bytes_of(out.type), count = out.array.size();
  if (count == 0) return;
  if (bytes == 2) return fill_words(exec, out.as<std::uint16_t>().data, count, static_cast<std::uint16_t>(bits));
  if (bytes == 4) return fill_words(exec, out.as<std::uint32_t>().data, count, static_cast<std::uint32_t>(bits));
  fill_words(exec, out.as<std::uint64_t>().data, count * bytes / 8, bits);
}

/// The library's gather leaves a row as it was where its index is out of range. In a new output that would be garbage.
struct ClearMissedRows {
  detail::AnyIndices indices;
  std::uint16_t* out;
  Size row_words;

  KOKKOS_FUNCTION void operator()(Size i) const {
    if (indices(i) < indices.bins) return;
    for (Size word = 0; word < row_words; ++word) out[i * row_words + word] = 0;
  }
};

inline void clear_missed_rows(const Exec& exec, const runtime::IndexArray& indices, Size rows,
                              const runtime::AnyArray& out) {
  const auto any = std::visit([&](const auto& list) { return detail::AnyIndices(list, rows); }, indices);
  detail::for_each_index(
      "tally::python::clear", exec, any.count,
      ClearMissedRows{any, out.as<std::uint16_t>().data, out.array.columns * bytes_of(out.type) / 2});
}

}  // namespace tally::python
