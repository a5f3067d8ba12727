// Measures extra memory, through Kokkos Tools.
#pragma once

#include "app/common/types.hpp"

namespace tally::app {

/// Counts what is allocated through Kokkos while it lives. A loaded tool still gets its calls. One at a time.
class AllocationMeter {
 public:
  AllocationMeter();
  AllocationMeter(const AllocationMeter&) = delete;
  AllocationMeter& operator=(const AllocationMeter&) = delete;
  ~AllocationMeter();

  [[nodiscard]] Size peak_bytes() const;
  [[nodiscard]] Size allocations() const;
};

}  // namespace tally::app
