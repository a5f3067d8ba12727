// Whether mpirun, srun or their like started this process. MPI has no call that tells before it is started.
#pragma once

#include <optional>
#include <string>

namespace tally::app {

struct Launch {
  long processes;        ///< the fewest that the environment allows for
  std::string evidence;  ///< the variable that says so, as NAME=VALUE
};

/// Nothing without a launcher, or where TALLY_ALONE=1 tells the process to ignore it.
std::optional<Launch> find_launch();

}  // namespace tally::app
