// Cutting delimited text into rows of cells.
#pragma once

#include <optional>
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

/// The length of the #, % or // that may open a comment, with the blanks before it. A spreadsheet's #N/A has none.
std::size_t marker_length(std::string_view line);

/// The cells up to the last one that is not empty.
std::size_t filled_width(const Names& cells);

/// How many of a row's cells in the numeric columns are of each kind.
struct CellCounts {
  int numbers = 0, words = 0;
  int stand_ins = 0;  ///< missing or damaged numbers
};

enum class LineKind { row, comment, unclear };

/// The rules by which one file's lines are read.
struct Dialect {
  static constexpr char one_column = '\n';

  char delimiter = ' ';               ///< ' ' stands for any run of blanks
  std::optional<bool> comments = {};  ///< whether a marker opens a comment; where unset, the table's shape decides
  std::size_t width = 0, filled = 0;  ///< a usual row's cells, and those up to the last column that is in use
  std::vector<bool> numeric = {};     ///< for each column

  /// Removes one row from `text`, and gives its cells without their outer quotes and blanks. Returns false at a
  /// quote that is not closed where a cell should end.
  bool take_cells(std::string_view& text, Names& cells) const;
  [[nodiscard]] Names cells_of(std::string_view line) const;
  /// The text that a cell of `content` stands for, with its escaped quotes undone.
  [[nodiscard]] std::string text_of(std::string_view cell, const Content& content) const;

  [[nodiscard]] bool fits(const Names& cells) const { return cells.size() >= filled && filled_width(cells) <= width; }
  [[nodiscard]] CellCounts count(const Names& cells) const;
  /// A line with a marker is a row where the first column holds labels and the rest fits the table, as "#2,5" does.
  [[nodiscard]] LineKind kind_of_line(std::string_view text) const;
};

/// Whether a cell of `text` was written in quotes.
bool is_quoted(std::string_view cell, std::string_view text);

struct SkippedLines {
  Size comments = 0, empty = 0;
};

/// Visits the rows that hold something.
class RowReader {
 public:
  RowReader(const Content& content, std::string_view text, Dialect dialect)
      : content_(content), rest_(text), dialect_(std::move(dialect)) {}

  bool next();
  /// What has not been read. A caller that parses a line itself removes it from here.
  std::string_view& rest() { return rest_; }
  [[nodiscard]] const Names& cells() const { return cells_; }
  [[nodiscard]] const char* start() const { return row_on_.data(); }
  [[nodiscard]] Location where() const { return content_.at(row_on_); }
  [[nodiscard]] SkippedLines skipped() const { return skipped_; }

 private:
  const Content& content_;
  std::string_view rest_;
  Dialect dialect_;
  std::string_view row_on_;  ///< the text from the current row on
  Names cells_;
  SkippedLines skipped_;
};

}  // namespace tally::app
