// A sum over MPI ranks that has the same bits however many there are.
#include <cstdio>
#include <tally/mpi.hpp>
#include <tally/tally.hpp>

bool run() {
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double*> my_values("my_values", (1000 - rank + ranks - 1) / ranks);
  Kokkos::deep_copy(my_values, 0.1);

  const tally::Communicator world(MPI_COMM_WORLD);
  double total = 0;  // of every rank's values, on every rank
  tally::reduce(exec, my_values, total, tally::Exact{}, {.ranks = &world});

  return total == 100;
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool right = run();
  Kokkos::finalize();
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
