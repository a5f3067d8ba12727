#include <cstdio>
#include <tally/backend/vector_sort.hpp>
#include <tally/reduce/reduce.hpp>
#include <tally/version.hpp>

#if TALLY_VERSION < 10000
#error "this program needs tally 1.0"
#endif

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double*> values("values", 10);
  Kokkos::deep_copy(values, 0.1);
  double total = 0;
  tally::reduce(Kokkos::DefaultExecutionSpace{}, values, total, tally::Exact{});
  int keys[] = {2, 1};
  tally::backend::VectorSort{}(keys, 2);
  std::printf("%s %d\n", tally::backend::VectorSort::available ? "vqsort" : "std::sort", keys[0]);
  std::printf("%d %.17g\n", TALLY_VERSION, total);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
