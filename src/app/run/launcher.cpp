#include "app/run/launcher.hpp"

#include <cstdlib>
#include <string_view>

namespace tally::app {

std::optional<Launch> find_launch() {
  if (const char* alone = std::getenv("TALLY_ALONE"); alone && std::string_view(alone) == "1") return std::nullopt;

  enum Holds {
    rank,
    size,
    tasks,   ///< a size, but set for every job step, so that only a value above 1 means ranks
    address  ///< of the launcher
  };
  struct Variable {
    const char* name;
    Holds holds;
  };
  constexpr Variable variables[] = {
      {"OMPI_COMM_WORLD_SIZE", size},
      {"OMPI_COMM_WORLD_LOCAL_RANK", rank},
      {"PMIX_RANK", rank},
      {"PMI_SIZE", size},
      {"PMI_RANK", rank},
      {"PMI_LOCAL_RANK", rank},
      {"PMI_ID", rank},  // MPICH's Hydra may set only this and the next
      {"PMI_PORT", address},
      {"MPI_LOCALNRANKS", size},
      {"MPI_LOCALRANKID", rank},
      {"MV2_COMM_WORLD_SIZE", size},
      {"MV2_COMM_WORLD_LOCAL_RANK", rank},
      {"PALS_RANKID", rank},
      {"SLURM_STEP_NUM_TASKS", tasks},
  };

  std::optional<Launch> launch;
  for (const auto& [name, holds] : variables) {
    const char* value = std::getenv(name);
    if (!value) continue;
    const long processes = holds == address ? 1 : std::strtol(value, nullptr, 10) + (holds == rank ? 1 : 0);
    if (holds == tasks && processes < 2) continue;
    if (!launch || processes > launch->processes) launch = {processes, std::string(name) + "=" + value};
  }
  return launch;
}

}  // namespace tally::app
