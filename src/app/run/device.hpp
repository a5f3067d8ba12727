// The backend that this binary serves, and moving data to and from it.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "app/data/inputs.hpp"
#include "app/run/host_threads.hpp"
#include "runtime/space.hpp"

namespace tally::app {

template <class T>
using Vector = Kokkos::View<T*, Exec::memory_space>;

/// Elements that are staged on the host at a time, so that an input may fill the device.
inline constexpr Size piece_size = Size{1} << 24;

/// Uninitialised memory on the device.
template <class T>
Vector<T> allocate(const std::string& label, Size count) {
  return Vector<T>(Kokkos::view_alloc(Exec{}, Kokkos::WithoutInitializing, "tally::driver::" + label), count);
}

/// Copies between any two of host and device memory, and waits.
void copy_bytes(void* to, const void* from, Size bytes, bool to_device, bool from_device);

template <class T>
void to_device(T* device, std::span<const T> host) {
  copy_bytes(device, host.data(), host.size_bytes(), true, false);
}

template <class T>
void to_host(std::span<T> host, const T* device) {
  copy_bytes(host.data(), device, host.size_bytes(), false, true);
}

/// Fills device memory a piece at a time; read(first, piece) gives the numbers.
void upload(Span device, const std::function<void(Size, Span)>& read);
Buffer download(Span device);

/// A hash of device memory that depends on each byte and its position. Only ever compared with itself.
std::uint64_t fingerprint(const void* device, Size bytes);

}  // namespace tally::app
