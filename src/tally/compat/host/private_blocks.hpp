// Privatization on demand. Each host thread has its own copy of the target in address space, of which only the blocks
// that it touches get memory. An update marks its block in a table of the thread's own, as a garbage collector marks
// cards: one store, with no branch or call that would disturb the user's kernel. Merging and clearing visit the marked
// blocks alone.
//
// The mark is by an update's anchor, so that a row needs one, and therefore also covers the first few cells of the next
// block. Invariant: every cell that no mark covers is all zero bits.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tally/backend/thread_number.hpp"
#include "tally/backend/zero_pages.hpp"
#include "tally/compat/recycled.hpp"
#include "tally/compat/shape.hpp"
#include "tally/core/host.hpp"

namespace tally::compat::detail {

/// As a type of its own, it cannot alias the user's data.
enum class Mark : std::uint8_t { untouched, touched };

/// The copies and marks of all threads, as bytes.
class ThreadCopies : public Recyclable {
  using Pages = backend::ZeroPages;

 public:
  struct Sizes {
    int threads;
    Size blocks, block_bytes, overhang_bytes;
  };
  const Sizes sizes;

  explicit ThreadCopies(const Sizes& given)
      : sizes(given),
        copy_bytes_(round_up(sizes.blocks * sizes.block_bytes + sizes.overhang_bytes, alignment())),
        pages_(sizes.threads * copy_bytes_, alignment()),
        marks_(sizes.threads * mark_stride()),
        history_(sizes.threads, History{std::vector<Backing>(sizes.blocks)}) {}

  ThreadCopies(const ThreadCopies&) = delete;
  ThreadCopies& operator=(const ThreadCopies&) = delete;
  ~ThreadCopies() override { report(0); }

  /// Marks are written all the time, so two threads' share no pair of cache lines.
  [[nodiscard]] Size mark_stride() const { return sizes.blocks + 128; }
  [[nodiscard]] Size copy_bytes() const { return copy_bytes_; }
  [[nodiscard]] Mark* marks(int thread) { return marks_.data() + thread * mark_stride(); }
  [[nodiscard]] std::byte* copy(int thread) const { return pages_.data() + thread * copy_bytes_; }

  [[gnu::noinline]] void clear(int thread) {
    History& history = history_[thread];
    Mark* mark = marks(thread);
    Size touched = 0;
    for (Size block = 0; block < sizes.blocks; ++block) {
      if (mark[block] == Mark::untouched) continue;
      std::byte *first = copy(thread) + block * sizes.block_bytes, *next = first + sizes.block_bytes;
      // Writing an overhang that is zero already could give memory to a page for nothing.
      const bool overhangs =
          mark[block + 1] == Mark::untouched &&
          std::any_of(next, next + sizes.overhang_bytes, [](std::byte b) { return b != std::byte{}; });
      std::memset(first, 0, sizes.block_bytes + (overhangs ? sizes.overhang_bytes : 0));
      mark[block] = Mark::untouched;
      history.backing[block] = std::max(history.backing[block], Backing::small);
      ++touched;
    }
    if (touched > 0 && sizes.block_bytes == Pages::page) adapt_pages(thread, touched);
  }

  /// The blocks from the first marked one to the last, and the one that it overhangs.
  [[gnu::noinline]] Interval marked() {
    Interval range{sizes.blocks, 0};
    for (int thread = 0; thread < sizes.threads; ++thread) {
      const Mark* mark = marks(thread);
      range.begin = std::find(mark, mark + range.begin, Mark::touched) - mark;
      Size end = sizes.blocks;
      while (end > range.end && mark[end - 1] == Mark::untouched) --end;
      range.end = end;
    }
    return range.end > 0 ? Interval{range.begin, range.end + 1} : Interval{};
  }

  /// Kokkos Tools see the memory as one allocation, of the size that it had at the last of these calls.
  void report() {
    if (Kokkos::Tools::profileLibraryLoaded()) report(bytes());
  }

  [[nodiscard, gnu::noinline]] std::size_t bytes() const override {
    Size backed = 0;
    for (int thread = 0; thread < sizes.threads; ++thread) {
      const Mark* mark = marks_.data() + thread * mark_stride();
      const Backing* backing = history_[thread].backing.data();
      for (Size block = 0; block < sizes.blocks; ++block) {
        backed += mark[block] == Mark::touched || backing[block] != Backing::none ? 1 : 0;
      }
    }
    return backed * sizes.block_bytes + marks_.size() + sizes.threads * sizes.blocks;
  }

 private:
  static constexpr int epoch = 16;  // clears: long enough to see all the kernels of a time step

  enum class Backing : std::uint8_t { none, small, huge };
  struct History {
    std::vector<Backing> backing;  ///< of each block
    Size most_touched = 0;         ///< between two clears, in this epoch
    int clears = 0;
  };

  Size copy_bytes_;
  Pages pages_;
  std::vector<Mark> marks_;
  std::vector<History> history_;
  std::size_t reported_ = 0;

  [[nodiscard]] Size alignment() const {
    return sizes.blocks * sizes.block_bytes >= Size{Pages::huge_page} ? Pages::huge_page : Pages::page;
  }

