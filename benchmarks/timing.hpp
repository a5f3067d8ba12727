#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

/// Wall time around call(), which must wait for its work, after one call to warm up.
template <class Call>
double median_ms(int samples, const Call& call) {
  call();
  std::vector<double> times(samples);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    call();
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[samples / 2];
}
