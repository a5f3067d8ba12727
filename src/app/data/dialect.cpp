#include "app/data/dialect.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "app/common/limits.hpp"
#include "app/data/cells.hpp"

namespace tally::app {
namespace {

constexpr std::size_t sampled_lines = 400;  // titles and headers fill less than half of them

/// One line, or several where a quoted cell runs over them.
std::string_view take_row(std::string_view& text) {
  const std::string_view start = text;
  const std::string_view line = take_line(text);
  if (std::count(line.begin(), line.end(), '"') % 2 == 0 || marker_length(line) > 0) return line;
  for (const char delimiter : {';', '\t', ',', ' '}) {
    constexpr std::size_t longest_row = 1 << 16;
    std::string_view rest = start.substr(0, longest_row);
    if (Names cells; !Dialect{delimiter}.take_cells(rest, cells) || rest.data() <= text.data()) continue;
    text.remove_prefix(rest.data() - text.data());
    return start.substr(0, start.size() - text.size());
  }
  return line;
}

/// The later half of the lines, which lies below any title.
Names later_half(const std::vector<Line>& lines, bool with_marked) {
  Names later;
  for (const Line& line : lines) {
    const bool spaced = line.text.find_first_of(" \t", marker_length(line.text)) == marker_length(line.text);
    if (!line.marked || (with_marked && !spaced)) later.push_back(line.text);
  }
  later.erase(later.begin(), later.begin() + std::ssize(later) / 2);
  return later;
}

bool has_number(const Names& cells) { return std::any_of(cells.begin(), cells.end(), is_number); }

/// Whether the cell looks like several that another delimiter would part, as "x|7" and "1 2" do.
bool is_joined(std::string_view cell, std::string_view line) {
  if (is_quoted(cell, line)) return false;
  if (cell.find_first_of(",;|\t") != std::string_view::npos) return true;
  const Names words = Dialect{' '}.cells_of(cell);
  return words.size() > 1 && std::all_of(words.begin(), words.end(), is_number);
}

/// What one delimiter makes of the lines.
struct Split {
  Dialect dialect;
  std::ptrdiff_t regular = 0;  ///< lines of the commonest width
  bool numbers = false, decimal_commas = false;
  int joined = 0;         ///< cells that another delimiter would part
  bool headed = false;    ///< the line above the first numbers is a header of the same width
  bool one_name = false;  ///< that line is a single bare cell

  Split(Dialect rules, const Names& later) : dialect(std::move(rules)) {
    std::map<std::size_t, std::ptrdiff_t> lines_of_width;
    std::size_t width = 0;
    for (const std::string_view line : later) {
      Names cells;
      if (std::string_view rest = line; !dialect.take_cells(rest, cells)) continue;
      if (const auto count = ++lines_of_width[cells.size()]; count >= regular) {
        regular = count;
        width = cells.size();
      }
      for (const std::string_view cell : cells) {
        const bool number = is_number(cell);
        numbers |= number;
        decimal_commas |= number && cell.find(',') != std::string_view::npos;
        joined += !number && is_joined(cell, line);
      }
    }
    dialect.width = width;
  }

  void find_heading(const std::vector<Line>& lines) {
    const Line* above = nullptr;
    for (const Line& line : lines) {
      if (!line.marked && has_number(dialect.cells_of(line.text))) break;
      if (!line.marked || !above || above->marked) above = &line;
      if (!numbers && !line.marked) break;
    }
    if (!above) return;
    const std::string_view text = above->text.substr(marker_length(above->text));
    const Names names = dialect.cells_of(text);
    const auto joins = [&](std::string_view name) {
      return is_joined(name, text) || (!numbers && has_number(Dialect{' '}.cells_of(name)));
    };
    headed = names.size() == dialect.width && std::none_of(names.begin(), names.end(), joins) &&
             (dialect.delimiter != ' ' || joined == 0);
    one_name = names.size() == 1 && !above->marked && !is_quoted(names[0], text);
  }
};

class DelimiterChoice {
 public:
  DelimiterChoice(const Content& content, const std::vector<Line>& lines, const TextOptions& options)
      : content_(content), lines_(lines), options_(options) {
    const std::string format = format_of(content.name);
    usual_ = format == ".csv" ? ",;" : format == ".tsv" ? "\t" : "";
  }

  [[nodiscard]] Split best(const Names& later) const {
    if (options_.delimiter) return {{*options_.delimiter, options_.comments}, later};
    std::vector<Split> splits;
    for (const char delimiter : delimiters) {
      Split split({delimiter, options_.comments}, later);
      split.find_heading(lines_);
      if (is_possible(split, later)) splits.push_back(std::move(split));
    }
    std::stable_sort(splits.begin(), splits.end(), [&](const Split& a, const Split& b) { return rank(a) > rank(b); });
    if (splits.size() > 1 && is_tie(splits[0], splits[1])) {
      reject(content_.at(later.back()), "{} can be split in two ways; say 'delimiter: {}' or 'delimiter: {}'",
             quote(later.back()), word_for(splits[0].dialect.delimiter), word_for(splits[1].dialect.delimiter));
    }
    if (splits.empty() || (splits[0].dialect.delimiter == ',' && is_one_column())) {
      return {{Dialect::one_column, options_.comments}, later};
    }
    return splits[0];
  }

