// What running a case gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/common/types.hpp"

namespace tally::app {

enum class Status { pass, inaccurate, fail, skipped, racy };

struct Environment {
  std::string version, backend, device;
  int threads = 0;
  int ranks = 1;
  std::string kokkos, compiler;
  double copy_gbps = 0;  ///< a large copy on the device, counting bytes read and written
};

struct Measurement {
  Status status = Status::skipped;
  std::string reason;          ///< why it was skipped or failed, what a race lost, or a remark; may be empty
  bool out_of_memory = false;  ///< skipped because an allocation failed; the run then exits 3
  std::string chosen;          ///< the strategy that ran
  int team_size = 0;           ///< as launched; 0 where no teams were used
  double error = 0;
  bool repeatable = false;
  std::string input_checksum, checksum;
  std::vector<double> samples_ms;
  double setup_ms = 0;
  Size bytes_moved = 0;  ///< each input and output byte once
  Size workspace_bytes = 0;
  double waited_ms = 0;  ///< by threads for a processor, in a mean sample
  std::string warning;   ///< about the problem itself, whatever the strategy
};

}  // namespace tally::app
