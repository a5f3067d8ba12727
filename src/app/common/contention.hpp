// How much other work on the machine got in this program's way.
#pragma once

namespace tally::app {

/// The milliseconds that the program's threads have spent ready to run, but waiting for a processor.
double waiting_ms();

}  // namespace tally::app
