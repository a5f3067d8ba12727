// From a problem's keys to its inputs: sizes are settled, files read, and everything checked.
#pragma once

#include "app/data/file_cache.hpp"
#include "app/data/inputs.hpp"
#include "app/deck/problem.hpp"

namespace tally::app {

/// Throws BadInput. Generated sources cost no time or memory here, whatever their size.
Inputs open_inputs(const Problem& problem, FileCache& files);

/// Those of the problem's arrays that stay in their files. Throws BadInput.
std::vector<StoredPtr> arrays_in_files(const Problem& problem, FileCache& files);

/// The problem's `values`, or the default for its kind and type.
Source value_source(const Problem& problem, Type type);

}  // namespace tally::app
