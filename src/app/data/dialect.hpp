// Working out, from a text table's first lines, its delimiter and which of its columns hold numbers.
#pragma once

#include <vector>

#include "app/data/rows.hpp"
#include "app/deck/source.hpp"

namespace tally::app {

struct Line {
  std::string_view text;
  bool marked = false;     ///< it starts like a comment
  bool gap_below = false;  ///< an empty line follows
};

/// The first few hundred lines of `text` that hold something.
std::vector<Line> sample_lines(const Content& content, std::string_view text, const TextOptions& options);

/// Throws BadInput where two delimiters fit the lines equally well.
Dialect find_dialect(const Content& content, const std::vector<Line>& lines, const TextOptions& options);

}  // namespace tally::app
