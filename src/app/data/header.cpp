#include "app/data/header.hpp"

#include <algorithm>

#include "app/common/numbers.hpp"
#include "app/data/cells.hpp"

namespace tally::app {
namespace {

std::optional<Size> plain_digits(std::string_view cell) {
  return std::all_of(cell.begin(), cell.end(), is_digit) ? parse_number<Size>(cell) : std::nullopt;
}

bool is_year(std::string_view cell) {
  const Size number = plain_digits(cell).value_or(0);
  return number >= 1900 && number < 2100;
}

bool has_fraction(std::string_view cell) {
  return cell.find_first_of(".,") != std::string_view::npos && is_number(cell);
}
bool is_truth(std::string_view cell) { return parse_truth(cell).has_value(); }
bool is_word(std::string_view cell) { return kind_of(cell) == CellKind::word; }

/// The numbers in a line, seen as the names that they might be.
struct NumberNames {
  std::vector<std::size_t> columns;
  bool whole = true, years = true, ascending = true, consecutive = true;
  Size first = -1;

  explicit NumberNames(const Names& cells) {
    Size previous = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!is_number(cells[i])) continue;
      const auto number = plain_digits(cells[i]);
      whole &= number.has_value();
      years &= is_year(cells[i]);
      if (columns.empty()) first = number.value_or(-1);
      ascending &= number && (columns.empty() || *number > previous);
      consecutive &= number && (columns.empty() || *number - 1 == previous);
      previous = number.value_or(0);
      columns.push_back(i);
    }
  }

  [[nodiscard]] std::size_t count() const { return columns.size(); }
  [[nodiscard]] bool positions() const { return consecutive && first == 0; }
};

class FirstLineJudge {
 public:
  FirstLineJudge(const TableLine& line, std::span<const Names> below, const Dialect& dialect)
      : line_(line), cells_(line.cells), below_(below), dialect_(dialect), names_(line.cells) {}

  [[nodiscard]] FirstLine verdict() const {
    if (quoted_above_bare_numbers()) return FirstLine::header;
    const bool usual_names = names_.years || names_.positions() || (names_.consecutive && names_.count() > 2);
    if (!dialect_.fits(cells_)) return usual_names && are_numbered(below_) ? FirstLine::header : FirstLine::data;
    if (has_empty_corner()) {
      return usual_names || (below_.size() > 1 && are_numbered(below_)) ? FirstLine::header : FirstLine::unclear;
    }
    if (any_column([&](std::size_t i) { return is_word(cells_[i]) && count(i, is_number) == below_.size(); })) {
      return usual_names && (names_.years || names_.count() > 1) ? FirstLine::header : FirstLine::unclear;
    }
    if (label_repeats()) return FirstLine::data;
    if (stand_alone(is_truth)) return FirstLine::header;
    if (any_column([&](std::size_t i) { return plain_digits(cells_[i]) && count(i, is_truth) == below_.size(); }))
      return names_.ascending && names_.count() > 1 ? FirstLine::header : FirstLine::unclear;
    if (stand_alone([](std::string_view cell) { return kind_of(cell) == CellKind::damaged; }) ||
        precedes_sorted_labels())
      return FirstLine::unclear;
    if (names_.count() == 0 || !names_.whole) return FirstLine::data;
    if (are_positions(cells_)) {
      if (any_column([&](std::size_t i) { return count(i, is_word) == below_.size(); })) return FirstLine::header;
      if (any_column([&](std::size_t i) { return count(i, has_fraction) == std::max<std::size_t>(below_.size(), 2); }))
        return FirstLine::unclear;
    }
    return differs_from_the_rows() ? FirstLine::unclear : FirstLine::data;
  }

 private:
  template <class Test>
  [[nodiscard]] std::size_t count(std::size_t column, const Test& test) const {
    return std::count_if(below_.begin(), below_.end(),
                         [&](const Names& row) { return column < row.size() && test(row[column]); });
  }

