// What the run's hardware has to offer. Kokkos must be running.
#pragma once

#include <exception>
#include <string>

#include "app/run/engine.hpp"

namespace tally::app {

std::string device_name();
Size last_level_cache_bytes();
Size private_cache_bytes();
/// This rank's share of what is free now.
Memory free_memory();
/// A large copy in the device's memory, counting bytes read and written.
double measure_copy_gbps();
/// The milliseconds that the program's threads have spent ready to run, but waiting for a processor.
double waiting_ms();
bool is_out_of_memory(const std::exception& error);

}  // namespace tally::app
