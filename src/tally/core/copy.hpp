// Copies between the host and an instance's memory. Both wait for the copy.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/core/context.hpp"

namespace tally::detail {

template <class ToSpace, class FromSpace, class Exec>
[[gnu::noinline]] void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  using Kokkos::MemoryUnmanaged;
  Kokkos::deep_copy(exec, Kokkos::View<char*, ToSpace, MemoryUnmanaged>(static_cast<char*>(to), bytes),
                    Kokkos::View<const char*, FromSpace, MemoryUnmanaged>(static_cast<const char*>(from), bytes));
  exec.fence("tally::copy");
}

template <class Exec, class T>
void copy_to_host(const Exec& exec, T* host, const T* device, Size count) {
  copy_bytes<Kokkos::HostSpace, typename Exec::memory_space>(exec, host, device, count * sizeof(T));
}

template <class Exec, class T>
void copy_to_device(const Exec& exec, T* device, const T* host, Size count) {
  copy_bytes<typename Exec::memory_space, Kokkos::HostSpace>(exec, device, host, count * sizeof(T));
}

}  // namespace tally::detail
