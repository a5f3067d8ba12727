#include "app/data/layout.hpp"

#include <algorithm>
#include <utility>

#include "app/common/numbers.hpp"
#include "app/data/rows.hpp"

namespace tally::app {
namespace {

constexpr std::size_t sampled_lines = 400;  // titles and headers fill less than half of them
constexpr std::size_t longest_line = 1 << 20;

struct Line {
  std::string_view text;
  bool comment;
  Names cells = {};
};
using Lines = std::vector<Line>;

bool is_number(std::string_view cell) {
  return parse_number<double>(replace_all(std::string(cell), ",", ".")).has_value();
}

/// A number, or a damaged one: nothing like it may be passed over as a title or a name.
bool resembles_number(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.(");
  if (first == std::string_view::npos) return false;
  return is_number(cell) || (is_digit(cell[first]) && cell.find(' ') == std::string_view::npos);
}

/// What stands where a number is missing or annotated, such as "n/a" or "1.5 kg".
bool replaces_number(std::string_view cell) {
  if (contains({"", "-", "?", "na", "n/a", "null", "none", "missing"}, lowercase(cell)) || cell.starts_with('#'))
    return true;
  const Names words = split(cell, ' ');
  return is_number(words.front()) || (is_number(words.back()) && !parse_number<Size>(words.back()));
}

Names cells_of(std::string_view line, char delimiter) {
  Names cells;
  take_cells(line, delimiter, cells);  // a title may have stray quotes; RowReader reports those in the data
  return cells;
}

/// One line, or several where a quoted cell runs over them.
std::string_view take_row(std::string_view& text) {
  const std::string_view start = text;
  const std::string_view line = take_line(text);
  if (std::count(line.begin(), line.end(), '"') % 2 == 0) return line;
  for (const char delimiter : {';', '\t', ','}) {
    constexpr std::size_t longest_row = 1 << 16;
    std::string_view rest = start.substr(0, longest_row);
    if (Names cells; !take_cells(rest, delimiter, cells) || rest.data() <= text.data() || is_comment(line)) continue;
    text.remove_prefix(rest.data() - text.data());
    return start.substr(0, start.size() - text.size());
  }
  return line;
}

Lines sample(const Content& content, std::string_view text) {
  Lines lines;
  Line comment{};
  while (!text.empty() && lines.size() < sampled_lines) {
    const std::string_view line = take_row(text);
    if (line.size() > longest_line) reject(content.at(line), "the line is longer than {}", byte_text(longest_line));
    if (line.find_first_not_of(" \t,;|") == std::string_view::npos) continue;
    if (is_comment(line)) {
      comment = {line.substr(std::min(line.find_first_not_of("#%/ \t"), line.size())), true};
      continue;
    }
    if (comment.comment) lines.push_back(std::exchange(comment, {}));  // the last of a block may be the header
    lines.push_back({line, false});
  }
  return lines;
}

/// The later half of the sample, which lies below any title.
Names typical_lines(const Lines& lines) {
  Names typical;
  for (const Line& line : lines) {
    if (!line.comment) typical.push_back(line.text);
  }
  typical.erase(typical.begin(), typical.begin() + std::ssize(typical) / 2);
  return typical;
}

bool splits_well(std::string_view line, char delimiter) {
  const Names cells = cells_of(line, delimiter);
  const auto several_numbers = [](std::string_view cell) {
    const Names parts = cells_of(cell, ' ');
    return parts.size() > 1 && std::all_of(parts.begin(), parts.end(), is_number);
  };
  // In "1 2,5" and "1 2<tab>3", the blanks are the delimiter.
  if ((delimiter == ',' || delimiter == '\t') && std::any_of(cells.begin(), cells.end(), several_numbers)) return false;
  return cells.size() > 1 && std::any_of(cells.begin(), cells.end(), resembles_number);
}

constexpr char no_delimiter = '\n';

char find_delimiter(const Names& typical) {
  char best = no_delimiter;
  std::ptrdiff_t most = 0;
  for (const char delimiter : {';', '\t', '|', ',', ' '}) {  // a tie goes to the one least likely to be in a cell
    const auto count =
        std::count_if(typical.begin(), typical.end(), [&](auto line) { return splits_well(line, delimiter); });
    if (count > most) std::tie(best, most) = std::pair(delimiter, count);
  }
  return best;
}

/// Whether "1,5" under a heading of one cell is one number. It could also be two columns under a title.
bool is_one_column(const Content& content, const Lines& lines, const TextOptions& options) {
  const auto whole_number = [](const Line& line) { return is_number(trimmed(line.text)); };
  const auto first =
      std::find_if(lines.begin(), lines.end(), [&](const Line& line) { return !line.comment && whole_number(line); });
  if (first == lines.end() ||
      !std::all_of(first, lines.end(), [&](const Line& line) { return line.comment || whole_number(line); })) {
    return false;
  }
  if (options.decimal) return *options.decimal == ',';
  if (first == lines.begin() || cells_of(first[-1].text, ',').size() != 1 || options.columns.size() > 1) return false;
  const Size* number = options.columns.empty() ? nullptr : std::get_if<Size>(&options.columns[0]);
  if (first[-1].comment) return !number && !options.columns.empty();
  if (number && *number == 0) {
    reject(content.at(first->text), "{} could be one number or two; say 'decimal: comma' or 'delimiter: comma'",
           quote(first->text));
  }
  return !number;
}

std::string folded(std::string_view name) {
  std::string plain = replace_all(lowercase(trimmed(name)), "\"\"", "\"");
  for (const char* blank : {"_", "\r\n", "\n"}) plain = replace_all(plain, blank, " ");
  return plain;
}

/// The places of `name` in a header: those spelt just so, or else those in any letter case.
std::vector<std::size_t> find_name(const Names& header, const std::string& name) {
  std::vector<std::size_t> exact, loose;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (header[i] == name) exact.push_back(i);
    if (folded(header[i]) == folded(name)) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

/// The rows above the data, and the first row of it.
class Preamble {
 public:
  Preamble(const Content& content, Lines lines, const Names& typical_row, const std::string* name)
      : content_(content), lines_(std::move(lines)) {
    // A header found by name may itself hold numbers, as in "id,2019,2020".
    for (std::size_t i = 0; name && i < lines_.size() && !holds_numbers(lines_[i], typical_row, true); ++i) {
      if (!find_name(lines_[i].cells, *name).empty()) header_ = &lines_[i];
    }
    for (const Line& line : lines_) {
      if (header_ ? &line > header_ && !line.comment : holds_numbers(line, typical_row, false)) {
        first_row_ = &line;
        break;
      }
    }
    const Line* below = first_row_ ? first_row_ : lines_.data() + lines_.size();
    if (header_ || below == lines_.data()) return;
    header_ = below - 1;
    // With one column, nothing else in the row tells a heading from a first value that is damaged.
    if (first_row_ && !header_->comment && filled_width(first_row_->cells) == 1 && header_->cells.size() == 1 &&
        replaces_number(header_->cells[0])) {
      reject(at(header_), "{} is not a number; if it is a heading, say 'skip: {}'", quote(header_->text),
             at(header_).line);
    }
  }

  [[nodiscard]] const Line* first_row() const { return first_row_; }

  [[nodiscard]] std::size_t column(const ColumnName& wanted) const {
    const std::size_t width = first_row_ ? first_row_->cells.size() : SIZE_MAX;
    if (const Size* number = std::get_if<Size>(&wanted)) {
      if (static_cast<std::size_t>(*number) < width) return *number;
      reject(at(first_row_), "there is no column {}: the row has {}, numbered from 0", *number, width);
    }
    const auto& name = std::get<std::string>(wanted);
    if (!header_)
      reject(at(first_row_), "there is no header to find {} in; give the column's number, from 0", quote(name));
    const auto places = find_name(header_->cells, name);
    if (places.empty()) reject(at(header_), "no column is named {}; {}", quote(name), suggestion(name, header_->cells));
    if (places.size() > 1) reject(at(header_), "{} columns are named {}; give a number", places.size(), quote(name));
    if (first_row_ &&
        (filled_width(header_->cells) > width || header_->cells.size() < filled_width(first_row_->cells))) {
      reject(at(first_row_), "the row has {} cells, but the header has {}", width, header_->cells.size());
    }
    return places[0];
  }

  [[nodiscard]] std::size_t only_column() const {
    if (!first_row_ || filled_width(first_row_->cells) == 1) return 0;
    reject(at(first_row_), "the row {} has {} cells; choose one with 'column', by name or from 0{}",
           quote(first_row_->text), first_row_->cells.size(),
           is_number(first_row_->text) ? ", or say 'decimal: comma'" : "");
  }

 private:
  /// Whether the line has numbers where a typical row does: in `all` of those places, or in any.
  static bool holds_numbers(const Line& line, const Names& typical_row, bool all) {
    if (line.comment || line.cells.empty()) return false;
    if (!all && resembles_number(line.cells[0])) return true;
    if (line.cells.size() < filled_width(typical_row) || filled_width(line.cells) > typical_row.size()) return false;
    int found = 0, missing = 0;
    for (std::size_t i = 0; i < filled_width(typical_row); ++i) {
      if (resembles_number(typical_row[i])) ++(resembles_number(line.cells[i]) ? found : missing);
    }
    return found > 0 && (!all || missing == 0);
  }

  [[nodiscard]] Location at(const Line* line) const { return line ? content_.at(line->text) : Location{content_.name}; }

  const Content& content_;
  Lines lines_;
  const Line* header_ = nullptr;
  const Line* first_row_ = nullptr;
};

/// The last of the lines with the most numbers: not a footer, nor a row with a gap.
Names typical_row(const Names& typical, char delimiter) {
  Names best;
  std::ptrdiff_t most = 0;
  for (const std::string_view line : typical) {
    Names cells = cells_of(line, delimiter);
    const auto count = std::count_if(cells.begin(), cells.end(), resembles_number);
    if (count >= most) std::tie(best, most) = std::pair(std::move(cells), count);
  }
  return best;
}

}  // namespace

TextLayout find_layout(const Content& content, const TextOptions& options) {
  std::string_view text = content.text();
  for (Size i = 0; i < options.skip && !text.empty(); ++i) take_line(text);
  Lines lines = sample(content, text);
  const Names typical = typical_lines(lines);

  TextLayout layout{options.delimiter ? *options.delimiter : find_delimiter(typical)};
  if (!options.delimiter && layout.delimiter == ',' && is_one_column(content, lines, options))
    layout.delimiter = no_delimiter;
  for (Line& line : lines) line.cells = cells_of(line.text, layout.delimiter);

  const std::string* name = nullptr;
  for (const ColumnName& column : options.columns) {
    if (!name) name = std::get_if<std::string>(&column);
  }
  const Location last_line = content.at(lines.empty() ? text : lines.back().text);
  const Preamble preamble(content, std::move(lines), typical_row(typical, layout.delimiter), name);
  if (!preamble.first_row()) reject(last_line, "found no row of numbers");
  layout.data = text.substr(preamble.first_row()->text.data() - text.data());
  for (const ColumnName& column : options.columns) layout.columns.push_back(preamble.column(column));
  if (layout.columns.empty()) layout.columns.push_back(preamble.only_column());
  return layout;
}

}  // namespace tally::app
