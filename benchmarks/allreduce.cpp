// Prints the milliseconds of a plain MPI_Allreduce of N floats.   usage: mpirun bench_allreduce N
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  MPI_Init(&argc, &argv);
  const int count = std::atoi(argv[1]);
  std::vector<float> data(count);
  double ms =
      median_ms(15, [&] { MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
  MPI_Allreduce(MPI_IN_PLACE, &ms, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("%g\n", ms);
  MPI_Finalize();
}
