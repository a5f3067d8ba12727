// The call that runs a strategy on a problem, for the user to paste.
#pragma once

#include <string>
#include <vector>

#include "app/common/catalog.hpp"
#include "app/data/inputs.hpp"

namespace tally::app {

/// Whether it stands for tally::compat::ScatterView, which goes inside the user's own kernel.
bool is_scatter_view(const StrategyInfo& strategy);

std::vector<std::string> cpp_calls(const Inputs& inputs, const StrategyInfo& strategy, int team_size);
/// Empty where the package has no such call. It offers `auto`, `exact` and their plans, and says so for any other.
std::string python_call(const Inputs& inputs, const StrategyInfo& strategy);

}  // namespace tally::app
