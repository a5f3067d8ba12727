#include "app/report/align.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tally::app {

std::string align(const std::vector<Cells>& lines, std::string_view sides, std::size_t headings) {
  std::vector<std::size_t> widths(sides.size());
  std::vector<bool> used(sides.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (std::size_t column = 0; column < lines[i].size(); ++column) {
      widths[column] = std::max(widths[column], lines[i][column].size());
      if (i >= headings && !lines[i][column].empty()) used[column] = true;
    }
  }
  std::string text;
  for (const Cells& cells : lines) {
    std::string line;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (!used[column]) continue;
      const std::string padding(widths[column] - cells[column].size(), ' ');
      line += sides[column] == '<' ? cells[column] + padding : padding + cells[column];
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string figure(double value) {
  int decimals = 0;
  double bound = 1000;
  for (; value > 0 && value < bound && decimals < 7; ++decimals) bound /= 10;
  return fmt::format("{:.{}f}", value, decimals - (decimals > 3));
}

}  // namespace tally::app
