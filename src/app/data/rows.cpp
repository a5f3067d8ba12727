#include "app/data/rows.hpp"

namespace tally::app {
namespace {

bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// The quote that closes the cell which opens at `at`, or `end`. Two quotes in a row are text.
const char* closing_quote(const char* at, const char* end) {
  for (++at; at < end; ++at) {
    if (*at != '"') continue;
    if (at + 1 == end || at[1] != '"') break;
    ++at;
  }
  return at;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() && !ends_line(text[length])) ++length;
  const std::string_view line = text.substr(0, length);
  text.remove_prefix(length);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  return line;
}

bool is_comment(std::string_view line) {
  while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
  if (!line.starts_with('#')) return line.starts_with('%') || line.starts_with("//");
  for (const std::string_view error : {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error)) return false;
  }
  return true;
}

bool take_cells(std::string_view& text, char delimiter, Names& cells) {
  cells.clear();
  const char* at = text.data();
  const char* const end = at + text.size();
  const bool blanks = delimiter == ' ';
  const char other_delimiter = blanks ? '\t' : delimiter;
  const auto skip_padding = [&] {
    while (at < end && is_blank(*at) && (blanks || *at != delimiter)) ++at;
  };
  const auto at_line_end = [&] { return at == end || ends_line(*at); };

  for (;; at += !blanks) {
    skip_padding();
    if (blanks && (at_line_end() || (*at == '#' && !cells.empty()))) break;
    const char* start = at;
    if (at < end && *at == '"') {
      at = closing_quote(at, end);
      if (at == end) return false;
      cells.push_back(trimmed({start + 1, at++}));
      if (!blanks) skip_padding();
      if (!at_line_end() && *at != delimiter && *at != other_delimiter) return false;
    } else {
      while (!at_line_end() && *at != delimiter && *at != other_delimiter) ++at;
      cells.push_back(trimmed({start, at}));
    }
    if (at_line_end()) break;
  }
  text = {at, end};
  take_line(text);
  return true;
}

std::size_t filled_width(const Names& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool RowReader::next() {
  while (!rest_.empty()) {
    row_on_ = rest_;
    if (!is_digit(row_on_[0]) && is_comment(rest_)) {
      take_line(rest_);
      continue;
    }
    if (!take_cells(rest_, delimiter_, cells_)) reject(where(), "a quoted cell has no closing quote at its end");
    // A lone "" is how a file of one column writes an empty cell.
    if (filled_width(cells_) > 0 || (cells_.size() == 1 && row_on_[0] == '"')) return true;
  }
  return false;
}

}  // namespace tally::app
