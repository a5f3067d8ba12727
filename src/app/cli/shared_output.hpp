// One output file, of which each rank writes its own part.
#pragma once

#include "app/common/files.hpp"
#include "app/data/inputs.hpp"

namespace tally::app {

/// Like write_array, a failure leaves the old file. Every rank must call it, and then only rank 0 throws.
void write_shared_output(const Path& path, Span mine, const Inputs& inputs);

}  // namespace tally::app
