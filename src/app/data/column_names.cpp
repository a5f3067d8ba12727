#include "app/data/column_names.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "app/data/cells.hpp"

namespace tally::app {
namespace {

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

/// How many characters into the line each cell ends.
std::vector<std::size_t> ends_of(const Names& cells, std::string_view line) {
  std::vector<std::size_t> ends;
  const char* last = line.data();
  for (const std::string_view cell : cells) {
    ends.push_back((ends.empty() ? 0 : ends.back()) + characters({last, cell.end()}));
    last = cell.end();
  }
  return ends;
}

bool are_one_blank_apart(std::string_view left, std::string_view right) {
  return left.end() + 1 == right.begin() && *left.end() == ' ';
}

bool is_time(std::string_view cell) { return cell.size() > 4 && is_digit(cell[0]) && cell[2] == ':'; }

class Matcher {
 public:
  Matcher(const TableLine& header, std::span<const TableLine> below, const Dialect& dialect)
      : header_(header), dialect_(dialect) {
    for (const TableLine& line : below) {
      if (line.kind == LineKind::row && dialect.fits(line.cells)) rows_.push_back(&line);
    }
  }

  [[nodiscard]] ColumnNames match() const {
    if (!header_.marked && !rows_.empty()) {
      if (Names names = by_position(0); !names.empty()) return {names};
      const std::size_t unnamed = columns_before(header_.text.find_first_not_of(' '));
      if (Names names = by_position(unnamed); !names.empty()) return {names, unnamed};
      if (!dialect_.fits(header_.cells)) return by_count();
    }
    return {dialect_.fits(header_.cells) ? header_.cells : Names{}};
  }

  /// In a printed table, each name ends where its cells do, but for the `unnamed` first columns. Any other gives none.
  [[nodiscard]] Names by_position(std::size_t unnamed) const {
    const std::string_view text = header_.text;
    const bool padded = text.starts_with(' ') || text.find("  ") != std::string_view::npos;
    if (dialect_.delimiter != ' ' || !padded || rows_.empty() || unnamed >= dialect_.filled) return {};
    std::vector<std::size_t> ends = ends_of(rows_[0]->cells, rows_[0]->text);  // 0 where they vary
    const std::size_t corner = unnamed == 0 ? 0 : ends[unnamed - 1];
    for (const TableLine* row : rows_)
      std::ranges::transform(ends, ends_of(row->cells, row->text), ends.begin(),
                             [](auto a, auto b) { return a == b ? a : 0; });

    const Names words = dialect_.cells_of(text);
    const std::vector<std::size_t> word_ends = ends_of(words, text);
    Names names(unnamed);
    std::string_view name;
    for (std::size_t i = 0, column = unnamed; i < words.size(); ++i) {
      if (word_ends[i] - characters(words[i]) < corner) continue;
      if (!name.empty() && !are_one_blank_apart(name, words[i])) return {};
      name = name.empty() ? words[i] : std::string_view(name.begin(), words[i].end());
      while (column + 1 < dialect_.filled && ends[column] < word_ends[i] && has_two_words(column)) ++column;
      if (column < ends.size() && ends[column] == word_ends[i]) names.resize(++column, std::exchange(name, {}));
    }
    return name.empty() && names.size() == dialect_.filled ? names : Names{};
  }

 private:
  const TableLine& header_;
  const Dialect& dialect_;
  std::vector<const TableLine*> rows_;

  [[nodiscard]] std::size_t columns_before(std::size_t place) const {
    return std::ranges::count_if(ends_of(rows_[0]->cells, rows_[0]->text), [&](auto end) { return end < place; });
  }

  /// Whether this column and the next could be one of text.
  [[nodiscard]] bool has_two_words(std::size_t column) const {
    return dialect_.delimiter == ' ' && !dialect_.numeric[column] && !dialect_.numeric[column + 1] &&
           std::ranges::all_of(rows_, [&](const TableLine* row) {
             return are_one_blank_apart(row->cells[column], row->cells[column + 1]);
           });
  }

  /// Rows with more cells than there are names may have time stamps, and then a label's first word or a row name.
  [[nodiscard]] ColumnNames by_count() const {
    const Names& names = header_.cells;
    std::set<std::size_t> cut;  // the columns whose cell goes on in the next
    for (std::size_t i = 0; i + 1 < dialect_.filled; ++i) {
      if (has_two_words(i) && is_time(rows_[0]->cells[i + 1])) cut.insert(i);
    }
    const auto spare = [&] { return static_cast<Size>(dialect_.filled) - std::ssize(names) - std::ssize(cut); };
    if (spare() == 1 && !names.empty() && has_two_words(0)) cut.insert(0);
    const bool row_names = spare() == 1 && starts_with_row_names();
    if (spare() != row_names) return {};
    const std::size_t unnamed = row_names ? 1 + cut.count(0) : 0;
    ColumnNames matched{Names(unnamed), unnamed};
    for (auto name = names.begin(); name != names.end(); name += !cut.contains(matched.names.size() - 1))
      matched.names.push_back(*name);
    return matched;
  }

  /// As R's write.table has them.
  [[nodiscard]] bool starts_with_row_names() const {
    if (is_quoted(rows_[0]->cells[0], rows_[0]->text)) return true;
    if (dialect_.delimiter == ',') return false;  // the extra cell may come from a decimal comma
    std::vector<Names> firsts;
    firsts.reserve(rows_.size());
    for (const TableLine* row : rows_) firsts.push_back({row->cells[0]});
    return are_numbered(firsts) ||
           (!dialect_.numeric[0] && std::set(firsts.begin(), firsts.end()).size() == firsts.size());
  }
};

}  // namespace

ColumnNames name_columns(const TableLine& header, std::span<const TableLine> below, const Dialect& dialect) {
  return Matcher(header, below, dialect).match();
}

void join_index_name(std::vector<TableLine>& lines, const Dialect& dialect) {
  if (lines.size() < 3 || lines[0].marked || lines[1].marked) return;
  TableLine& index = lines[1];
  if (!index.text.ends_with("  ") || characters(index.text) != characters(lines[0].text)) return;
  const Matcher matcher(lines[0], std::span(lines).subspan(2), dialect);
  Names names = matcher.by_position(index.cells.size());
  if (names.empty() && index.cells.size() == 1) names = matcher.by_position(2);  // of time stamps
  if (names.empty() || index.cells.empty() || std::ranges::any_of(index.cells, is_number)) return;
  for (std::size_t i = 0; i < names.size() && names[i].empty(); ++i)
    names[i] = index.cells[std::min(i, index.cells.size() - 1)];
  index.cells = names;
  lines.erase(lines.begin());
}

}  // namespace tally::app
