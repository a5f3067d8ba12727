// The commands. Each returns the exit status, or throws.
#pragma once

#include "app/cli/request.hpp"
#include "app/run/machine.hpp"
#include "app/run/world.hpp"

namespace tally::app {

/// `run` and `advise`.
int run_command(const Request& request);
int check_command(const Request& request);
int info_command();
int list_command();
int compare_command(const Request& request);

}  // namespace tally::app
