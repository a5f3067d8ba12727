// Where a problem's numbers come from: a pattern, a list or a file.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "app/common/files.hpp"
#include "app/deck/node.hpp"

namespace tally::app {

/// A text file's column: its number from 0, or its name.
using ColumnName = std::variant<Size, std::string>;

inline constexpr std::string_view delimiters = ",;\t| ";
inline constexpr std::array<std::string_view, 5> delimiter_words{"comma", "semicolon", "tab", "bar", "space"};
inline std::string_view word_for(char delimiter) { return delimiter_words[delimiters.find(delimiter)]; }

/// What a deck says about a delimited text file. The rest is worked out from the file.
struct TextOptions {
  std::vector<ColumnName> columns = {};
  std::optional<char> delimiter = {};  ///< ' ' for any run of blanks
  std::optional<char> decimal = {};
  Size skip = 0;  ///< lines
  std::optional<bool> header = {}, comments = {};

  [[nodiscard]] bool takes_all() const { return columns.size() == 1 && columns[0] == ColumnName("*"); }
};

struct Source {
  Location where;
  std::string label;  ///< for results, such as "zipf(exponent=1.2)"; sources with different data differ in it

  std::string pattern;  ///< empty for a list or a file
  double exponent = 1;
  std::optional<Size> cells;
  bool shuffled = false;
  bool clustered = false;

  NodePtr list;

  Path file;
  bool stays_in_file = false;  ///< a plain .npy is then read a slice at a time, and never held
  TextOptions text;
  std::string array;  ///< in a .npz
  Size base = 0;
  std::optional<Size> entry, count;
};

/// Parses the value of a key that takes a source, such as `values`. Paths are relative to `folder`.
Source parse_source(const Entry& entry, Kind kind, const Path& folder);

}  // namespace tally::app
