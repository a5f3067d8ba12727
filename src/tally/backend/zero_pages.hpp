// Host memory that reads as zero, and that the operating system backs only where it is written.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#if defined(__linux__) && !defined(TALLY_PORTABLE)
#define TALLY_MAPS_PAGES
#include <sys/mman.h>
#endif

namespace tally::backend {

/// The portable twin is calloc, which behaves so for large blocks on the usual systems, but takes no advice.
class ZeroPages {
 public:
  static constexpr std::size_t page = 4096, huge_page = std::size_t{2} << 20;

  ZeroPages(std::size_t bytes, std::size_t alignment) : mapped_(bytes + alignment) {
#if defined(TALLY_MAPS_PAGES)
    base_ = mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base_ == MAP_FAILED) throw std::bad_alloc();
    madvise(base_, mapped_, MADV_NOHUGEPAGE);  // or one write would back 2 MiB
#else
    base_ = std::calloc(mapped_, 1);
    if (base_ == nullptr) throw std::bad_alloc();
#endif
    void* start = base_;
    std::size_t room = mapped_;
    data_ = static_cast<std::byte*>(std::align(alignment, bytes, start, room));
  }

  ZeroPages(const ZeroPages&) = delete;
  ZeroPages& operator=(const ZeroPages&) = delete;

  ~ZeroPages() {
#if defined(TALLY_MAPS_PAGES)
    munmap(base_, mapped_);
#else
    std::free(base_);
#endif
  }

  [[nodiscard]] std::byte* data() const { return data_; }

  /// Gives back whole pages that hold only zeros, and returns whether it could. When they are next written, they
  /// get huge pages or small ones.
  static bool release([[maybe_unused]] std::byte* first, [[maybe_unused]] std::size_t bytes,
                      [[maybe_unused]] bool then_huge) {
#if defined(TALLY_MAPS_PAGES)
    madvise(first, bytes, then_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return madvise(first, bytes, MADV_DONTNEED) == 0;
#else
    return false;
#endif
  }

 private:
  std::size_t mapped_;
  void* base_;
  std::byte* data_;
};

}  // namespace tally::backend
