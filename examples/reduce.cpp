// One sum over an array, and a parallel_reduce of your own made reproducible.
#include <cstdio>
#include <tally/tally.hpp>

bool run() {
  const Kokkos::DefaultExecutionSpace exec;
  const int n = 4000;
  const Kokkos::View<float*> values("values", n);  // 1e8, 1, -1e8, 1, and so on: the ones are easily rounded away
  Kokkos::parallel_for(n, KOKKOS_LAMBDA(int i) { values(i) = i % 2 == 1 ? 1.0F : i % 4 == 0 ? 1e8F : -1e8F; });

  float total = 0, largest = 0;
  tally::reduce(exec, values, total, tally::Exact{});
  tally::reduce<tally::Max>(exec, values, largest);

  float doubled = 0;
  Kokkos::parallel_reduce(
      n, KOKKOS_LAMBDA(int i, tally::Accumulator<float>& sum) { sum += 2 * values(i); }, tally::ExactSum(doubled));

  return total == 2000 && largest == 1e8F && doubled == 4000;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