 private:
  [[nodiscard]] bool is_possible(const Split& split, const Names& later) const {
    if (split.dialect.width < 2 || !(split.numbers || split.headed)) return false;
    if (split.dialect.delimiter != ' ') return true;
    // In a file of one column, the blanks in "Route 66" belong to the label.
    const auto is_name = [&](const Line& line) {  // but pandas pads the name of an index to the table's width
      return !line.text.ends_with("  ") &&
             std::ranges::count(options_.columns, ColumnName(std::string(trimmed(line.text)))) > 0;
    };
    const Names last = split.dialect.cells_of(later.back());
    if (last.empty() || is_number(last[0]) || is_quoted(last[0], later.back())) return true;
    if (std::any_of(lines_.begin(), lines_.end(), is_name) || (!split.numbers && options_.columns.empty()))
      return false;
    return usual_.empty() || (split.numbers && !split.one_name && !options_.columns.empty());
  }

  /// A header says most. Then come the rows, and the file's name settles what they leave open.
  [[nodiscard]] std::tuple<bool, bool, std::ptrdiff_t, bool, int, bool, bool> rank(const Split& split) const {
    const char delimiter = split.dialect.delimiter;
    return {split.headed,
            split.numbers,
            delimiter == ' ' && split.joined > 0 ? 0 : split.regular,
            split.joined == 0 || usual_.find(delimiter) != std::string_view::npos,
            -split.joined,
            split.decimal_commas && delimiter != ' ',
            usual_.starts_with(delimiter)};
  }

  [[nodiscard]] bool is_tie(const Split& best, const Split& next) const {
    auto lead = rank(best);
    // The name .csv does not outweigh semicolons that give more cells than the commas do.
    if (next.dialect.delimiter == ';' && next.dialect.width > best.dialect.width) std::get<6>(lead) = false;
    return lead == rank(next) && (next.dialect.delimiter != ' ' || next.decimal_commas > best.decimal_commas);
  }

  /// Whether "1,5" under a heading of one cell is one number. It could also be two columns under a title.
  [[nodiscard]] bool is_one_column() const {
    const auto one_number = [](const Line& line) { return !line.marked && is_number(trimmed(line.text)); };
    const auto first = std::find_if(lines_.begin(), lines_.end(), one_number);
    if (first == lines_.end() ||
        !std::all_of(first, lines_.end(), [&](const Line& line) { return line.marked || one_number(line); })) {
      return false;
    }
    const auto& columns = options_.columns;
    if (options_.decimal) return *options_.decimal == ',';
    if (first == lines_.begin() || Dialect{','}.cells_of(first[-1].text).size() != 1 || columns.size() > 1)
      return false;
    const Size* number = columns.empty() ? nullptr : std::get_if<Size>(&columns[0]);
    if (first[-1].marked) return !number && !columns.empty();
    if (number && *number == 0) {
      reject(content_.at(first->text), "{} could be one number or two; say 'decimal: comma' or 'delimiter: comma'",
             quote(first->text));
    }
    return !number;
  }

  const Content& content_;
  const std::vector<Line>& lines_;
  const TextOptions& options_;
  std::string_view usual_;  ///< the delimiters that the file's name suggests, the likeliest first
};

/// A column is numeric where numbers outnumber words in the later lines, or else where it has nothing but gaps there
/// and a number further up.
void find_numeric_columns(Dialect& dialect, const std::vector<Line>& lines, Names later) {
  // In a very short table, the header is among the later lines.
  const auto first =
      std::find_if(later.begin(), later.end(), [&](auto line) { return has_number(dialect.cells_of(line)); });
  if (dialect.width > 1 && first != later.end() && first - later.begin() <= 2) later.erase(later.begin(), first);
  std::vector<int> numbers(dialect.width), others(dialect.width);
  for (const std::string_view line : later) {
    const Names cells = dialect.cells_of(line);
    if (cells.size() != dialect.width) continue;
    dialect.filled = std::max(dialect.filled, filled_width(cells));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const CellKind kind = kind_of(cells[i]);
      numbers[i] += kind == CellKind::number;
      others[i] += kind == CellKind::word || kind == CellKind::damaged;
    }
  }
  for (const Line& line : lines) {
    const Names cells = dialect.cells_of(line.text);
    for (std::size_t i = 0; !line.marked && cells.size() == dialect.width && i < cells.size(); ++i) {
      if (numbers[i] + others[i] == 0 && is_number(cells[i])) numbers[i] = 1;
    }
  }
  for (std::size_t i = 0; i < dialect.width; ++i) dialect.numeric.push_back(numbers[i] > others[i]);
}

}  // namespace

std::vector<Line> sample_lines(const Content& content, std::string_view text, const TextOptions& options) {
  std::vector<Line> lines;
  for (std::size_t plain = 0; !text.empty() && plain < sampled_lines;) {
    const std::string_view line = take_row(text);
    if (std::ssize(line) > limits::line_bytes)
      reject(content.at(line), "the line is longer than {}", byte_text(limits::line_bytes));
    if (line.find_first_not_of(" \t,;|") == std::string_view::npos) {
      if (!lines.empty()) lines.back().gap_below = true;
      continue;
    }
    const bool marked = options.comments != false && marker_length(line) > 0;
    // Of a very long block of comments, only the last can be the header.
    if (marked && lines.size() >= 2 * sampled_lines && lines.back().marked) lines.pop_back();
    lines.push_back({line, marked});
    plain += !marked;
  }
  return lines;
}

Dialect find_dialect(const Content& content, const std::vector<Line>& lines, const TextOptions& options) {
  const DelimiterChoice choice(content, lines, options);
  Names later = later_half(lines, false);
  Split split = choice.best(later);
  if (!split.numbers && options.comments != true) split = choice.best(later = later_half(lines, true));  // "#f00,1"
  find_numeric_columns(split.dialect, lines, later);
  return split.dialect;
}

}  // namespace tally::app
