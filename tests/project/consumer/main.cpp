#include <cstdio>
#include <tally/reduce/reduce.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double*> values("values", 10);
  Kokkos::deep_copy(values, 0.1);
  double total = 0;
  tally::reduce(Kokkos::DefaultExecutionSpace{}, values, total, tally::Exact{});
  std::printf("%.17g\n", total);
}
