// Small string helpers for parsing and for messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/common/types.hpp"

namespace tally::app {

using Names = std::vector<std::string_view>;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
Names split(std::string_view text, char separator);
bool contains(const Names& names, std::string_view name);

template <class Strings>
std::string join(const Strings& parts, std::string_view separator = ", ") {
  std::string text;
  std::string_view between;
  for (const auto& part : parts) {
    text.append(between).append(part);
    between = separator;
  }
  return text;
}
std::string join_counts(const std::vector<Size>& counts, std::string_view separator);

/// With control characters spelt out, so that the user's text cannot steer a terminal.
std::string printable(std::string_view text);
/// With an apostrophe in front where a spreadsheet would run the text as a formula. Text that has apostrophes in front
/// of such a start gets one more, so that no two texts become one.
std::string inert(std::string_view text);
/// In quotes for a message, and cut short where it is long.
std::string quote(std::string_view text);
/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// "did you mean 'x'?" where one of the choices is close to `word`, or else the choices.
std::string suggestion(std::string_view word, const Names& choices);
/// Such as "1 row" or "3 rows".
std::string counted(Size count, std::string_view noun);
/// Such as "1.5 MiB".
std::string byte_text(Size bytes);

}  // namespace tally::app
