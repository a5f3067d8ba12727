// The commands. Each returns the exit status, or throws.
#pragma once

#include "app/cli/request.hpp"
#include "app/run/engine.hpp"

namespace tally::app {

/// `run` and `advise`.
int run_command(const Request& request, Engine& engine);
int check_command(const Request& request, const Engine& engine);
int info_command(Engine& engine);
int list_command();
int compare_command(const Request& request);

}  // namespace tally::app
