// From an exception to one message and an exit status, on one rank or many.
#pragma once

#include <functional>
#include <string>

#include "app/run/world.hpp"

namespace tally::app {

struct Failure {
  std::string message;
  int status;
};

/// The exception that is being handled.
Failure current_failure();

/// Thrown on every rank at once, after the message has been printed.
struct Stop {
  int status;
};

/// Runs a step that does not communicate. Where it throws on any rank, the first of those prints, and all throw Stop.
void on_all_ranks(const std::function<void()>& step);

/// The command's exit status. A failure that not all ranks know of ends them all.
int guarded(const std::function<int()>& command);

}  // namespace tally::app
