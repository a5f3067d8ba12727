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

/// What a deck says about a delimited text file. The rest is worked out from the file.
struct TextOptions {
  std::vector<ColumnName> columns = {};
  std::optional<char> delimiter = {};  ///< ' ' for any run of blanks
  std::optional<char> decimal = {};
  Size skip = 0;  ///< lines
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
  TextOptions text;
  Size base = 0;
  std::optional<Size> entry, count;
};

/// Parses the value of `values`, `indices` or `segments`. Paths are relative to `folder`.
Source parse_source(const Entry& entry, Kind kind, const Path& folder);

}  // namespace tally::app
