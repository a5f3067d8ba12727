// Replication of a small target on a GPU. Atomics on one cache line run one at a time, so each team updates one of
// several replicas, chosen by its number, and a flush adds them to the target.
//
// In the flush a thread takes one element of a few replicas. Invariant: the target combined with all its replicas is
// the result so far, and a flush leaves every replica at the identity.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "tally/backend/active_lanes.hpp"
#include "tally/compat/recycled.hpp"
#include "tally/compat/shape.hpp"
#include "tally/compat/shared.hpp"

namespace tally::compat::detail {

/// How many replicas a target gets, and how far apart.
struct Replication {
  static constexpr Size budget_bytes = 4 << 20;  // stays in the L2 cache, and is flushed in a few microseconds
  static constexpr int most = 128;               // about one for each multiprocessor
  static constexpr int least = 8;                // a target too large for this many has little contention
  static constexpr Size line_bytes = 128;        // replicas that shared a line would still contend

  int count = 1;  ///< a power of two
  Size stride = 0;

  Replication() = default;
  Replication(Size elements, Size element_bytes)
      : stride(round_up(elements, std::max<Size>(line_bytes / element_bytes, 1))) {
    const Size fit = elements > 0 ? budget_bytes / (stride * element_bytes) : 0;
    if (fit >= least) count = static_cast<int>(std::bit_floor<std::uint64_t>(std::min<Size>(fit, most)));
  }

  /// The first element of the calling team's replica.
  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Size mine() const {
    return (backend::ActiveLanes<Exec>::team() & (count - 1)) * static_cast<unsigned>(stride);
  }
};

/// Uninitialised memory for the replicas of one target.
template <class Device>
struct ReplicaMemory : Recyclable {
  Kokkos::View<std::byte*, typename Device::memory_space> memory;

  ReplicaMemory(const typename Device::execution_space& exec, Size size)
      : memory(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tally::compat::replicas"), size) {}
  [[nodiscard]] std::size_t bytes() const override { return memory.size(); }
};

template <class Device, class Op, class T>
class Replicas {
  using Exec = typename Device::execution_space;
  using Math = Arithmetic<Op, T>;

 public:
  /// A flush must recognise the identity, and a division of integers cannot be put off.
  static constexpr bool possible = !on_host<Exec> && backend::ActiveLanes<Exec>::cooperative &&
                                   std::equality_comparable<T> &&
                                   !(std::is_same_v<Op, ScatterProd> && std::is_integral_v<T>);

  Replicas() = default;

  /// For a target whose elements lie among `span` in memory. A large one gets none.
  Replicas(const Exec& exec, Size span) : layout_(span, sizeof(T)) {
    if constexpr (possible) {
      if (layout_.count == 1) return;
      const auto bytes = static_cast<Size>(most_bytes(span));
      const Recyclable::Key key{Kokkos::Tools::Experimental::device_id(exec), bytes};
      const auto& spare = owner_.emplace<Recycled>().template acquire<ReplicaMemory<Device>>(key, exec, bytes);
      data_ = reinterpret_cast<T*>(spare.memory.data());
      clear(exec);
    }
  }

  /// Where the calling thread sends an update of `place`, which lies in the target that begins at `target`.
  KOKKOS_FORCEINLINE_FUNCTION T* redirect(T* target, T* place) const {
    return (data_ != nullptr ? data_ + layout_.template mine<Exec>() : target) + (place - target);
  }

  void clear([[maybe_unused]] const Exec& exec) const {
    if constexpr (possible) {
      if (data_ != nullptr) reset_all<Math>(exec, Elements<T>{data_, size()});
    }
  }

  void flush([[maybe_unused]] const Exec& exec, [[maybe_unused]] T* target) const {
    if constexpr (possible) {
      if (data_ == nullptr) return;
      Kokkos::parallel_for("tally::compat::flush", Kokkos::RangePolicy<Exec>(exec, 0, size() / Replication::least),
                           Flush{target, data_, static_cast<int>(layout_.stride)});
    }
  }

  [[nodiscard]] std::size_t bytes() const { return data_ != nullptr ? size() * sizeof(T) : 0; }

  static std::size_t most_bytes(Size span) {
    const Replication layout(span, sizeof(T));
    return possible && layout.count > 1 ? std::bit_ceil<std::size_t>(layout.count * layout.stride * sizeof(T)) : 0;
  }

  struct Flush {
    T *target, *replicas;
    int stride;

    KOKKOS_FUNCTION void operator()(int task) const {
      const int element = task % stride;
      T* first = replicas + (task - element) * Replication::least + element;
      T values[Replication::least], total = Math::identity();
      TALLY_UNROLL
      for (int r = 0; r < Replication::least; ++r) values[r] = first[r * stride];
      TALLY_UNROLL
      for (int r = 0; r < Replication::least; ++r) {
        if (values[r] == Math::identity()) continue;
        Math::update(total, values[r]);
        first[r * stride] = Math::identity();
      }
      // Gaps in the target, and the padding past its end, hold the identity and are never written.
      if (!(total == Math::identity())) Math::update_atomically(target + element, total);
    }
  };

 private:
  Replication layout_;
  T* data_ = nullptr;
  Shared owner_;

  [[nodiscard]] Size size() const { return layout_.count * layout_.stride; }
};

}  // namespace tally::compat::detail
