// Results for people to read.
#pragma once

#include <span>
#include <string>

#include "app/report/description.hpp"
#include "app/report/row.hpp"

namespace tally::app {

/// One line, such as "tally 1.0.0 on OpenMP: ...".
std::string environment_line(const Environment& environment);

/// One problem's strategies side by side, then their remarks.
std::string result_table(const Description& problem, std::span<const Row> rows);

}  // namespace tally::app
