#include "app/data/cells.hpp"

#include <algorithm>
#include <array>

#include "app/common/numbers.hpp"

namespace tally::app {
namespace {

bool parses(std::string_view text) {
  return !text.ends_with(',') && parse_number<double>(replace_all(std::string(text), ",", ".")).has_value();
}

constexpr std::array<std::string_view, 3> currencies{"$", "\u20ac", "\u00a3"};

bool resembles_number(std::string_view cell) {
  for (const std::string_view currency : currencies) {
    if (cell.starts_with(currency)) cell.remove_prefix(currency.size());
  }
  const std::size_t first = cell.find_first_not_of("+-.(<>~' ");
  if (first == std::string_view::npos) return false;
  if (is_digit(cell[first])) return true;
  const std::string_view last_word = cell.substr(cell.rfind(' ') + 1);  // "about 1.5", but not "sensor 1"
  return parses(last_word) && !parse_number<Size>(last_word);
}

}  // namespace

std::optional<bool> parse_truth(std::string_view cell) {
  const std::string word = lowercase(cell.substr(0, 6));
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

bool is_spreadsheet_error(std::string_view cell) {
  if (cell.size() < 3 || cell[0] != '#') return false;
  const auto capital = [](char c) { return (c >= 'A' && c <= 'Z') || c == '/' || c == '0' || c == '_'; };
  if (cell.back() == '!' || cell.back() == '?') return std::all_of(cell.begin() + 1, cell.end() - 1, capital);
  return contains({"#N/A", "#NV", "#N/D", "#N/B"}, cell);
}

std::string_view display_format_of(std::string_view cell) {
  if (!resembles_number(cell)) return {};
  if (cell.ends_with('%')) return "a percent sign";
  if (std::ranges::any_of(currencies, [&](auto sign) { return cell.starts_with(sign) || cell.ends_with(sign); }))
    return "a currency sign";
  const std::size_t mark = cell.find_first_of(".,' ");
  const bool grouped = mark <= 4 && std::min(cell.find_first_not_of("0123456789", mark + 1), cell.size()) == mark + 4;
  return grouped && cell.find_first_not_of("0123456789+-.,' ") == std::string_view::npos && !parses(cell)
             ? "a thousands separator"
             : "";
}

CellKind kind_of(std::string_view cell) {
  static const Names stand_ins{"na", "n/a", "n.a.", "<na>", "nat", "null", "none", "missing", "\\n"};
  if (cell.empty()) return CellKind::empty;
  const auto [real, imaginary] = complex_parts(cell);
  if ((parses(real) && parses(imaginary)) || parse_truth(cell)) return CellKind::number;
  if (contains(stand_ins, lowercase(cell)) || is_spreadsheet_error(cell) ||
      cell.find_first_not_of("-.?*") == std::string_view::npos ||
      (cell.size() > 2 && cell.find_first_not_of('#') == std::string_view::npos)) {
    return CellKind::missing;
  }
  return resembles_number(cell) ? CellKind::damaged : CellKind::word;
}

}  // namespace tally::app
