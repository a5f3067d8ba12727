#pragma once

#include <vector>

#include "app/common/files.hpp"

namespace tally::app {

/// Replaces `path` with the array, as .npy or .csv by its name. A CSV row is one step along the first axes.
void write_array(const Path& path, Span values, const std::vector<Size>& shape);

}  // namespace tally::app
