// The sorts that the benchmark times, behind one signature.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "tally/core/half.hpp"

namespace sort_benchmark {

using Exec = Kokkos::DefaultExecutionSpace;
using Size = std::int64_t;
inline constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

template <class T>
using Vector = Kokkos::View<T*, Exec::memory_space>;

template <class T>
Vector<T> allocate(Size count) {
  return Vector<T>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "sort_benchmark"), count);
}

/// Of a payload.
template <class Key>
using Word = std::conditional_t<sizeof(Key) <= 4, std::uint32_t, std::uint64_t>;

template <class Key>
struct Arrays {
  Vector<Key> keys;
  Vector<Word<Key>> payload;  ///< may be empty
  Vector<int> offsets;        ///< empty for one whole sort
};

template <class Key>
struct Contender {
  std::string name;
  /// Sorts the arrays that the contender was made for, and returns those that hold the result.
  std::function<Arrays<Key>()> sort;
  std::function<std::size_t()> extra_bytes = nullptr;  ///< where known
};

/// `strategy` is auto, bitonic, partition or radix; `uncapped`, which is auto with any memory; or `stable`.
template <class Key>
Contender<Key> tally_contender(const std::string& strategy, const Arrays<Key>& arrays);

/// CUB on CUDA; vqsort and IPS4o on a host. Each has its memory allocated beforehand.
template <class Key>
std::vector<Contender<Key>> peers(const Arrays<Key>& arrays);

struct Particles {
  static constexpr int count = 7;
  Vector<int> cells;
  Vector<double> arrays[count];
};

/// These keep their extra memory from call to call.
std::function<void(const Particles&)> tally_particle_sort();
std::function<void(const Vector<double>&, const Vector<Size>&)> tally_argsort();

}  // namespace sort_benchmark
