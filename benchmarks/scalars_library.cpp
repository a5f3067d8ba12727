// tally's scatter of scalars, for scalars.py to run on the same tensors as PyTorch.
#include <cstdint>
#include <optional>
#include <string_view>

#include "tally/scatter/scatter.hpp"
#include "timing.hpp"

using Exec = Kokkos::DefaultExecutionSpace;

struct Operands {
  const std::int32_t* indices;
  void *values, *out;
  std::int64_t count, bins, element_bytes;
};

namespace {

std::optional<tally::Workspace> workspace;

template <class T>
auto list(T* data, std::int64_t count) {
  return Kokkos::View<T*, Exec, Kokkos::MemoryUnmanaged>(data, count);
}

template <class T, class Strategy>
double time_as(const Operands& operands, int samples) {
  const Exec exec;
  tally::Options options{.workspace = &*workspace};
  if (std::is_same_v<Strategy, tally::ScatterView>) options.max_bytes = SIZE_MAX;  // a peer may take what it likes
  const auto call = [&] {
    tally::scatter_add(exec, list(operands.indices, operands.count),
                       list(static_cast<T*>(operands.values), operands.count),
                       list(static_cast<T*>(operands.out), operands.bins), Strategy{}, options);
    exec.fence();
  };
  if (samples > 0) return median_ms(samples, call);
  call();
  return 0;
}

}  // namespace

extern "C" {

/// Starts Kokkos, and returns whether it runs on a GPU.
bool scalars_start() {
  Kokkos::initialize();
  workspace.emplace(Exec{});
  return !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
}

void scalars_stop() {
  workspace.reset();
  Kokkos::finalize();
}

/// The median time of the strategy of that name. With no samples, it runs just once.
double scalars_ms(const char* strategy, const Operands* operands, int samples) {
  double ms = -1;
  const auto choose = [&]<class... Tags>(Tags...) {
    ((ms = Tags::name != strategy         ? ms
           : operands->element_bytes == 4 ? time_as<float, Tags>(*operands, samples)
                                          : time_as<double, Tags>(*operands, samples)),
     ...);
  };
  choose(tally::Auto{}, tally::Exact{}, tally::Partition{}, tally::Serial{}, tally::Atomic{}, tally::ScatterView{});
  return ms;
}
}
