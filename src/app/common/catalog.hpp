// The strategy tables as the stages without Kokkos see them.
#pragma once

#include <string>
#include <vector>

#include "app/common/types.hpp"

namespace tally::app {

struct StrategyInfo {
  Kind kind;
  std::string name;           ///< as in a deck
  std::string tag;            ///< the C++ type, such as "tally::Cached"
  std::string summary;        ///< one line
  bool safe = true;           ///< part of `strategy: all`
  bool plan = false;          ///< applied through a tally::ScatterPlan
  bool reproducible = false;  ///< promises the same bits on every run
  std::string missing = {};   ///< why this build cannot run it; empty where it can
};

using Catalog = std::vector<StrategyInfo>;

}  // namespace tally::app
