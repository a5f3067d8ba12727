// CSV, TSV and edge lists.
#include <algorithm>

#include "app/data/cell_parser.hpp"
#include "app/data/header.hpp"
#include "app/data/labels.hpp"
#include "app/data/layout.hpp"
#include "app/data/pieces.hpp"
#include "app/data/readers.hpp"

namespace tally::app {
namespace {

template <class T>
struct Slot {
  bool wanted = false;
  T number = 0;
};

/// The quick way, for a row as programs write it: no quotes, gaps or padding. Any other is left in `text`.
template <class T>
bool take_plain_row(std::string_view& text, char delimiter, CellParser& parser, std::vector<Slot<T>>& slots) {
  const char* at = text.data();
  const char* const end = at + text.size();
  if (at == end || !(is_digit(*at) || *at == '-')) return false;
  for (Slot<T>& slot : slots) {
    if (&slot != slots.data()) {
      if (at == end || *at != delimiter) return false;
      ++at;
    }
    const char* const start = at;
    if (slot.wanted && !parser.take_plain(at, end, slot.number)) return false;
    // Line ends, blanks, the quote and '#' are the characters up to '#'.
    while (!slot.wanted && at < end && *at > '#' && *at != delimiter) ++at;
    if (at == start) return false;
  }
  return take_line_end(at, text);
}

class TableReader {
 public:
  TableReader(const Content& content, const TextOptions& options, bool labels, Size memory)
      : content_(content), options_(options), layout_(find_layout(content, options, labels)), memory_(memory) {
    RowReader first(content, layout_.data, layout_.dialect);
    first.next();
    most_ = first.cells().size();
    fewest_ =
        std::max(filled_width(first.cells()), *std::max_element(layout_.columns.begin(), layout_.columns.end()) + 1);
    if (!layout_.dialect.fits(first.cells()))
      refuse(first,
             fmt::format("the row has {}, but later rows have {}", counted(most_, "cell"), layout_.dialect.width));
  }

  template <class T>
  Stored numbers(Type type) {
    Stored stored;
    stored.complex = is_complex(type);
    auto& numbers = stored.numbers.emplace<std::vector<T>>();
    CellParser parser(content_, layout_.dialect.delimiter, options_.decimal);
    const auto take = [&](const Part<T>& part) {
      if (numbers.empty()) {
        const std::size_t expected = part.numbers.size() * (layout_.data.size() / part.bytes + 1);
        reserve_huge(numbers, std::min(expected, memory_ / sizeof(T)));
      }
      require_memory(content_.name, (numbers.size() + part.numbers.size()) * sizeof(T), memory_);
      numbers.insert(numbers.end(), part.numbers.begin(), part.numbers.end());
      parser.absorb(part.parser);
      skipped_.comments += part.skipped.comments;
      skipped_.empty += part.skipped.empty;
    };
    parse_in_pieces(layout_.data, [&](std::string_view piece) { return parse<T>(piece, type); }, take);
    parser.check(std::is_integral_v<T>);
    if (const auto cell = parser.altered(); !cell.empty())
      stored.altered = fmt::format("{}: {}", content_.at(cell).text(), cell);
    describe(stored, parser.has_decimal_commas());
    return stored;
  }

  Stored keys() {
    LabelIndex index;
    RowReader row(content_, layout_.data, layout_.dialect);
    const Names header = layout_.dialect.cells_of(layout_.header);
    while (row.next()) {
      check_width(row);
      if (header.size() > 1 && row.cells() == header) reject(row.where(), "the line repeats the header; remove it");
      index.add(layout_.dialect.text_of(row.cells()[layout_.columns[0]], content_));
      require_memory(content_.name, index.bytes(), memory_);
    }
    skipped_ = row.skipped();
    Stored stored;
    index.finish(stored);
    describe(stored, false);
    return stored;
  }

 private:
  template <class T>
  struct Part {
    CellParser parser;
    std::size_t bytes;
    std::vector<T> numbers = {};
    SkippedLines skipped = {};
  };

  /// A fault in the first row may mean that it is no row at all.
  [[noreturn]] void refuse(const RowReader& row, const std::string& cause) const {
    const Location where = row.where();
    const CellCounts counts = layout_.dialect.count(row.cells());
    const bool no_heading = layout_.header_line > 0 && (counts.numbers > 0 || counts.words == 0);
    if (row.start() != layout_.data.data() || no_heading) reject(where, "{}", cause);
    const bool may_be_header = !options_.header && layout_.dialect.fits(row.cells());
    if (layout_.header_line > 0)
      reject(where, "{}; if the line is a second heading, say 'skip: {}' and give columns by number", cause,
             where.line);
    reject(where, "{}; if the line is a heading, say '{}'", cause,
           may_be_header ? "header: true" : fmt::format("skip: {}", where.line));
  }

  [[noreturn]] void refuse_cell(const RowReader& row, std::size_t column, std::string_view tried, Type type) const {
    const std::string_view cell = row.cells()[column];
    const std::string fault =
        fmt::format("the cell {} in column {} {}", quote(cell), column, why_not_a_number(tried, type));
    if (const std::string_view format = display_format_of(cell); !format.empty())
      reject(row.where(), "{}, as it has {}; save the column as plain numbers", fault, format);
    refuse(row, fault);
  }

