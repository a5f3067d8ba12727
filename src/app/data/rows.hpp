// Cutting delimited text into rows of cells.
#pragma once

#include <string_view>

#include "app/common/files.hpp"
#include "app/common/text.hpp"

namespace tally::app {

/// Removes the first line from `text` and returns it. LF, CRLF and CR all end a line.
std::string_view take_line(std::string_view& text);

/// Where `at`, a place in `text`, is an LF or a CRLF, removes all up to the next line.
inline bool take_line_end(const char* at, std::string_view& text) {
  const char* const end = text.data() + text.size();
  if (at < end && *at == '\r') ++at;
  if (at == end || *at != '\n') return false;
  text = {at + 1, end};
  return true;
}

/// A line that starts with #, % or //. A spreadsheet's #N/A is a cell.
bool is_comment(std::string_view line);

/// Removes one row from `text`, and gives its cells without their quotes and outer blanks. The delimiter ' ' stands
/// for any run of blanks. Returns false at a quote that is not closed where a cell should end.
bool take_cells(std::string_view& text, char delimiter, Names& cells);

/// The cells up to the last one that is not empty.
std::size_t filled_width(const Names& cells);

/// Visits the rows that hold something.
class RowReader {
 public:
  RowReader(const Content& content, std::string_view text, char delimiter)
      : content_(content), rest_(text), delimiter_(delimiter) {}

  bool next();
  /// What has not been read. A caller that parses a line itself removes it from here.
  std::string_view& rest() { return rest_; }
  [[nodiscard]] const Names& cells() const { return cells_; }
  [[nodiscard]] Location where() const { return content_.at(row_on_); }

 private:
  const Content& content_;
  std::string_view rest_;
  char delimiter_;
  std::string_view row_on_;  ///< the text from the current row on
  Names cells_;
};

}  // namespace tally::app
