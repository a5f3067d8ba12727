// Where extra memory comes from, and the handle that gives it back.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>

#include "tally/backend/memory.hpp"
#include "tally/core/errors.hpp"

namespace tally {

/// The caller's allocator, for a Workspace.
struct Allocator {
  /// Returns memory in the instance's space, aligned to at least 16 bytes. It may throw, or return null.
  std::function<void*(std::size_t bytes)> allocate;
  std::function<void(void* data, std::size_t bytes)> deallocate;
  /// Set this if freed memory is reused only after the work already queued on the instance, as with cudaFreeAsync.
  /// Otherwise tally fences the instance before it deallocates.
  bool stream_ordered = false;
};

namespace detail {

/// Memory that is given back when the last copy of this handle is destroyed.
struct Allocation {
  std::shared_ptr<std::byte> data;
  std::size_t bytes = 0;

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data.get());
  }
};

template <class Exec>
Allocation allocate_from_kokkos(const Exec& exec, std::size_t bytes) {
  using Bytes = Kokkos::View<std::byte*, typename Exec::memory_space>;
  auto owner =
      std::make_shared<Bytes>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tally::workspace"), bytes);
  if constexpr (std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>) {
    backend::prefer_huge_pages(owner->data(), bytes);
  }
  // Queued kernels may still use the memory when the handle goes.
  return {{owner->data(), [owner, exec](std::byte*) { exec.fence("tally::workspace::release"); }}, bytes};
}

template <class Exec>
Allocation allocate_from(const Allocator& allocator, const Exec& exec, std::size_t bytes) {
  auto* data = static_cast<std::byte*>(allocator.allocate(bytes));
  if (!data) throw std::bad_alloc();
  const auto release = [allocator, exec, bytes](std::byte* place) {
    if (!allocator.stream_ordered) exec.fence("tally::workspace::release");
    allocator.deallocate(place, bytes);
  };
  Allocation allocation{{data, release}, bytes};
  if (!backend::is_wide_aligned(data)) {
    fail("tally::Allocator: allocate returned memory that is not aligned to ", backend::wide_bytes, " bytes");
  }
  return allocation;
}

}  // namespace detail
}  // namespace tally
