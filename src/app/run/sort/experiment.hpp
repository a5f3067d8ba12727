// `kind: sort`.
#pragma once

#include <memory>

#include "app/common/catalog.hpp"
#include "app/data/inputs.hpp"
#include "app/run/engine.hpp"

namespace tally::app {

/// Beyond this length, the dozen calls of one `odd_even` case take minutes.
Size longest_quadratic();

Catalog sort_catalog();
std::unique_ptr<Experiment> prepare_sort(const Inputs& inputs);
Memory sort_memory(const Inputs& inputs);

}  // namespace tally::app
