// `distribution: owned`. Each rank holds an equal stretch of the input and of the output, and verifies its own.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "app/run/owned/stretch.hpp"
#include "app/run/trial.hpp"

namespace tally::app {

std::unique_ptr<Experiment> prepare_owned(const Inputs& inputs);
Memory owned_memory(const Inputs& inputs);

std::unique_ptr<Experiment> prepare_owned_scatter(const Inputs& inputs);
std::unique_ptr<Experiment> prepare_owned_gather(const Inputs& inputs);
std::unique_ptr<Experiment> prepare_owned_sort(const Inputs& inputs);

/// Gives every rank the status and reason of all ranks' faults, and rank 0 the checksum of all ranks' output. A fault
/// counts the outputs from this rank's `first_row`. Every rank must call it.
void conclude(Measurement& result, const std::string& fault, Size first_row, Span output);

}  // namespace tally::app
