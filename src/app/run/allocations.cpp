#include "app/run/allocations.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <string_view>
#include <unordered_set>

namespace tally::app {
namespace {

namespace Tools = Kokkos::Tools::Experimental;

struct State {
  Tools::EventSet tool;
  std::unordered_set<const void*> held;
  Size bytes = 0, peak = 0, allocations = 0;
};
State& state() {
  static State instance;
  return instance;
}

/// Kokkos keeps a few buffers for all kernels, and grows them for whichever comes first.
bool belongs_to_backend(std::string_view label) {
  return label.starts_with("Kokkos::") && (label.find("cratch") != label.npos || label.find("Internal") != label.npos);
}

void on_allocate(Kokkos::Tools::SpaceHandle space, const char* label, const void* data, std::uint64_t bytes) {
  State& s = state();
  if (s.tool.allocate_data) s.tool.allocate_data(space, label, data, bytes);
  if (belongs_to_backend(label)) return;
  s.held.insert(data);
  s.bytes += static_cast<Size>(bytes);
  s.peak = std::max(s.peak, s.bytes);
  ++s.allocations;
}

void on_free(Kokkos::Tools::SpaceHandle space, const char* label, const void* data, std::uint64_t bytes) {
  State& s = state();
  if (s.tool.deallocate_data) s.tool.deallocate_data(space, label, data, bytes);
  if (s.held.erase(data) > 0) s.bytes -= static_cast<Size>(bytes);
}

}  // namespace

AllocationMeter::AllocationMeter() {
  state() = {Tools::get_callbacks(), {}};
  Tools::set_allocate_data_callback(on_allocate);
  Tools::set_deallocate_data_callback(on_free);
}

AllocationMeter::~AllocationMeter() { Tools::set_callbacks(state().tool); }

Size AllocationMeter::peak_bytes() const { return state().peak; }
Size AllocationMeter::allocations() const { return state().allocations; }

}  // namespace tally::app
