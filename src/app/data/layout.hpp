// Where a text table's header and data begin, and which columns a deck means.
#pragma once

#include <vector>

#include "app/data/rows.hpp"
#include "app/deck/source.hpp"

namespace tally::app {

struct TextLayout {
  Dialect dialect;
  std::string_view data = {};             ///< from the first row on
  std::vector<std::size_t> columns = {};  ///< those selected
  std::vector<std::string> names = {};    ///< of those; none without a header
  std::string_view header = {};
  std::size_t row_names = 0;  ///< the first columns, which were taken to have no name in the header
  Size header_line = 0;       ///< 0 without a header
  Size lines_above = 0;       ///< the lines above the data, but for the header
};

/// With `labels`, the selected column need not hold numbers. Throws BadInput where the file could be read in two ways,
/// or lacks a column.
TextLayout find_layout(const Content& content, const TextOptions& options, bool labels);

}  // namespace tally::app
