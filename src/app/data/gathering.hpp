// Rows that are read through indices, for a gather and under `sources`.
#pragma once

#include "app/data/file_cache.hpp"
#include "app/data/inputs.hpp"
#include "app/deck/problem.hpp"

namespace tally::app {

/// A problem's `sources` and `weights`.
class EdgeSource {
 public:
  EdgeSource(const Problem& problem, Type type, FileCache& files);

  [[nodiscard]] const StoredPtr& stored_sources() const { return sources_; }
  [[nodiscard]] const StoredPtr& stored_weights() const { return weights_; }
  /// The number of updates, where these or the indices fix it. Throws BadInput where they disagree.
  [[nodiscard]] std::optional<Size> length(std::optional<Size> of_indices) const;
  /// Given the size and the bins, gives all of a Gathering but its table.
  [[nodiscard]] Gathering open(const Inputs& inputs, std::optional<Size> stored_rows) const;

 private:
  [[nodiscard]] Size check_sources(const Column& sources, std::optional<Size> rows) const;

  const Problem& problem_;
  StoredPtr sources_, weights_;  ///< where they are not generated
};

/// The rows that the inputs' Gathering stands for, one after another. A product is rounded to the terms' type, or
/// wraps.
ColumnPtr gathered_values(const Inputs& inputs);

}  // namespace tally::app
