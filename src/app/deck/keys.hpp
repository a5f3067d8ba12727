// The deck's vocabulary. The parser, `tally list` and the test of the JSON Schema all read these tables.
#pragma once

#include <string_view>
#include <vector>

#include "app/common/text.hpp"

namespace tally::app {

enum class Sweep {
  never,
  list,           ///< a list of values sweeps
  list_of_lists,  ///< one value is itself a list
  source,         ///< a list of sources sweeps, and so does a list given to a source's option
};

struct KeyInfo {
  std::string_view name;
  Sweep sweep;
  Names kinds = {};  ///< empty for all

  [[nodiscard]] bool applies_to(Kind kind) const { return kinds.empty() || contains(kinds, name_of(kind)); }
};

struct PatternInfo {
  std::string_view key;  ///< values, indices or segments
  std::string_view name;
  std::string_view summary;
  std::string_view only_kind = {};
  Names options = {};
};

struct FormatInfo {
  Names extensions;
  Names options;
};

struct FunctionInfo {
  std::string_view name;
  std::string_view summary;
};

const std::vector<KeyInfo>& deck_keys();
const std::vector<PatternInfo>& patterns();
const std::vector<FormatInfo>& file_formats();
/// In the order of `enum class Function`.
const std::vector<FunctionInfo>& functions();

template <class Table>
Names names_in(const Table& table) {
  Names names;
  for (const auto& row : table) names.push_back(row.name);
  return names;
}

}  // namespace tally::app
