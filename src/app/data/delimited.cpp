// CSV, TSV and edge lists.
#include <algorithm>

#include "app/common/numbers.hpp"
#include "app/data/layout.hpp"
#include "app/data/pieces.hpp"
#include "app/data/readers.hpp"
#include "app/data/rows.hpp"

namespace tally::app {
namespace {

/// Whether the mark could be separating thousands, as in "1,234".
bool may_be_grouped(std::string_view cell, std::size_t mark) {
  const std::size_t first = cell.find_first_not_of("+-");
  return cell.size() - mark == 4 && mark > first && mark - first <= 3 && cell[first] != '0' &&
         std::all_of(cell.begin() + mark + 1, cell.end(), is_digit);
}

/// Parses cells, and sees to it that the file's points and commas can mean only one thing.
class CellParser {
 public:
  CellParser(const Content& content, char delimiter, std::optional<char> stated)
      : content_(content), stated_(stated), comma_is_usual_(delimiter == ';') {}

  template <class T>
  T parse(std::string_view cell, const RowReader& row, std::size_t column) {
    auto number = parse_number<T>(cell);
    if (number) {
      note(point_, cell, '.');
      return *number;
    }
    const std::string_view bare = trimmed(cell.substr(0, cell.find(" #")));  // before a comment
    respelt_ = bare;
    if (stated_ != '.') std::replace(respelt_.begin(), respelt_.end(), ',', '.');
    number = parse_number<T>(respelt_);
    if (!number) reject(row.where(), "the cell {} in column {} {}", quote(cell), column, why_not_a_number(respelt_));
    note(point_, bare, '.');
    note(comma_, bare, ',');
    return *number;
  }

  /// Reads a number in C's spelling, and moves `at` past it.
  template <class T>
  bool take_plain(const char*& at, const char* end, T& number) {
    if constexpr (std::is_integral_v<T>) {
      return take_digits(at, end, number);
    } else {
      const char* const start = at;
      if (!take_real(at, end, number)) return false;
      note(point_, {start, at}, '.');
      return true;
    }
  }

  /// Takes in what was seen further down the file.
  void absorb(const CellParser& later) {
    point_.absorb(later.point_);
    comma_.absorb(later.comma_);
  }

  void check(bool integers) const {
    if (stated_ == ',' && point_.seen()) {
      reject(at(point_), "{} has a point, but the deck says 'decimal: comma'", quote(point_.first));
    }
    if (point_.seen() && comma_.seen()) {
      reject(at(comma_), "{} has a comma, but {} on line {} has a point; use one decimal mark, and none for thousands",
             quote(comma_.first), quote(point_.first), at(point_).line);
    }
    // An integer written "1,000" is a thousand far more often than it is one.
    const Mark& doubtful = (integers && comma_.seen()) || !comma_is_usual_ ? comma_ : point_;
    if (!stated_ && doubtful.seen() && !doubtful.proven) {
      reject(at(doubtful),
             "{} may have a decimal mark or a thousands separator; say 'decimal: {}', or remove the separators",
             quote(doubtful.first), &doubtful == &comma_ ? "comma" : "point");
    }
  }

 private:
  struct Mark {
    std::string_view first;
    bool proven = false;  ///< by a cell in which it cannot separate thousands
    [[nodiscard]] bool seen() const { return !first.empty(); }
    void absorb(const Mark& later) {
      if (!seen()) first = later.first;
      proven |= later.proven;
    }
  };

  static void note(Mark& mark, std::string_view cell, char sign) {
    const std::size_t place = mark.proven ? std::string_view::npos : cell.find(sign);
    if (place == std::string_view::npos) return;
    if (!mark.seen()) mark.first = cell;
    mark.proven = !may_be_grouped(cell, place);
  }

  [[nodiscard]] Location at(const Mark& mark) const { return content_.at(mark.first); }

  const Content& content_;
  std::optional<char> stated_;
  bool comma_is_usual_;  ///< as the decimal mark, beside this delimiter
  Mark point_, comma_;
  std::string respelt_;
};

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

template <class T>
std::vector<T> read_cells(const Content& content, const TextLayout& layout, std::optional<char> decimal, Size memory) {
  RowReader first_row(content, layout.data, layout.delimiter);
  first_row.next();
  const std::size_t most = first_row.cells().size();
  const std::size_t fewest =
      std::max(filled_width(first_row.cells()), *std::max_element(layout.columns.begin(), layout.columns.end()) + 1);

  struct Part {
    CellParser parser;
    std::size_t bytes;
    std::vector<T> numbers = {};
  };
  const auto parse = [&](std::string_view piece) {
    Part part{{content, layout.delimiter, decimal}, piece.size()};
    std::vector<Slot<T>> slots(std::max(fewest, most));
    for (const std::size_t column : layout.columns) slots[column].wanted = true;
    for (RowReader row(content, piece, layout.delimiter);;) {
      if (take_plain_row(row.rest(), layout.delimiter, part.parser, slots)) {
        for (const std::size_t column : layout.columns) part.numbers.push_back(slots[column].number);
        continue;
      }
      if (!row.next()) return part;
      const Names& cells = row.cells();
      if (cells.size() < fewest || filled_width(cells) > most) {
        reject(row.where(), "the row has {} cells, but the first row has {}", cells.size(), most);
      }
      for (const std::size_t column : layout.columns) {
        part.numbers.push_back(part.parser.template parse<T>(cells[column], row, column));
      }
    }
  };

  std::vector<T> numbers;
  CellParser parser(content, layout.delimiter, decimal);
  parse_in_pieces(layout.data, parse, [&](const Part& part) {
    if (numbers.empty()) {
      const std::size_t expected = part.numbers.size() * (layout.data.size() / part.bytes + 1);
      reserve_huge(numbers, std::min(expected, memory / sizeof(T)));
    }
    require_memory(content.name, (numbers.size() + part.numbers.size()) * sizeof(T), memory);
    numbers.insert(numbers.end(), part.numbers.begin(), part.numbers.end());
    parser.absorb(part.parser);
  });
  parser.check(std::is_integral_v<T>);
  return numbers;
}

}  // namespace

Stored read_delimited(const Content& content, const TextOptions& options, Type type, Size memory) {
  const TextLayout layout = find_layout(content, options);
  const Size columns = std::ssize(layout.columns);
  Stored stored;
  with_widest(type, [&]<class T>(T) { stored.numbers = read_cells<T>(content, layout, options.decimal, memory); });
  stored.shape = {stored.size() / columns};
  if (columns > 1) stored.shape.push_back(columns);
  stored.locate = [content, layout, columns](Size position) {
    RowReader row(content, layout.data, layout.delimiter);
    for (Size i = 0; i <= position / columns; ++i) row.next();
    return row.where();
  };
  return stored;
}

}  // namespace tally::app
