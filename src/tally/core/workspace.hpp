// Extra memory that is reused across calls.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <any>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "tally/core/allocator.hpp"
#include "tally/core/arena.hpp"

namespace tally {
namespace detail {

template <class Exec>
concept ExecutionSpace = Kokkos::is_execution_space_v<Exec>;

template <class Exec>
struct Context;

/// Makes the Workspace of a size query, which hands out no memory and counts what is asked of it.
struct DryRun {};

}  // namespace detail

/// It serves one call at a time, on the instance it was made for, and must be destroyed before Kokkos::finalize.
class Workspace {
 public:
  /// Allocates through Kokkos. It grows to what the calls that use it need, and never shrinks.
  template <detail::ExecutionSpace Exec>
  [[gnu::noinline]] explicit Workspace(const Exec& exec)
      : memory_space_(Exec::memory_space::name()),
        allocate_([exec](std::size_t bytes) { return detail::allocate_from_kokkos(exec, bytes); }) {}

  /// The same, through the caller's allocator.
  template <detail::ExecutionSpace Exec>
  Workspace(const Exec& exec, const Allocator& allocator)
      : memory_space_(Exec::memory_space::name()),
        allocate_([exec, allocator](std::size_t bytes) { return detail::allocate_from(allocator, exec, bytes); }) {
    if (!allocator.allocate || !allocator.deallocate) detail::fail("tally::Allocator: set allocate and deallocate");
  }

  /// Wraps the caller's buffer, which is in the instance's memory space, and never allocates. The buffer must outlive
  /// the work that is queued on it, and any plan that is built in it.
  template <detail::ExecutionSpace Exec>
  Workspace(const Exec&, void* data, std::size_t bytes) : memory_space_(Exec::memory_space::name()), wrapped_(bytes) {
    if (!data && bytes > 0) detail::fail("tally::Workspace: the buffer of ", bytes, " bytes is null");
    if (std::align(alignment, 0, data, bytes) == nullptr) return;
    arena_ = {static_cast<std::byte*>(data), static_cast<detail::Size>(bytes / alignment * alignment)};
  }

  /// Wraps a View's memory, and keeps the View alive.
  template <detail::ExecutionSpace Exec, class... Traits>
  Workspace(const Exec& exec, const Kokkos::View<Traits...>& view)
      : Workspace(exec, view.data(), view.size() * sizeof *view.data()) {
    static_assert(Kokkos::SpaceAccessibility<Exec, typename Kokkos::View<Traits...>::memory_space>::accessible,
                  "tally: the execution space cannot reach this View's memory");
    if (view.span() != view.size()) detail::fail("tally::Workspace: the View must be contiguous");
    owner_ = std::shared_ptr<void>(nullptr, [exec, view](void*) { exec.fence("tally::workspace::release"); });
  }

  explicit Workspace(detail::DryRun) : arena_{nullptr, unlimited}, measuring_(true) {}

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) = default;
  Workspace& operator=(Workspace&&) = default;
  [[gnu::noinline]] ~Workspace() = default;

  /// The bytes held now. After a dry run, the bytes of a buffer that would have served, at any alignment.
  [[nodiscard]] std::size_t bytes() const {
    if (measuring_) return peak_ > 0 ? peak_ + alignment : 0;
    std::size_t total = wrapped_ + kept_bytes_;
    for (const detail::Allocation& buffer : buffers_) total += buffer.bytes;
    return total;
  }

  [[nodiscard]] std::string_view memory_space() const { return memory_space_; }

  /// For strategies: the buffer with this number, at least `bytes` long. Its contents are undefined.
  [[gnu::noinline]] std::byte* buffer(std::size_t number, std::size_t bytes) {
    if (!allocate_) detail::fail<Unsupported>("tally::Workspace: one that wraps a buffer cannot grow");
    if (buffers_.size() <= number) buffers_.resize(number + 1);
    detail::Allocation& buffer = buffers_[number];
    if (buffer.bytes < bytes) {
      buffer = {};  // release first, so that the old and the new are never held together
      buffer = allocate_(bytes);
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
  template <class Exec>
  friend struct detail::Context;
  using Size = detail::Size;
  static constexpr std::size_t alignment = detail::Arena::alignment;
  static constexpr Size unlimited = Size{1} << 62;

  /// How much of the workspace a call has taken. A growing one counts buffers, and a wrapped one bytes.
  struct Top {
    std::size_t buffers = 0;
    Size bytes = 0;
  };

  /// A block at the end of a wrapped buffer, for as long as its handle lives.
  struct Reserved {
    std::weak_ptr<std::byte> handle;
    Size begin;
  };

  std::shared_ptr<void> owner_;
  std::string_view memory_space_;
  std::function<detail::Allocation(std::size_t)> allocate_;  // empty unless it grows
  std::vector<detail::Allocation> buffers_;
  detail::Arena arena_;  // the wrapped buffer; `used` is the high-water mark of the current call
  std::vector<Reserved> reserved_;
  std::size_t wrapped_ = 0;
  Size peak_ = 0;
  bool measuring_ = false;
  std::any kept_;
  std::size_t kept_bytes_ = 0;

  /// Where the reusable part of a wrapped buffer ends.
  Size end() {
    while (!reserved_.empty() && reserved_.back().handle.expired()) reserved_.pop_back();
    return reserved_.empty() ? arena_.capacity : reserved_.back().begin;
  }

  [[gnu::noinline]] Size room(Top top) { return allocate_ ? unlimited : std::max<Size>(end() - top.bytes, 0); }

  /// Records that the current call reaches `used` bytes into a wrapped buffer, with `more` about to be reserved.
  void reach(std::string_view strategy, Size used, Size more) {
    const Size needed = std::max(arena_.used, used) + more + arena_.capacity - end();
    if (needed > arena_.capacity) {
      detail::fail<WorkspaceExceeded>(strategy, " needs ", needed, " bytes of the workspace's buffer, which has ",
                                      arena_.capacity, " after alignment; tally::workspace_bytes gives the size");
    }
    arena_.used = std::max(arena_.used, used);
    peak_ = std::max(peak_, needed);
  }

  [[gnu::noinline]] std::byte* take(std::string_view strategy, Top& top, std::size_t bytes) {
    if (allocate_) return buffer(top.buffers++, bytes);
    reach(strategy, top.bytes + detail::Arena::bytes_for<std::byte>(bytes), 0);
    detail::Arena rest{arena_.memory, end(), top.bytes};
    auto* place = rest.take<std::byte>(bytes);
    top.bytes = rest.used;
    return place;
  }

  [[gnu::noinline]] detail::Allocation allocate(std::string_view strategy, std::size_t bytes) {
    if (bytes == 0) return {};
    if (allocate_) return allocate_(bytes);
    const Size size = detail::Arena::bytes_for<std::byte>(bytes), begin = end() - size;
    reach(strategy, 0, size);
    detail::Allocation block{{measuring_ ? nullptr : arena_.memory + begin, [owner = owner_](std::byte*) {}}, bytes};
    reserved_.push_back({block.data, begin});
    return block;
  }
};

}  // namespace tally
