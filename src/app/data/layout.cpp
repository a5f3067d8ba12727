#include "app/data/layout.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "app/common/numbers.hpp"
#include "app/data/cells.hpp"
#include "app/data/column_names.hpp"
#include "app/data/dialect.hpp"
#include "app/data/header.hpp"

namespace tally::app {
namespace {

std::string folded(std::string_view name) {
  std::string plain = replace_all(lowercase(trimmed(name)), "\"\"", "\"");
  for (const char* blank : {"_", "\r\n", "\n"}) plain = replace_all(plain, blank, " ");
  return plain;
}

/// The places of `name` in a header: those spelt just so, or else those in any letter case.
std::vector<std::size_t> find_name(const Names& header, const std::string& name) {
  std::vector<std::size_t> exact, loose;
  for (std::size_t i = 0; i < header.size(); ++i) {
    // The first name may have gained or lost the marker of a comment.
    const auto bare = [&](std::string_view text) { return folded(text.substr(i == 0 ? marker_length(text) : 0)); };
    if (header[i] == name) exact.push_back(i);
    if (bare(header[i]) == bare(name) && (folded(header[i]) == folded(name) || !bare(name).empty())) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

/// A line such as "-----  -----", drawn under a header.
bool is_ruled(std::string_view line) {
  return line.find_first_not_of("-=+|:,; \t") == std::string_view::npos &&
         (line.find("----") != std::string_view::npos || line.find("====") != std::string_view::npos);
}

/// A remark such as "energy [J]" or "energy in J".
bool gives_unit(const Names& words) {
  return words.size() > 1 && (words[1].find_first_of("[(=") == 0 || words[1] == "in" || words[0].ends_with(':'));
}

/// Parts a table's first lines into titles, the header and the data. A line that could be a row of data, if a faulty
/// one, counts as data unless a header follows it, so that the parser reports the fault.
class Preamble {
 public:
  Preamble(const Content& content, const std::vector<Line>& lines, const Dialect& dialect, const TextOptions& options)
      : content_(content), dialect_(dialect), options_(options) {
    has_numbers_ = std::find(dialect.numeric.begin(), dialect.numeric.end(), true) != dialect.numeric.end();
    has_labels_ = std::count(dialect.numeric.begin(), dialect.numeric.begin() + dialect.filled, false) > 0;
    for (const Line& line : lines) {
      if (is_ruled(line.text)) continue;
      const LineKind kind = dialect.kind_of_line(line.text);
      const bool remark = kind == LineKind::comment || (kind == LineKind::unclear && dialect.width == 1);
      const Names cells = remark ? comment_cells(line.text) : dialect.cells_of(line.text);
      lines_.push_back({line.text, cells, kind, line.marked, line.gap_below});
    }
    join_index_name(lines_, dialect);
    end_ = lines_.data() + lines_.size();
    find_by_content();
    if (options.header != false && !find_by_name()) settle_first_line();
    if (header_ && header_->kind != LineKind::comment) pass_stacked_header();
    if (header_) matched_ = name_columns(*header_, {first_, end_}, dialect);
  }

  /// Null where there is none, or where its cells do not match the columns.
  [[nodiscard]] const TableLine* header() const { return matched_.names.empty() ? nullptr : header_; }
  [[nodiscard]] std::size_t row_names() const { return matched_.row_names; }
  [[nodiscard]] const TableLine* first_row() const { return first_ == end_ ? nullptr : first_; }

  [[nodiscard]] std::size_t column(const ColumnName& wanted) const {
    const std::string name = name_in(wanted);
    const std::vector<std::size_t> places = places_of(name);
    const auto number = parse_number<std::uint64_t>(name);
    const std::size_t width = std::max(first_->cells.size(), dialect_.width);
    if (number && (places.empty() || (*number < width && std::holds_alternative<Size>(wanted)))) {
      if (*number < width) return *number;
      reject(at(first_), "there is no column {}: the row has {}, numbered from 0", *number, width);
    }
    if (!header_ && (first_ == lines_.data() || options_.header == false))
      reject(at(first_), "there is no header to find {} in; give the column's number, from 0", quote(name));
    const TableLine* nearest = header_ ? header_ : first_ - 1;
    if (places.empty()) {
      const Names names = header()
                              ? Names(matched_.names.begin() + static_cast<Size>(row_names()), matched_.names.end())
                              : nearest->cells;
      reject(at(nearest), "no column is named {}; {}", quote(name), suggestion(name, names));
    }
    if (!header()) {
      reject(at(first_), "the row has {} cells, but the header has {}; give the column's number, from 0",
             dialect_.width, header_->cells.size());
    }
    if (places.size() == 1) return places[0];
    if (matched_.names[places[0]].data() == matched_.names[places[1]].data()) {
      reject(at(first_), "a blank seems to cut the cells of {} in two, columns {} and {}; quote them, or give a number",
             quote(name), places[0], places[1]);
    }
    reject(at(header_), "{} columns are named {}; give a number", places.size(), quote(name));
  }

  /// The columns of a file, apart from the row names that pandas and R add.
  [[nodiscard]] std::vector<std::size_t> all_columns() const {
    std::vector<std::size_t> all;
    for (std::size_t i = std::max<std::size_t>(row_names(), header_ && has_corner(*header_));
         i < std::max(filled_width(first_->cells), dialect_.filled); ++i) {
      all.push_back(i);
    }
    return all.empty() ? std::vector<std::size_t>{0} : all;
  }

  [[nodiscard]] std::size_t only_column() const {
    const std::vector<std::size_t> all = all_columns();
    if (all.size() == 1) return all[0];
    reject(at(first_), "the row {} has {} cells; choose one with 'column', by name or from 0, or all with '\"*\"'{}",
           quote(first_->text), all.back() + 1, is_number(first_->text) ? ", or say 'decimal: comma'" : "");
  }

  /// Empty where the header has no cell for the column.
  [[nodiscard]] std::string name_of(std::size_t column) const {
    return column < matched_.names.size() ? dialect_.text_of(matched_.names[column], content_) : "";
  }

 private:
  static std::string name_in(const ColumnName& column) {
    const Size* number = std::get_if<Size>(&column);
    return number ? std::to_string(*number) : std::get<std::string>(column);
  }
  static bool has_corner(const TableLine& line) { return line.cells.size() > 1 && line.cells[0].empty(); }
  [[nodiscard]] Location at(const TableLine* line) const { return content_.at(line->text); }
  [[nodiscard]] bool fits(const TableLine& line) const { return dialect_.fits(line.cells); }

  /// A printed name of several words is also found by its last.
  [[nodiscard]] std::vector<std::size_t> places_of(const std::string& name) const {
    if (!header()) return header_ ? find_name(header_->cells, name) : std::vector<std::size_t>{};
    std::vector<std::size_t> places = find_name(matched_.names, name);
    if (!places.empty()) return places;
    for (const std::size_t word : find_name(header_->cells, name)) {
      for (std::size_t i = 0; i < matched_.names.size(); ++i) {
        if (matched_.names[i].end() == header_->cells[word].end()) places.push_back(i);
      }
    }
    return places;
  }

  /// A header in a comment need not have the table's delimiter.
  [[nodiscard]] Names comment_cells(std::string_view line) const {
    line.remove_prefix(marker_length(line));
    if (dialect_.delimiter == ' ' || !line.starts_with(dialect_.delimiter)) line = trimmed(line);
    for (const char delimiter : {dialect_.delimiter == ' ' ? '\t' : dialect_.delimiter, '\t', ',', ' '}) {
      if (Names cells = Dialect{delimiter}.cells_of(line); dialect_.fits(cells)) return cells;
    }
    return dialect_.cells_of(line);
  }

  [[nodiscard]] const TableLine* row_after(const TableLine* line) const {
    return std::find_if(line + 1, end_, [](const TableLine& next) { return next.kind != LineKind::comment; });
  }

  [[nodiscard]] std::vector<Names> rows_from(const TableLine* line) const {
    std::vector<Names> rows;
    for (; line < end_; ++line) {
      if (line->kind == LineKind::row && fits(*line)) rows.push_back(line->cells);
    }
    return rows;
  }

  /// Whether a line of the table's width is evidently a title, and not the header.
  [[nodiscard]] bool is_title(const TableLine& line) const {
    if (!fits(line) || line.gap_below) return true;
    if (dialect_.filled == 1) return !options_.header && trimmed(line.text).find(' ') != std::string_view::npos;
    return filled_width(line.cells) == 1 ||
           (line.text.find(", ") != std::string_view::npos && end_[-1].text.find(", ") == std::string_view::npos);
  }

  /// Whether a line with too few or too many cells has something of a row about it.
  [[nodiscard]] bool is_broken_row(const TableLine& line, const CellCounts& counts) const {
    if (counts.words == 0 && counts.numbers > 0) return true;
    const bool prose = dialect_.delimiter == ' ' && dialect_.numeric[0];
    return !prose && line.cells.size() > 1 && is_number(line.cells.back());
  }

  /// The header is the last line with words where the rows have numbers.
  void find_by_content() {
    first_ = end_;
    for (const TableLine& line : lines_) {
      if (line.kind == LineKind::comment) continue;
      const CellCounts counts = dialect_.count(line.cells);
      const bool headed = header_ && !is_title(*header_);
      const bool broken = !fits(line) && is_broken_row(line, counts);
      const bool heading = counts.words > 0 && !broken && (counts.numbers == 0 || !fits(line));
      // Under a header, words are faulty values. Only several, where no row has a label, are more names or units.
      const bool faulty =
          headed && (first_ != end_ || counts.words == 1 || (fits(line) ? has_labels_ : dialect_.delimiter != ' '));
      if (heading && !(options_.header == false && fits(line)) &&
          (!faulty || (has_corner(line) && has_corner(*header_)))) {
        header_ = &line;
        first_ = end_;
      } else if (fits(line) || broken || headed) {
        first_ = std::min(first_, &line);
        if (fits(line) && !line.marked && counts.words == 0 && (counts.numbers + counts.stand_ins > 0 || !has_numbers_))
          break;
      }
    }
    if (options_.header == false) header_ = nullptr;
  }

  /// A line that holds the name of a selected column is the header, whatever else it holds.
  bool find_by_name() {
    const TableLine* named = nullptr;
    const auto merit = [&](const TableLine& line) {
      return std::tuple(fits(line), line.kind != LineKind::comment, !line.marked || !gives_unit(line.cells));
    };
    for (const TableLine& line : lines_) {
      const CellCounts counts = dialect_.count(line.cells);
      const bool like_data = !line.marked && fits(line) && counts.numbers > 0 && counts.words == 0;
      if (like_data && (named || (&line > first_ && !line.gap_below))) break;
      // Below a header, the name can only be a label.
      if (named && has_labels_ && !named->marked && !is_title(*named) && !has_corner(*named)) break;
      for (const ColumnName& column : options_.columns) {
        const std::string name = name_in(column);
        if (parse_number<std::uint64_t>(name).value_or(UINT64_MAX) < dialect_.width) continue;
        if (find_name(line.cells, name).empty()) continue;
        if (!named || merit(line) > merit(*named) || (has_numbers_ && merit(line) == merit(*named))) named = &line;
      }
    }
    if (named) first_ = row_after(header_ = named);
    return named != nullptr;
  }

  /// Where no line has words for a header, decides whether the first that looks like data is one.
  void settle_first_line() {
    if (first_ == end_ ||
        (header_ && fits(*header_) && filled_width(header_->cells) >= std::min<std::size_t>(dialect_.filled, 2)))
      return;
    const TableLine* above = first_ == lines_.data() ? nullptr : first_ - 1;
    if (above && !above->marked && above->cells.size() + 1 == dialect_.filled && above->text.ends_with('"')) {
      header_ = above;
      return;
    }
    // The names may be in a comment or, between blanks, have several words each.
    const bool named_above =
        above && has_numbers_ &&
        (above->marked ? dialect_.fits(dialect_.cells_of(above->text.substr(marker_length(above->text))))
                       : dialect_.delimiter == ' ' && above->cells.size() > dialect_.width);
    // Or the cells have several words, and push every number past the last name.
    const bool shifted = above && !header_ && !name_columns(*above, {first_, end_}, dialect_).names.empty();
    if (named_above || (shifted && has_numbers_ && !fits(*above))) header_ = above;

    const FirstLine verdict = judge(*first_);
    const bool bare = std::all_of(first_->cells.begin(), first_->cells.end(), is_number);
    if (named_above && (verdict == FirstLine::data || (bare && !options_.header))) return;
    if (options_.header == true || verdict == FirstLine::header) {
      first_ = row_after(header_ = first_);
    } else if (verdict == FirstLine::unclear) {
      reject(at(first_), "{} could be a header or a row of data; say 'header: true' or 'header: false'",
             quote(first_->text));
    }
  }

  [[nodiscard]] FirstLine judge(const TableLine& line) const {
    const std::vector<Names> below = rows_from(&line + 1);
    if (!has_numbers_)
      return std::count(below.begin(), below.end(), line.cells) > 0 ? FirstLine::data : FirstLine::unclear;
    const FirstLine verdict = judge_first_line(line, below, dialect_);
    const auto is_named = [&](const ColumnName& column) {  // by a name such as "1", which may also be its number
      return std::holds_alternative<std::string>(column) && contains(line.cells, name_in(column));
    };
    const auto& columns = options_.columns;
    return verdict == FirstLine::data && std::any_of(columns.begin(), columns.end(), is_named) ? FirstLine::unclear
                                                                                               : verdict;
  }

  /// pandas gives each level of the columns' names a line, and then one to the names of the index's levels.
  void pass_stacked_header() {
    const auto is_level = [&](const TableLine& line) {
      return has_corner(line) && dialect_.count(line.cells).words > 0;
    };
    const TableLine* const above = header_ > lines_.data() ? header_ - 1 : nullptr;
    const bool second = above && is_level(*above) && needs_level(*above) && dialect_.count(header_->cells).numbers > 0;
    const TableLine* const level = second ? above : header_;
    if (!is_level(*level)) return pass_numbers_as_names();
    bool stacked = above && is_level(*above);
    for (; first_ < end_ && is_level(*first_) && dialect_.count(first_->cells).numbers == 0; ++first_) stacked = true;
    const auto corner =
        std::ranges::find_if_not(level->cells, [](auto cell) { return cell.empty(); }) - level->cells.begin();
    const auto names_index = [&](const TableLine* line) {
      return line < end_ && std::cmp_less_equal(filled_width(line->cells), corner);
    };
    if (!stacked && first_ < end_ && needs_level(*level) && !are_numbered(rows_from(first_))) {
      if (!names_index(first_ + 1)) refuse_second_level();
      ++first_;
      stacked = true;
    }
    if (stacked && names_index(first_)) ++first_;
  }

  /// Where names repeat, another level must tell them apart, and its own names may be numbers.
  [[nodiscard]] static bool needs_level(const TableLine& line) {
    const auto repeats = [](std::string_view name, std::string_view next) { return !name.empty() && name == next; };
    return std::ranges::adjacent_find(line.cells, repeats) != line.cells.end();
  }

  /// Under a name that stands for several columns, as a spreadsheet's merged cell does, may come their years.
  void pass_numbers_as_names() {
    const bool merged = !is_title(*header_) && filled_width(header_->cells) < dialect_.filled;
    if (first_ == end_ || !has_numbers_ || !(merged || needs_level(*header_))) return;
    const FirstLine verdict = judge_first_line(*first_, rows_from(first_ + 1), dialect_);
    if (verdict == FirstLine::unclear) refuse_second_level();
    if (verdict == FirstLine::header) first_ = row_after(first_);
  }

  [[noreturn]] void refuse_second_level() const {
    reject(at(first_), "{} could be more names or a row of data; say 'skip: {}', and 'header: true' or 'header: false'",
           quote(first_->text), at(first_).line - 1);
  }

  const Content& content_;
  const Dialect& dialect_;
  const TextOptions& options_;
  bool has_numbers_, has_labels_;
  std::vector<TableLine> lines_;
  const TableLine *header_ = nullptr, *first_ = nullptr, *end_ = nullptr;
  ColumnNames matched_;
};

}  // namespace

TextLayout find_layout(const Content& content, const TextOptions& options, bool labels) {
  std::string_view text = content.text();
  for (Size i = 0; i < options.skip && !text.empty(); ++i) take_line(text);
  const std::vector<Line> lines = sample_lines(content, text, options);
  const auto refuse = [&] {
    reject(content.at(lines.empty() ? text : lines.back().text), "found no row of {}", labels ? "labels" : "numbers");
  };
  TextLayout layout{find_dialect(content, lines, options)};
  auto& numeric = layout.dialect.numeric;
  if (numeric.empty()) refuse();
  // Where numbers are wanted and none were seen, the cells that should be numbers are found by their place.
  if (!labels && std::find(numeric.begin(), numeric.end(), true) == numeric.end()) numeric.back() = true;

  const Preamble preamble(content, lines, layout.dialect, options);
  if (!preamble.first_row()) refuse();
  layout.data = text.substr(preamble.first_row()->text.data() - text.data());
  if (options.takes_all() && !labels) {
    layout.columns = preamble.all_columns();
  } else {
    for (const ColumnName& column : options.columns) layout.columns.push_back(preamble.column(column));
  }
  if (layout.columns.empty()) layout.columns.push_back(preamble.only_column());
  layout.lines_above = content.at(layout.data).line - 1;
  if (preamble.header()) {
    layout.header_line = content.at(preamble.header()->text).line;
    --layout.lines_above;
    layout.header = preamble.header()->text;
    layout.row_names = preamble.row_names();
    for (const std::size_t column : layout.columns) layout.names.push_back(preamble.name_of(column));
  }
  return layout;
}

}  // namespace tally::app