  template <class Test>
  [[nodiscard]] bool any_column(const Test& test) const {
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (test(i)) return true;
    }
    return false;
  }

  /// R quotes every name, and no number.
  [[nodiscard]] bool quoted_above_bare_numbers() const {
    const auto bare_number = [](std::string_view cell) { return is_number(cell) && cell.data()[-1] != '"'; };
    return !any_column([&](std::size_t i) { return !is_quoted(cells_[i], line_.text); }) && names_.count() > 0 &&
           std::any_of(below_[0].begin(), below_[0].end(), bare_number);
  }

  /// pandas, R and a spreadsheet's cross table leave the cell above the row names empty.
  [[nodiscard]] bool has_empty_corner() const {
    const auto is_name = [&](std::size_t i) { return kind_of(cells_[i]) > CellKind::missing; };
    return cells_[0].empty() && any_column(is_name) && count(0, [](auto cell) { return cell.empty(); }) == 0;
  }

  [[nodiscard]] bool label_repeats() const {
    return any_column([&](std::size_t i) {
      return is_word(cells_[i]) && count(i, [&](std::string_view cell) { return cell == cells_[i]; }) > 0;
    });
  }

  /// Whether there are several columns of numbers, and only this line's cells in them pass the test.
  [[nodiscard]] bool stand_alone(bool (*test)(std::string_view)) const {
    const auto is_numeric = [&](std::size_t i) { return i < dialect_.numeric.size() && dialect_.numeric[i]; };
    return std::ranges::count(dialect_.numeric, true) > 1 &&
           !any_column([&](std::size_t i) { return is_numeric(i) && (!test(cells_[i]) || count(i, test) > 0); });
  }

  /// A table of groups has each label once and in order, which its heading seldom keeps. pandas calls a count "0".
  [[nodiscard]] bool precedes_sorted_labels() const {
    const std::size_t telling = names_.count() == 1 && names_.positions() ? 2 : 6;  // fewer are in order by chance
    const auto is_unsorted = [](const Names& row, const Names& next) {
      return row.empty() || next.empty() || row[0] >= next[0];
    };
    return below_.size() >= telling && names_.count() > 0 && is_word(cells_[0]) && is_unsorted(cells_, below_[0]) &&
           std::ranges::adjacent_find(below_, is_unsorted) == below_.end();
  }

  /// Whether the line's whole numbers are of another sort than those below them.
  [[nodiscard]] bool differs_from_the_rows() const {
    std::size_t fractions = 0, years = 0;
    for (const std::size_t column : names_.columns) {
      fractions += count(column, has_fraction);
      years += count(column, is_year);
    }
    const std::size_t cells = names_.count() * below_.size();
    const bool labelled = names_.count() < filled_width(cells_);
    if (names_.years && 2 * years < cells) {
      const bool round = names_.count() == 1 && names_.first == 2000;
      if (fractions > 0 || (labelled && !round) || (names_.consecutive && names_.count() > 1)) return true;
    }
    constexpr std::size_t telling = 4;  // fewer cells than this are alike by chance too often
    if (labelled && names_.consecutive && names_.first <= 1 && names_.count() > telling)
      return !NumberNames(below_[0]).consecutive;
    const auto ascends = [](const Names& row) { return NumberNames(row).ascending; };
    if (labelled && names_.ascending && names_.count() > telling && std::ranges::none_of(below_, ascends)) return true;
    return (labelled || names_.count() > 1) && names_.ascending && fractions == cells && cells >= telling;
  }

  const TableLine& line_;
  const Names& cells_;
  std::span<const Names> below_;
  const Dialect& dialect_;
  NumberNames names_;
};

}  // namespace

FirstLine judge_first_line(const TableLine& line, std::span<const Names> below, const Dialect& dialect) {
  return below.empty() || line.cells.empty() ? FirstLine::data : FirstLineJudge(line, below, dialect).verdict();
}

bool are_positions(const Names& cells) {
  const NumberNames names(cells);
  return names.positions() && names.count() == cells.size() && names.count() > 1;
}

bool are_numbered(std::span<const Names> rows) {
  Size next = !rows.empty() && !rows[0].empty() && rows[0][0] == "1";
  return std::all_of(rows.begin(), rows.end(),
                     [&](const Names& row) { return !row.empty() && plain_digits(row[0]) == next++; });
}

}  // namespace tally::app
