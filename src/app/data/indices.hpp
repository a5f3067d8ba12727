// A scatter's indices, from any source.
#pragma once

#include "app/data/file_cache.hpp"
#include "app/deck/problem.hpp"

namespace tally::app {

class IndexSource {
 public:
  IndexSource(const Problem& problem, FileCache& files);

  /// The number of updates, where the source fixes it.
  [[nodiscard]] std::optional<Size> length() const;
  /// The number of updates that the pattern is meant for.
  [[nodiscard]] std::optional<Size> usual_length() const;

  /// Null where the indices are not those of a list or an array.
  [[nodiscard]] const StoredPtr& stored() const { return stored_; }

  /// Given `inputs.size`, sets the indices, their type, the bins and what is dropped. For `particles` it also
  /// sets their cells and positions.
  void open(Inputs& inputs) const;

 private:
  /// Each sets `inputs.indices`, and returns the number of bins that they reach.
  Size open_stored(Inputs& inputs) const;
  Size open_spatter(Inputs& inputs) const;
  Size open_cells(Inputs& inputs, std::optional<Size> bins) const;
  Size open_pattern(Inputs& inputs, std::optional<Size> bins) const;

  /// The least and the largest of stored indices.
  [[nodiscard]] std::pair<Size, Size> extremes(const Inputs& inputs) const;

  /// The indices that are out of range.
  struct Strays {
    Size count, first;
  };
  static Strays find_strays(const Inputs& inputs);
  [[nodiscard]] Strays find_spatter_strays(const Inputs& inputs) const;
  void check_range(Inputs& inputs, const Strays& strays) const;

  const Problem& problem_;
  const Source& source_;
  StoredPtr stored_;
  const SpatterEntry* spatter_ = nullptr;
};

/// The integers of a list or a file, counted from 0.
ColumnPtr zero_based(const StoredPtr& stored, Size base);

}  // namespace tally::app
