// Extra memory that is reused across calls.
#pragma once

#include <Kokkos_Core.hpp>
#include <any>
#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "tally/backend/memory.hpp"

namespace tally {

/// Grows to what the calls that use it need, and never shrinks. It serves one call at a time, on the
/// instance it was made for, and must be destroyed before Kokkos::finalize.
class Workspace {
 public:
  template <class Exec, class = std::enable_if_t<Kokkos::is_execution_space_v<Exec>>>
  [[gnu::noinline]] explicit Workspace(const Exec& exec)
      : memory_space_(Exec::memory_space::name()), allocate_([exec](std::size_t bytes) {
          using Bytes = Kokkos::View<std::byte*, typename Exec::memory_space>;
          auto owner =
              std::make_shared<Bytes>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tally::workspace"), bytes);
          if constexpr (std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>) {
            backend::prefer_huge_pages(owner->data(), bytes);
          }
          return std::shared_ptr<std::byte>(owner->data(), [owner, exec](std::byte*) {
            exec.fence("tally::workspace::release");  // queued kernels may still use it
          });
        }) {}

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) = default;
  Workspace& operator=(Workspace&&) = default;
  ~Workspace() = default;

  /// The bytes held now.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = kept_bytes_;
    for (const Buffer& buffer : buffers_) total += buffer.bytes;
    return total;
  }

  [[nodiscard]] std::string_view memory_space() const { return memory_space_; }

  /// For strategies: the buffer with this number, at least `bytes` long. Its contents are undefined.
  [[gnu::noinline]] std::byte* buffer(std::size_t number, std::size_t bytes) {
    if (buffers_.size() <= number) buffers_.resize(number + 1);
    Buffer& buffer = buffers_[number];
    if (buffer.bytes < bytes) {
      buffer = {};  // release first, so that the old and the new are never held together
      buffer = {allocate_(bytes), bytes};
    }
    return buffer.data.get();
  }

  /// For strategies: an object that owns `bytes` itself, made once and kept while its size stays the same.
  template <class Object, class Make>
  Object& keep(std::size_t bytes, const Make& make) {
    if (kept_.type() != typeid(Object) || kept_bytes_ != bytes) {
      kept_.reset();
      kept_bytes_ = 0;
      kept_ = make();
      kept_bytes_ = bytes;
    }
    return std::any_cast<Object&>(kept_);
  }

 private:
  struct Buffer {
    std::shared_ptr<std::byte> data;
    std::size_t bytes = 0;
  };

  std::string_view memory_space_;
  std::function<std::shared_ptr<std::byte>(std::size_t)> allocate_;
  std::vector<Buffer> buffers_;
  std::any kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace tally
