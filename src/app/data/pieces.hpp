// Parsing long text on several threads.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <future>
#include <string_view>
#include <thread>
#include <vector>

#include "app/data/rows.hpp"

namespace tally::app {

/// Reserves room in huge pages where the system offers them: faulting in small ones is a fifth of a reader's time.
template <class T>
void reserve_huge(std::vector<T>& numbers, std::size_t count) {
  constexpr std::size_t huge_page = 1 << 21;
  numbers.reserve(count);
  const std::size_t bytes = count * sizeof(T), lead = -reinterpret_cast<std::uintptr_t>(numbers.data()) % huge_page;
  if (bytes > lead + huge_page) madvise(reinterpret_cast<char*>(numbers.data()) + lead, bytes - lead, MADV_HUGEPAGE);
}

/// Cuts `text` at line ends and calls take(parse(piece)) for each piece. `parse` runs on several threads, and `take`
/// on this one in the text's order, so the first fault in the file is the one that is thrown.
template <class Parse, class Take>
void parse_in_pieces(std::string_view text, const Parse& parse, const Take& take) {
  constexpr std::size_t piece_bytes = 1 << 20;  // long enough to repay starting a thread
  const std::size_t most_at_once = std::clamp(std::thread::hardware_concurrency(), 1U, 16U) + 1;
  std::deque<std::future<decltype(parse(text))>> pending;
  while (!text.empty() || !pending.empty()) {
    if (text.empty() || pending.size() == most_at_once) {
      take(pending.front().get());
      pending.pop_front();
      continue;
    }
    std::string_view after = text.substr(std::min(piece_bytes, text.size()));
    take_line(after);
    std::string_view piece = text.substr(0, text.size() - after.size());
    if (piece.find('"') != std::string_view::npos) piece = text;  // a quoted cell may hold a line end
    text.remove_prefix(piece.size());
    pending.push_back(std::async(text.empty() ? std::launch::deferred : std::launch::async, parse, piece));
  }
}

}  // namespace tally::app
