// Which types and operations go together.
#pragma once

#include "app/data/stored.hpp"
#include "app/deck/problem.hpp"

namespace tally::app {

/// The type to parse the values as, before it is known whether their file has one of its own.
Type stated_type(const Problem& problem);
/// Sets the types of the values and the output. `stored` is null for generated values. Throws BadInput.
void settle_types(const Problem& problem, const Stored* stored, Inputs& inputs);
/// Of a number that `inputs.type` changes: a warning where the deck asked for that type, and otherwise BadInput.
void check_altered(const Problem& problem, const Stored& stored, Inputs& inputs);

}  // namespace tally::app
