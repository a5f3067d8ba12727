// The time of each kernel of one call, through the Kokkos Tools callbacks.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

namespace sort_benchmark {

/// Kokkos fences around each kernel meanwhile, so a short kernel's time includes a launch and a fence.
inline void print_kernel_times(const std::function<void()>& call) {
  namespace tools = Kokkos::Tools::Experimental;
  struct Total {
    int launches = 0;
    double ms = 0;
  };
  static std::map<std::string, Total> totals;
  static Total* current = nullptr;
  static Kokkos::Timer timer;
  totals.clear();
  tools::set_begin_parallel_for_callback([](const char* label, std::uint32_t, std::uint64_t*) {
    Kokkos::fence();
    current = &totals[label];
    timer.reset();
  });
  tools::set_end_parallel_for_callback([](std::uint64_t) {
    Kokkos::fence();
    *current = {current->launches + 1, current->ms + 1e3 * timer.seconds()};
  });
  call();
  tools::set_begin_parallel_for_callback(nullptr);
  tools::set_end_parallel_for_callback(nullptr);
  for (const auto& [label, total] : totals) {
    std::printf("    %-42s %5d x %10.3f ms\n", label.c_str(), total.launches, total.ms);
  }
}

}  // namespace sort_benchmark
