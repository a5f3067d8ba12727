// Parsing long text on several threads.
#pragma once

#include <algorithm>
#include <deque>
#include <future>
#include <string_view>
#include <thread>

namespace tally::app {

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
    std::string_view piece = text.substr(0, text.find_first_of("\r\n", piece_bytes));
    if (piece.find('"') != std::string_view::npos) piece = text;  // a quoted cell may hold a line end
    text.remove_prefix(piece.size());
    pending.push_back(std::async(text.empty() ? std::launch::deferred : std::launch::async, parse, piece));
  }
}

}  // namespace tally::app
