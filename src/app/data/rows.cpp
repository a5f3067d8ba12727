#include "app/data/rows.hpp"

#include <algorithm>

#include "app/common/numbers.hpp"
#include "app/data/cells.hpp"

namespace tally::app {
namespace {

bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// R's write.table, which separates by blanks or tabs, writes a quote within a cell as \".
bool has_backslash_escapes(char delimiter) { return is_blank(delimiter); }

/// The quote that closes the cell which opens at `at`, or `end`. Two quotes in a row are text.
const char* closing_quote(const char* at, const char* end, bool backslashes) {
  for (++at; at < end; ++at) {
    if (*at != '"') continue;
    if (at + 1 == end) break;
    if (backslashes && at[-1] == '\\' && !ends_line(at[1]) && at[1] != '\t') continue;
    if (at[1] != '"') break;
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

std::size_t marker_length(std::string_view line) {
  const std::size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
  // The header of a table with tabs and row names starts with an empty cell.
  if (indent == 1 && line[0] == '\t' && line.find_first_of("\t\r\n", 1) < line.find_first_of("\r\n")) return 0;
  line.remove_prefix(indent);
  if (!line.starts_with('#') && !line.starts_with('%') && !line.starts_with("//")) return 0;
  if (is_spreadsheet_error(line.substr(0, line.find_first_of(",;| \t\r\n")))) return 0;
  return indent + std::min(line.find_first_not_of(line[0]), line.size());
}

std::size_t filled_width(const Names& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool is_quoted(std::string_view cell, std::string_view text) {
  const char* at = cell.data();
  while (at > text.data() && at[-1] == ' ') --at;
  const char* after = cell.data() + cell.size();
  const char* const end = text.data() + text.size();
  while (after < end && *after == ' ') ++after;
  return at > text.data() && at[-1] == '"' && after < end && *after == '"';
}

bool Dialect::take_cells(std::string_view& text, Names& cells) const {
  cells.clear();
  const char* at = text.data();
  const char* const end = at + text.size();
  const bool blanks = delimiter == ' ';
  const char other_delimiter = blanks ? '\t' : delimiter;
  const auto skip_padding = [&] {
    while (at < end && is_blank(*at) && (blanks || *at != delimiter)) ++at;
  };
  const auto at_line_end = [&] { return at == end || ends_line(*at); };
  // Between blanks, a # opens a remark, unless it starts the label of a column that the table has.
  const auto at_remark = [&] {
    if (*at != '#' || cells.empty() || comments == false) return false;
    return cells.size() >= width || at + 1 == end || is_blank(at[1]);
  };

  for (;; at += !blanks) {
    skip_padding();
    if (blanks && (at_line_end() || at_remark())) break;
    const char* start = at;
    if (at < end && *at == '"') {
      at = closing_quote(at, end, has_backslash_escapes(delimiter));
      if (at == end) return false;
      cells.push_back(trimmed({start + 1, at++}));
      if (!blanks) skip_padding();
      if (!at_line_end() && *at != delimiter && *at != other_delimiter) return false;
    } else {
      at += fortran_complex_length({at, end});
      while (!at_line_end() && *at != delimiter && *at != other_delimiter) ++at;
      cells.push_back(trimmed({start, at}));
    }
    if (at_line_end()) break;
  }
  text = {at, end};
  take_line(text);
  return true;
}

Names Dialect::cells_of(std::string_view line) const {
  Names cells;
  take_cells(line, cells);  // a title may have stray quotes; RowReader reports those in the data
  return cells;
}

std::string Dialect::text_of(std::string_view cell, const Content& content) const {
  if (cell.find('"') == std::string_view::npos || !is_quoted(cell, content.bytes)) return std::string(cell);
  const bool backslashes = has_backslash_escapes(delimiter) && cell.find("\\\"") != std::string_view::npos;
  return replace_all(std::string(cell), backslashes ? "\\\"" : "\"\"", "\"");
}

CellCounts Dialect::count(const Names& cells) const {
  CellCounts counts;
  for (std::size_t i = 0; i < std::min(cells.size(), numeric.size()); ++i) {
    if (!numeric[i] || cells[i].empty()) continue;
    const CellKind kind = kind_of(cells[i]);
    ++(kind == CellKind::number ? counts.numbers : kind == CellKind::word ? counts.words : counts.stand_ins);
  }
  return counts;
}

LineKind Dialect::kind_of_line(std::string_view text) const {
  const std::size_t marker = marker_length(text);
  if (marker == 0 || comments == false) return LineKind::row;
  // Where blanks part the cells and the first is a number, a marker puts a row out of use.
  if (comments == true || numeric.empty() || (numeric[0] && (delimiter == ' ' || width == 1))) return LineKind::comment;
  const std::string_view line = take_line(text);
  Names cells = cells_of(line);
  if (!fits(cells)) return LineKind::comment;
  // What a spreadsheet shows for a number that is too wide, or for an error in any language.
  const bool stands_in = kind_of(cells[0]) == CellKind::missing || cells[0].ends_with('!');
  cells[0] = {};
  const CellCounts counts = count(cells);
  if (counts.words > 0) return LineKind::comment;
  const bool spaced = marker == line.size() || is_blank(line[marker]);
  if (numeric[0]) return spaced || (counts.numbers == 0 && !stands_in) ? LineKind::comment : LineKind::unclear;
  if (!spaced) return LineKind::row;
  const bool words_alone = std::ranges::count(numeric, true) == 0;
  return counts.numbers > 0 || words_alone ? LineKind::unclear : LineKind::comment;
}

bool RowReader::next() {
  while (!rest_.empty()) {
    row_on_ = rest_;
    const LineKind kind = is_digit(rest_[0]) ? LineKind::row : dialect_.kind_of_line(rest_);
    if (kind == LineKind::unclear) {
      reject(where(), "{} could be a comment or a row; say 'comments: true' or 'comments: false'",
             quote(take_line(rest_)));
    }
    if (kind == LineKind::comment) {
      take_line(rest_);
      ++skipped_.comments;
      continue;
    }
    if (!dialect_.take_cells(rest_, cells_)) reject(where(), "a quoted cell has no closing quote at its end");
    // A lone "" is how a file of one column writes an empty cell.
    if (filled_width(cells_) > 0 || (cells_.size() == 1 && row_on_[0] == '"')) return true;
    ++skipped_.empty;
  }
  return false;
}

}  // namespace tally::app
