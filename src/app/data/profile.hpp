// What a scatter's indices look like, as far as it decides which strategy wins.
#pragma once

#include "app/data/inputs.hpp"

namespace tally::app {

struct IndexProfile {
  Size examined = 0;         ///< updates: all of them, or evenly spaced windows of a long input
  Size distinct = 0;         ///< bins that they reach
  double hottest_share = 0;  ///< of the updates that go to the hottest bin
  double mean_run = 0;       ///< of equal neighbours
  Size longest_run = 0;
  bool ascending = false;  ///< no index is below the one before it
};

IndexProfile profile_indices(const Column& indices);

}  // namespace tally::app
