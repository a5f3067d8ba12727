// What `tally advise` says about a problem.
#pragma once

#include <span>
#include <string>

#include "app/data/inputs.hpp"
#include "app/report/row.hpp"

namespace tally::app {

struct Caches {
  Size nearest = 0;  ///< a team's scratch, or a core's own cache
  Size last = 0;
};

/// The facts that decide which strategy wins.
std::string data_summary(const Inputs& inputs, const Caches& caches);

/// The fastest strategy and the fastest reproducible one, with their calls.
std::string advice(const Inputs& inputs, std::span<const Row> rows, int team_size);

}  // namespace tally::app
