// Runs a grid of teams on one host thread, each GPU thread as a fiber, in a pseudo-random order that a GPU could take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <source_location>
#include <stdexcept>

namespace emulator {

/// A kernel or a launch broke a rule of the GPU. The message names the kernel, the thread and the source line.
struct Fault : std::logic_error {
  using std::logic_error::logic_error;
};

struct Grid {
  const char* label;
  int teams, team_size, warp_size;
  std::size_t scratch;
  int resident;  ///< the teams that run at once
};

/// What a thread knows of itself.
struct Place {
  int rank, size, league_rank, league_size;
  std::byte* scratch;
};

/// Calls kernel(place) once for every thread. Each call draws a new order from the sequence that `seed` starts.
void run(const Grid& grid, const std::function<void(const Place&)>& kernel);
void seed(std::uint64_t value);

// The calls below are for a running thread. All but the first suspend it.
using Site = std::source_location;

const Place& place();
void barrier(Site site);
/// Waits for the whole warp to make the same call, and returns a bit for each lane that voted true.
std::uint64_t ballot(bool vote, Site site);
/// Waits likewise, and overwrites `result` with the `value` of the lane `source`.
void shuffle(const void* value, void* result, std::size_t bytes, int source, Site site);
/// True only if the whole warp is at this call, and even then not always, as on a GPU.
bool converged(Site site);
/// Lets other threads run, so that a loop may wait for them.
void yield();

}  // namespace emulator
