// Finite-element assembly in a time loop. The mesh stays the same, so a plan is built once.
#include <cstdio>
#include <tally/tally.hpp>

bool run() {
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int cells = 12, side = cells + 1, elements = cells * cells * cells, nodes = side * side * side, steps = 10;

  // Update 8 e + c is corner c of element e.
  const Kokkos::View<int*> corner_nodes("corner_nodes", 8 * elements);
  Kokkos::parallel_for(
      8 * elements, KOKKOS_LAMBDA(int update) {
        const int e = update / 8, c = update % 8;
        const int x = e % cells + c % 2, y = e / cells % cells + c / 2 % 2, z = e / cells / cells + c / 4;
        corner_nodes(update) = (z * side + y) * side + x;
      });
  const Kokkos::View<double* [3], Kokkos::LayoutRight> corner_forces("corner_forces", 8 * elements),
      forces("forces", nodes);
  const auto element_forces = KOKKOS_LAMBDA(int e) {  // your physics goes here; this is an element's weight
    for (int c = 0; c < 8; ++c) corner_forces(8 * e + c, 2) = -1.0 / 8;
  };

  tally::ScatterPlan<double> plan(exec, corner_nodes, nodes);  // with tally::Exact{}, the same bits everywhere
  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for(elements, element_forces);
    Kokkos::deep_copy(exec, forces, 0.0);
    plan.add(exec, corner_forces, forces);  // no allocation and no atomics
  }

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, forces);
  return result(0, 2) == -0.125 && result((side + 1) * side + 1, 2) == -1;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