  void check_width(const RowReader& row) const {
    if (row.cells().size() < fewest_ || filled_width(row.cells()) > most_)
      refuse(row,
             fmt::format("the row has {}, but the first row has {}", counted(std::ssize(row.cells()), "cell"), most_));
  }

  template <class T>
  [[nodiscard]] Part<T> parse(std::string_view piece, Type type) const {
    const char delimiter = layout_.dialect.delimiter;
    Part<T> part{{content_, delimiter, options_.decimal}, piece.size()};
    std::vector<Slot<T>> slots(std::max(fewest_, most_));
    for (const std::size_t column : layout_.columns) slots[column].wanted = true;
    RowReader row(content_, piece, layout_.dialect);
    for (;;) {
      if (!is_complex(type) && take_plain_row(row.rest(), delimiter, part.parser, slots)) {
        for (const std::size_t column : layout_.columns) part.numbers.push_back(slots[column].number);
        continue;
      }
      if (!row.next()) break;
      check_width(row);
      for (const std::size_t column : layout_.columns) {
        const std::string_view cell = row.cells()[column];
        const auto texts = is_complex(type) ? complex_parts(cell) : std::array{cell, cell};
        for (const std::string_view text : std::span(texts).first(parts_of(type))) {
          const auto number = part.parser.template parse<T>(text);
          if (!number) refuse_cell(row, column, text.starts_with('(') ? text : part.parser.respelt(), type);
          part.numbers.push_back(*number);
        }
      }
    }
    part.skipped = row.skipped();
    return part;
  }

  [[nodiscard]] std::string columns_text() const {
    constexpr std::size_t most_listed = 4;
    if (layout_.columns.size() > most_listed) return counted(std::ssize(layout_.columns), "column");
    std::vector<std::string> columns;
    for (const std::size_t column : layout_.columns) {
      const std::string name = layout_.names.empty() ? "" : layout_.names[columns.size()];
      columns.push_back(fmt::format("{}{}", column, name.empty() ? "" : " " + quote(name)));
    }
    return (columns.size() > 1 ? "columns " : "column ") + join(columns);
  }

  /// Spreadsheets and pandas's `margins` end a table with its totals, which a sum would count again.
  [[nodiscard]] std::string_view label_of_totals() const {
    const std::string_view rows = layout_.data.substr(0, layout_.data.find_last_not_of(" \t\r\n,;") + 1);
    const std::string_view last = rows.substr(rows.find_last_of("\r\n") + 1);
    if (layout_.dialect.kind_of_line(last) == LineKind::comment) return {};
    for (const std::string_view cell : layout_.dialect.cells_of(last)) {
      if (contains({"total", "totals", "grand total", "sum", "all"}, lowercase(cell))) return cell;
    }
    return {};
  }

  void describe(Stored& stored, bool decimal_commas) const {
    const Size columns = std::ssize(layout_.columns);
    stored.shape = {stored.size() / columns};
    if (columns > 1) stored.shape.push_back(columns);
    const Size rows = stored.shape[0];
    if (rows == 1 && options_.takes_all()) stored.shape = {columns};  // as Fortran writes a vector
    stored.names = layout_.names;
    stored.locate = [content = content_, layout = layout_, columns](Size position) {
      RowReader row(content, layout.data, layout.dialect);
      for (Size i = 0; i <= position / columns; ++i) row.next();
      return row.where();
    };

    const char delimiter = layout_.dialect.delimiter;
    std::vector<std::string> skipped;
    if (layout_.lines_above > 0) skipped.push_back(counted(layout_.lines_above, "line") + " at the top");
    if (skipped_.comments > 0) skipped.push_back(counted(skipped_.comments, "comment line"));
    if (skipped_.empty > 0) skipped.push_back(counted(skipped_.empty, "empty line"));
    stored.reading =
        fmt::format("{} of {}; {}; {}{}; skipped {}", counted(rows, "row"), columns_text(),
                    layout_.header_line > 0 ? fmt::format("header on line {}", layout_.header_line) : "no header",
                    delimiter == Dialect::one_column ? "one column" : fmt::format("{}-separated", word_for(delimiter)),
                    decimal_commas ? ", with decimal commas" : "", skipped.empty() ? "no line" : join(skipped));
    if (layout_.row_names == 1) stored.reading += "; column 0 counts as row names";
    if (layout_.row_names > 1)
      stored.reading += fmt::format("; columns 0 to {} count as row names", layout_.row_names - 1);
    if (layout_.header_line == 0 && !options_.header && are_positions(layout_.dialect.cells_of(layout_.data)))
      stored.reading +=
          "; the first row counts as data, though pandas names columns so ('header: true' says that it did)";
    if (const std::string_view label = label_of_totals(); !label.empty())
      stored.reading += fmt::format("; the last row, {}, counts as data", quote(label));
  }

  const Content& content_;
  const TextOptions& options_;
  TextLayout layout_;
  Size memory_;
  std::size_t most_ = 0, fewest_ = 0;  ///< cells in a row
  SkippedLines skipped_;
};

}  // namespace

Stored read_delimited(const Content& content, const TextOptions& options, Type type, Size memory) {
  TableReader reader(content, options, false, memory);
  return with_parsed_type(type, [&]<class T>(T) { return reader.numbers<T>(type); });
}

Stored read_delimited_keys(const Content& content, const TextOptions& options, Size memory) {
  return TableReader(content, options, true, memory).keys();
}

}  // namespace tally::app
