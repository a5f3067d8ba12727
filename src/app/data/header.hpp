// Telling a header whose names are numbers, such as "region,2019", from a first row of data.
#pragma once

#include <span>

#include "app/data/rows.hpp"

namespace tally::app {

struct TableLine {
  std::string_view text;
  Names cells;
  LineKind kind;
  bool marked, gap_below;
};

enum class FirstLine { data, header, unclear };

/// `below` holds the rows under the line.
FirstLine judge_first_line(const TableLine& line, std::span<const Names> below, const Dialect& dialect);

/// Whether the cells are 0, 1, 2, ..., which is what pandas calls columns that have no names.
bool are_positions(const Names& cells);

/// Whether the rows start with 0, 1, 2, ... or with 1, 2, 3, ..., as pandas and R number them.
bool are_numbered(std::span<const Names> rows);

}  // namespace tally::app
