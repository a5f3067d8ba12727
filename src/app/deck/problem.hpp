// One point of a deck's sweep. What depends on a file's content is still open.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/common/catalog.hpp"
#include "app/deck/source.hpp"

namespace tally::app {

struct Choice {
  const StrategyInfo* info;  ///< in the Catalog that the deck was read with
  bool named;                ///< false where `all` brought it in
};

struct Problem {
  std::string name;
  Kind kind = Kind::reduce;
  std::optional<Type> type, output_type;
  Operation op = Operation::sum;
  std::optional<Size> size;
  bool size_yields = false;  ///< it came from `defaults:`, so a source's own length beats it
  std::optional<int> components;
  std::optional<Source> values;
  Size seed = 0;
  bool owned = false;  ///< `distribution: owned`

  // scatter and gather
  Source indices;
  bool keyed = false;  ///< `indices` is the source of `keys`: labels or sparse ids
  std::optional<Size> bins;
  bool bins_as_size = false;
  std::optional<Type> index_type;
  OutOfRange out_of_range = OutOfRange::error;
  bool per_element = false;
  bool fused = false;
  std::optional<Source> sources, weights;
  std::optional<Size> source_rows;

  // grid
  std::vector<Size> dims;  ///< empty where the values' shape gives them
  std::vector<int> keep{0};
  std::optional<Function> function;

  // segment and sort
  std::optional<Size> segment_length;
  std::optional<Source> segments;
  bool payload = false, stable = false, descending = false;

  std::vector<Choice> strategies;
  int samples = 10;
  int team_size = 0;
  std::optional<Size> workspace;
  std::optional<double> tolerance;
  Path folder;                         ///< the deck's
  std::string output, payload_output;  ///< as written, with {strategy} and {case} still in them

  NodePtr keys;
  /// Where the key was given, or else where the problem begins.
  [[nodiscard]] const Location& where(std::string_view key) const;
};

Kind parse_kind(const Entry& entry);

/// `keys` is a map with one value for each key, and only keys that apply to its kind.
Problem parse_problem(const NodePtr& keys, const Catalog& catalog, const Path& folder);

}  // namespace tally::app
