#include "app/run/machine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <new>

#include "app/run/device.hpp"
#include "app/run/world.hpp"
#include "tally/backend/device.hpp"
#include "tally/backend/launch.hpp"

namespace tally::app {
namespace {

/// What follows the key and any colon on the first line that starts with it.
std::string field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return {};
}

Size number(const char* path, std::string_view key = "") { return std::strtoll(field(path, key).c_str(), nullptr, 10); }

/// Linux grants memory that it does not have and kills the process later, so the driver asks first.
Size free_host_memory() {
  Size bytes = number("/proc/meminfo", "MemAvailable") * 1024;
  if (const Size limit = number("/sys/fs/cgroup/memory.max"); limit > 0) {
    bytes = std::min(bytes, limit - number("/sys/fs/cgroup/memory.stat", "anon"));
  }
  bytes /= world::size_on_this_host();
  rlimit addresses{};
  if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<Size>(addresses.rlim_cur) - number("/proc/self/status", "VmSize") * 1024);
  }
  return std::max<Size>(bytes, 0);
}

}  // namespace

std::string device_name() {
  if (const auto gpu = backend::describe_gpu(Exec{})) return gpu->name;
  const std::string processor = runs_on_host ? field("/proc/cpuinfo", "model name") : "";
  return processor.empty() ? "unknown" : processor;
}

Size last_level_cache_bytes() {
  if (const auto gpu = backend::describe_gpu(Exec{})) return static_cast<Size>(gpu->cache_bytes);
  return std::max<Size>({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0});
}

Size private_cache_bytes() {
  return runs_on_host ? std::max<Size>(sysconf(_SC_LEVEL2_CACHE_SIZE), 0)
                      : static_cast<Size>(backend::limits(Exec{}).scratch);
}

Memory free_memory() {
  if (runs_on_host) return {0, free_host_memory()};
  const auto gpu = backend::describe_gpu(Exec{});
  return {gpu ? static_cast<Size>(gpu->free_bytes) : std::numeric_limits<Size>::max(), free_host_memory()};
}

double measure_copy_gbps() {
  // Each way; well past the caches, which the ranks of a host share.
  const Size wanted_bytes = runs_on_host ? (Size{64} << 20) / std::min(world::size_on_this_host(), 8) : Size{512} << 20;
  constexpr int copies = 5;
  const Memory free = free_memory();
  const Size count = std::min(wanted_bytes, (runs_on_host ? free.host : free.device) / 8) / bytes_of(Type::f64);
  const Exec exec;
  const Vector<double> from("tally::driver::copy_from", count), to("tally::driver::copy_to", count);
  double seconds = std::numeric_limits<double>::infinity();
  for (int copy = 0; copy < copies; ++copy) {
    world::largest(0);  // ranks copy at the same time, as they will work
    exec.fence("tally::driver::copy");
    const Kokkos::Timer timer;
    Kokkos::deep_copy(exec, to, from);
    exec.fence("tally::driver::copy");
    seconds = std::min(seconds, timer.seconds());
  }
  Size bytes_per_second[] = {static_cast<Size>(2.0 * static_cast<double>(count) * sizeof(double) / seconds)};
  world::add_up(bytes_per_second);
  return static_cast<double>(bytes_per_second[0]) / 1e9;
}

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

bool is_out_of_memory(const std::exception& error) {
  // Kokkos throws a plain std::runtime_error.
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         std::string_view(error.what()).find("failed to allocate") != std::string_view::npos;
}

}  // namespace tally::app
