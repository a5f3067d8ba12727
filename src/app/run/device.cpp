#include "app/run/device.hpp"

#include "runtime/mix.hpp"
#include "tally/core/context.hpp"

namespace tally::app {

void copy_bytes(void* to, const void* from, Size bytes, bool to_device, bool from_device) {
  using OnDevice = Kokkos::View<char*, Exec::memory_space, Kokkos::MemoryUnmanaged>;
  using OnHost = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
  const Exec exec;
  const auto copy_to = [&](const auto& target) {
    char* source = const_cast<char*>(static_cast<const char*>(from));
    if (from_device) {  // NOLINT(bugprone-branch-clone): the same only where the device is the host
      Kokkos::deep_copy(exec, target, OnDevice(source, bytes));
    } else {
      Kokkos::deep_copy(exec, target, OnHost(source, bytes));
    }
  };
  if (to_device) {  // NOLINT(bugprone-branch-clone): likewise
    copy_to(OnDevice(static_cast<char*>(to), bytes));
  } else {
    copy_to(OnHost(static_cast<char*>(to), bytes));
  }
  exec.fence("tally::driver::copy");
}

void upload(Span device, const std::function<void(Size, Span)>& read) {
  constexpr Size piece = Size{1} << 20;  // small beside a rank's part, however many ranks there are
  const Buffer buffer(device.type, std::min(piece, device.size));
  for (Size first = 0; first < device.size; first += piece) {
    const Span numbers = buffer.first(std::min(piece, device.size - first));
    read(first, numbers);
    to_device<std::byte>(device.subspan(first, numbers.size).data, numbers.bytes());
  }
}

Buffer download(Span device) {
  Buffer host(device.type, device.size);
  to_host(host.span().bytes(), device.data);
  return host;
}

std::uint64_t fingerprint(const void* device, Size bytes) {
  const auto* words = static_cast<const std::uint32_t*>(device);
  std::uint64_t hash = 0, tail = 0;
  if (bytes % 4 > 0) copy_bytes(&tail, words + bytes / 4, bytes % 4, false, true);
  Kokkos::parallel_reduce(
      "tally::driver::fingerprint", detail::Range<Exec>(Exec{}, 0, bytes / 4),
      KOKKOS_LAMBDA(Size i, std::uint64_t& sum) { sum += mix(mix(i) + words[i]); }, hash);
  return hash + mix(tail);
}

}  // namespace tally::app
