// Turning a text table's cells into numbers.
#pragma once

#include <algorithm>

#include "app/common/files.hpp"
#include "app/common/numbers.hpp"
#include "app/data/cells.hpp"

namespace tally::app {

/// Whether the mark could be separating thousands, as in "1,234".
inline bool may_be_grouped(std::string_view cell, std::size_t mark) {
  const std::size_t first = cell.find_first_not_of("+-");
  return cell.size() - mark == 4 && mark > first && mark - first <= 3 && cell[first] != '0' &&
         std::all_of(cell.begin() + mark + 1, cell.end(), is_digit);
}

/// Parses cells, and sees to it that the file's points and commas can mean only one thing.
class CellParser {
 public:
  CellParser(const Content& content, char delimiter, std::optional<char> stated)
      : content_(content), stated_(stated), comma_is_usual_(delimiter == ';') {}

  /// Nothing where the cell holds no such number; respelt() then gives what was tried.
  template <class T>
  std::optional<T> parse(std::string_view cell) {
    if (const auto truth = parse_truth(cell)) return static_cast<T>(*truth);
    cell = trimmed(cell.substr(0, cell.find(" #")));  // before a comment
    respelt_ = cell;
    if (stated_ != '.') std::replace(respelt_.begin(), respelt_.end(), ',', '.');
    const auto number = parse_number<T>(respelt_);
    if (!number) return std::nullopt;
    note(point_, cell, '.');
    note(comma_, cell, ',');
    if constexpr (std::is_floating_point_v<T>) {
      if (altered_.empty() && is_altered(respelt_, *number)) altered_ = cell;
    }
    return number;
  }

  [[nodiscard]] std::string_view respelt() const { return respelt_; }
  /// The first cell that is_altered.
  [[nodiscard]] std::string_view altered() const { return altered_; }
  [[nodiscard]] bool has_decimal_commas() const { return comma_.seen(); }

  /// Reads a number in C's spelling, and moves `at` past it.
  template <class T>
  bool take_plain(const char*& at, const char* end, T& number) {
    const char* const start = at;
    if (!take_number(at, end, number)) return false;
    if (std::is_floating_point_v<T>) note(point_, {start, at}, '.');
    return true;
  }

  /// Takes in what was seen further down the file.
  void absorb(const CellParser& later) {
    point_.absorb(later.point_);
    comma_.absorb(later.comma_);
    if (altered_.empty()) altered_ = later.altered_;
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
  std::string_view altered_;
};

}  // namespace tally::app
