#pragma once

#include <vector>

#include "app/deck/node.hpp"

namespace tally::app {

/// One map for each combination of the values that a problem's keys sweep over.
std::vector<NodePtr> sweep_points(const DeckNode& keys);

}  // namespace tally::app
