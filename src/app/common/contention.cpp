#include "app/common/contention.hpp"

#include <filesystem>
#include <fstream>

namespace tally::app {

double waiting_ms() {
  double total = 0;
  std::error_code error;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", error)) {
    double running_ns = 0, waiting_ns = 0;
    std::ifstream(thread.path() / "schedstat") >> running_ns >> waiting_ns;
    total += waiting_ns / 1e6;
  }
  return total;
}

}  // namespace tally::app