  /// For a copy that has just been cleared. A stretch that is wholly in use gets a huge page, since scattered updates
  /// miss the TLB. Once most of the memory is for blocks that the indices have left, it is all given back.
  void adapt_pages(int thread, Size touched) {
    constexpr Size stretch = Pages::huge_page / Pages::page;
    History& history = history_[thread];
    std::vector<Backing>& backing = history.backing;
    history.most_touched = std::max(history.most_touched, touched);
    if (++history.clears % epoch == 0) {
      const Size backed = sizes.blocks - std::count(backing.begin(), backing.end(), Backing::none);
      if (backed > 2 * history.most_touched && Pages::release(copy(thread), copy_bytes_, false)) {
        std::fill(backing.begin(), backing.end(), Backing::none);
      }
      history.most_touched = 0;
    }
    for (Size first = 0; first + stretch <= sizes.blocks; first += stretch) {
      const auto begin = backing.begin() + first;
      if (!std::all_of(begin, begin + stretch, [](Backing each) { return each == Backing::small; })) continue;
      Pages::release(copy(thread) + first * sizes.block_bytes, Pages::huge_page, true);
      std::fill_n(begin, stretch, Backing::huge);
    }
  }

  void report(std::size_t bytes) {
    if (bytes == reported_) return;
    const auto space = Kokkos::Tools::make_space_handle(Kokkos::HostSpace::name());
    if (reported_ > 0) Kokkos::Tools::deallocateData(space, "tally::compat::private_blocks", pages_.data(), reported_);
    if (bytes > 0) Kokkos::Tools::allocateData(space, "tally::compat::private_blocks", pages_.data(), bytes);
    reported_ = bytes;
  }
};

template <class Exec>
[[gnu::noinline]] void clear_copies(const Exec& exec, ThreadCopies* copies) {
  Kokkos::parallel_for("tally::compat::clear",
                       Kokkos::RangePolicy<Exec>(exec, 0, copies->sizes.threads).set_chunk_size(1),
                       [copies](int thread) { copies->clear(thread); });
}

/// Cells start as zero bits.
template <class Exec, class Cell>
class PrivateBlocks {
 public:
  /// A page, which is the least that can get memory.
  static constexpr Size length =
      std::bit_floor(std::max<std::size_t>(backend::ZeroPages::page / sizeof(Cell), Place::reach));

  /// What a kernel holds.
  struct Handle {
    Cell* cells = nullptr;
    Mark* marks = nullptr;
    Size copy_bytes = 0, mark_stride = 0;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Handle for_this_thread() const {
      Size thread = 0;
      KOKKOS_IF_ON_HOST((thread = backend::thread_number<Exec>();))
      return {reinterpret_cast<Cell*>(reinterpret_cast<std::byte*>(cells) + thread * copy_bytes),
              marks + thread * mark_stride};
    }

    KOKKOS_FORCEINLINE_FUNCTION Cell& operator[](Place place) const {
      marks[static_cast<std::uint64_t>(place.anchor) / length] = Mark::touched;
      return cells[place.element];
    }
  };

  PrivateBlocks(const Exec& exec, Size size) : size_(size), copies_(acquire(sizes_for(size))) { clear(exec); }

  /// If every thread touches every block.
  static std::size_t most_bytes(Size size) {
    const ThreadCopies::Sizes sizes = sizes_for(size);
    return sizes.threads * (divide_up(size, length) * sizes.block_bytes + 2 * sizes.blocks + 128);
  }

  [[nodiscard]] Handle handle() {
    return {reinterpret_cast<Cell*>(copies_->copy(0)), copies_->marks(0), copies_->copy_bytes(),
            copies_->mark_stride()};
  }
  void clear(const Exec& exec) { clear_copies(exec, copies_); }

  void report() { copies_->report(); }

  [[nodiscard]] int threads() const { return copies_->sizes.threads; }
  [[nodiscard]] std::size_t bytes() const { return copies_->bytes(); }
  [[nodiscard]] Interval elements(Size block) const { return {block * length, std::min(size_, (block + 1) * length)}; }

  /// Waits for the kernels, and then calls task(block) in parallel: for all blocks, or for a range that holds the
  /// marks.
  void for_blocks(const char* label, const Exec& exec, bool all, Callback<void(Size)> task) {
    exec.fence(label);
    report();
    const Interval marked = copies_->marked();
    const Size blocks = divide_up(size_, length);
    const Interval range = all ? Interval{0, blocks} : Interval{marked.begin, std::min(marked.end, blocks)};
    if (range.size() == 0) return;
    const int tasks = threads_for(exec, range.size() * length * threads());
    run_tasks(label, exec, tasks, [&](int number) {
      const Interval mine = share(range.size(), number, tasks);
      for (Size block = mine.begin; block < mine.end; ++block) task(range.begin + block);
    });
  }

  /// Calls visit(elements, cells), in thread order, for the part of each copy of a block that a mark covers.
  template <class Visit>
  void for_copies(Size block, const Visit& visit) {
    const Interval whole = elements(block), overhang{whole.begin, std::min(whole.end, whole.begin + Place::reach)};
    for (int thread = 0; thread < threads(); ++thread) {
      const Mark* mark = copies_->marks(thread) + block;
      if (*mark == Mark::untouched && (block == 0 || mark[-1] == Mark::untouched)) continue;
      visit(*mark == Mark::touched ? whole : overhang, reinterpret_cast<Cell*>(copies_->copy(thread)) + whole.begin);
    }
  }

 private:
  Size size_;
  Recycled owner_;
  ThreadCopies* copies_;

  ThreadCopies* acquire(const ThreadCopies::Sizes& sizes) {
    return &owner_.acquire<ThreadCopies>({sizes.threads, sizes.blocks, sizes.block_bytes, sizes.overhang_bytes}, sizes);
  }

  /// Sizes within an eighth of one another are rounded alike, so that a target may grow a little from step to step.
  static ThreadCopies::Sizes sizes_for(Size size) {
    const Size blocks = divide_up(size, length);
    const auto grain = static_cast<Size>(std::bit_floor<std::uint64_t>(blocks / 8 + 1));
    constexpr Size cell = sizeof(Cell);
    return {backend::thread_count<Exec>(), round_up(blocks, grain), length * cell, Place::reach * cell};
  }
};

}  // namespace tally::compat::detail
