// Text in aligned columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tally::app {

using Cells = std::vector<std::string>;

/// `sides` has '<' or '>' for each column. A column in which only the first `headings` lines have text is left out.
std::string align(const std::vector<Cells>& lines, std::string_view sides, std::size_t headings = 0);

/// With four significant digits, or three below 1, and no exponent.
std::string figure(double value);

}  // namespace tally::app
