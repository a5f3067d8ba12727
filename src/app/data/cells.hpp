// What a cell of a text table holds.
#pragma once

#include <optional>
#include <string_view>

namespace tally::app {

enum class CellKind {
  empty,
  missing,  ///< a stand-in for a number, such as NA, #DIV/0! or Fortran's ****
  damaged,  ///< like a number but not one, such as "1.5 kg", "$5" or a date
  number,   ///< with either decimal mark, or a truth value
  word,
};

CellKind kind_of(std::string_view cell);
inline bool is_number(std::string_view cell) { return kind_of(cell) == CellKind::number; }

/// True or false, in any letter case.
std::optional<bool> parse_truth(std::string_view cell);

/// What a spreadsheet's number format has added to the cell, such as "a percent sign"; or nothing.
std::string_view display_format_of(std::string_view cell);

/// Such as #N/A or #DIV/0!, also in other languages.
bool is_spreadsheet_error(std::string_view cell);

}  // namespace tally::app
