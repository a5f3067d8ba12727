// Sums over the axes of a grid, with no temporary of the grid's size.
#include <cstdio>
#include <tally/tally.hpp>

bool run() {
  const Kokkos::DefaultExecutionSpace exec;
  const int nj = 30, nk = 200;

  // rows(j) += f(j, k)
  const Kokkos::View<double*> rows("rows", nj);
  const auto f = KOKKOS_LAMBDA(int j, int k) { return 0.5 * j * k; };
  tally::accumulate(exec, {nj, nk}, tally::keep<0>, f, rows);

  // Two outputs from one evaluation, into the slice moments(3, :, :) of a larger View.
  using Two = Kokkos::Array<double, 2>;
  const Kokkos::View<double***> moments("moments", 5, nj, 2);
  const auto g = KOKKOS_LAMBDA(int j, int k) { return Two{1.0, 1.0 * j * k}; };
  tally::accumulate(exec, {nj, nk}, tally::keep<0>, g, Kokkos::subview(moments, 3, Kokkos::ALL, Kokkos::ALL));

  // A View in the place of a functor: totals(c) += moments(i, j, c)
  const Kokkos::View<double*> totals("totals", 2);
  tally::accumulate(exec, {5, nj, 2}, tally::keep<2>, moments, totals);

  const auto on_host = [](const auto& view) { return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view); };
  return on_host(rows)(2) == 19'900 && on_host(totals)(0) == nj * nk && on_host(totals)(1) == 435.0 * 19'900;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
