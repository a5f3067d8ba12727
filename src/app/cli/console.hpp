// Standard output, messages, and the line that shows progress.
#pragma once

#include <string_view>

namespace tally::app {

void print(std::string_view text);
/// Writes "tally: message" to standard error.
void complain(std::string_view message);
/// Replaces the progress line, where standard error is a terminal. print and complain wipe it.
void show_progress(std::string_view text);
/// Whether some of what was printed could not be written.
bool print_failed();

}  // namespace tally::app
