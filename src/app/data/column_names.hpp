// Which name of a header belongs to which column. Rows may start with a name of their own, which has none above it, and
// where blanks are the delimiter, a name or a cell may have several words.
#pragma once

#include <span>
#include <vector>

#include "app/data/header.hpp"

namespace tally::app {

struct ColumnNames {
  Names names = {};  ///< by column; none if they do not match. A cell that blanks cut in two has its name twice.
  std::size_t row_names = 0;  ///< the first columns, which have no name
};

/// `below` holds the lines from the first row on.
ColumnNames name_columns(const TableLine& header, std::span<const TableLine> below, const Dialect& dialect);

/// A printed pandas table names its index on a line below the other names. This makes one line of the two.
void join_index_name(std::vector<TableLine>& lines, const Dialect& dialect);

}  // namespace tally::app
