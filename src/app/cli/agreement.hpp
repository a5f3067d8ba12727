#pragma once

#include "app/cli/batch.hpp"

namespace tally::app {

/// Each rank reads the decks and files for itself. Where one meets bad input, or has other data or other cases than
/// rank 0, it says so, and all throw Stop. Every rank must call it.
std::unique_ptr<Batch> agreed_batch(const Request& request);

}  // namespace tally::app
