#pragma once

#include "app/cli/batch.hpp"

namespace tally::app {

/// Throws BadInput where a file that the run would write cannot be written, is an input, or is written twice.
void check_destinations(const Request& request, const std::vector<Job>& jobs);

}  // namespace tally::app
