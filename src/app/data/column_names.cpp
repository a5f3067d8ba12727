#include "app/data/column_names.hpp"

#include <algorithm>
#include <set>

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

class Matcher {
 public:
  Matcher(const TableLine& header, std::span<const TableLine> below, const Dialect& dialect)
      : header_(header), dialect_(dialect) {
    for (const TableLine& line : below) {
      if (line.kind == LineKind::row && dialect.fits(line.cells)) rows_.push_back(&line);
    }
    if (dialect.delimiter != ' ' || header.marked || rows_.empty()) return;
    const std::size_t end = characters(header.text.substr(0, header.text.find_last_not_of(' ') + 1));
    const std::size_t indent = header.text.find_first_not_of(' ');
    printed_ = (indent > 0 || header.text.find("  ") != std::string_view::npos) &&
               in_all_rows([&](const TableLine& row) { return ends_of(row.cells, row.text).back() == end; });
    indented_ = printed_ && in_all_rows([&](const TableLine& row) { return ends_of(row.cells, row.text)[0] < indent; });
  }

  [[nodiscard]] ColumnNames match() const {
    const Names names = whole_names();
    if (dialect_.fits(names)) return {names};
    if (header_.marked || rows_.empty()) return {};
    std::set<std::size_t> cut;  // the columns whose cell goes on in the next
    for (std::size_t i = 0; i + 1 < dialect_.filled; ++i) {
      if (has_two_words(i) && is_time(rows_[0]->cells[i + 1])) cut.insert(i);
    }
    if (names.size() + cut.size() > dialect_.filled) cut.clear();
    // One more cell is a label's first word, or else a row name. A printed table has nothing above those.
    const auto spare = [&] { return dialect_.filled - names.size() - cut.size(); };
    const bool lacks_index = printed_ && !indented_;
    for (std::size_t i = 0; spare() == 1 && i < (lacks_index ? dialect_.filled - 1 : 1); ++i) {
      if (has_two_words(i)) cut.insert(i);
    }
    const bool row_names = spare() == 1 && (printed_ ? indented_ : starts_with_row_names());
    if (spare() != row_names) return {};
    ColumnNames matched{Names(row_names), row_names};
    for (auto name = names.begin(); name != names.end(); name += !cut.contains(matched.names.size() - 1))
      matched.names.push_back(*name);
    return matched;
  }

 private:
  const TableLine& header_;
  const Dialect& dialect_;
  std::vector<const TableLine*> rows_;
  bool printed_ = false;   ///< the names are padded, so that the last ends where the rows do
  bool indented_ = false;  ///< and nothing stands above the first column

  template <class Test>
  [[nodiscard]] bool in_all_rows(const Test& test) const {
    return std::ranges::all_of(rows_, [&](const TableLine* row) { return test(*row); });
  }

  static bool is_time(std::string_view cell) { return cell.size() > 4 && is_digit(cell[0]) && cell[2] == ':'; }

  /// Whether this column and the next could be one of text.
  [[nodiscard]] bool has_two_words(std::size_t column) const {
    return dialect_.delimiter == ' ' && !dialect_.numeric[column] && !dialect_.numeric[column + 1] &&
           in_all_rows([&](auto& row) { return are_one_blank_apart(row.cells[column], row.cells[column + 1]); });
  }

  /// In a printed table, a word that ends where no column does is part of the next.
  [[nodiscard]] Names whole_names() const {
    if (!printed_ || (!indented_ && header_.cells.size() <= dialect_.filled)) return header_.cells;
    const Names words = dialect_.cells_of(header_.text);
    const auto word_ends = ends_of(words, header_.text), column_ends = ends_of(rows_[0]->cells, rows_[0]->text);
    Names names;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (i > 0 && are_one_blank_apart(words[i - 1], words[i]) &&
          !std::ranges::binary_search(column_ends, word_ends[i - 1])) {
        names.back() = {names.back().begin(), words[i].end()};
      } else {
        names.push_back(words[i]);
      }
    }
    return names;
  }

  /// As R's write.table has them.
  [[nodiscard]] bool starts_with_row_names() const {
    if (is_quoted(rows_[0]->cells[0], rows_[0]->text)) return true;
    if (dialect_.delimiter == ',') return false;  // the extra cell may come from a decimal comma
    std::vector<Names> firsts;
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
  if (dialect.delimiter != ' ' || lines.size() < 3 || lines[0].marked || lines[1].marked) return;
  const TableLine& above = lines[0];
  Names joined = lines[1].cells;
  if (joined.empty() || !lines[1].text.ends_with("  ") || characters(lines[1].text) != characters(above.text) ||
      std::ranges::any_of(joined, is_number)) {
    return;
  }
  const std::size_t index_end = ends_of(joined, lines[1].text).back();
  const auto ends = ends_of(above.cells, above.text);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    if (ends[i] - characters(above.cells[i]) > index_end) joined.push_back(above.cells[i]);
  }
  if (joined.size() == lines[1].cells.size() || !dialect.fits(joined)) return;
  lines[1].cells = joined;
  lines.erase(lines.begin());
}

}  // namespace tally::app
