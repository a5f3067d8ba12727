// A weighted histogram: the fastest way, the reproducible way, a maximum for each bin, and the caller's memory.
#include <cstdio>
#include <tally/tally.hpp>

bool run() {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<int*> bins("bins", 1'000'000);
  const Kokkos::View<float*> weights("weights", 1'000'000), histogram("histogram", 100);
  Kokkos::parallel_for(bins.size(), KOKKOS_LAMBDA(int i) { bins(i) = i % 100; });
  Kokkos::deep_copy(weights, 0.5F);

  tally::scatter_add(exec, bins, weights, histogram);                  // histogram(bins(i)) += weights(i)
  tally::scatter_add(exec, bins, weights, histogram, tally::Exact{});  // the same bits on every run

  const Kokkos::View<float*> heaviest("heaviest", 100);
  tally::Workspace workspace(exec);
  tally::scatter<tally::Max>(exec, bins, weights, heaviest, tally::Auto{}, {.workspace = &workspace});

  const auto add = [&](const tally::Options& options) {
    tally::scatter_add(exec, bins, weights, histogram, tally::Exact{}, options);
  };
  const Kokkos::View<char*> buffer("buffer", tally::workspace_bytes(add));  // a dry run: nothing is added
  tally::Workspace wrapped(exec, buffer);
  add({.workspace = &wrapped});

  const auto on_host = [](const auto& view) { return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view); };
  return on_host(histogram)(7) == 15'000 && on_host(heaviest)(7) == 0.5F;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
