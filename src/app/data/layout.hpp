// Working out, from its first lines, how a delimited text file is laid out.
#pragma once

#include <vector>

#include "app/deck/source.hpp"

namespace tally::app {

struct TextLayout {
  char delimiter = ' ';
  std::string_view data = {};             ///< from the first row of numbers on
  std::vector<std::size_t> columns = {};  ///< those selected
};

/// Throws BadInput where the file could be read in two ways, or lacks a column.
TextLayout find_layout(const Content& content, const TextOptions& options);

}  // namespace tally::app
