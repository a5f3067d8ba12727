#pragma once

#include "app/cli/batch.hpp"

namespace tally::app {

/// Each rank reads the decks and files for itself. Where one has other data or other cases than rank 0, it says so,
/// and all throw Stop. Every rank must call it.
void check_agreement(const Batch& batch, const Engine& engine);

}  // namespace tally::app
