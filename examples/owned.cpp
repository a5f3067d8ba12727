// An assembly on a chain of elements whose nodes the MPI ranks own, and a sort of all ranks' keys.
#include <cstdio>
#include <tally/mpi.hpp>
#include <tally/tally.hpp>

bool run() {
  const Kokkos::DefaultExecutionSpace exec;
  const tally::Communicator world(MPI_COMM_WORLD);
  // Element e joins nodes e and e + 1, in a ring. A rank has 100 elements, and owns the first node of each.
  constexpr int my_nodes = 100;
  const int first = my_nodes * world.rank(), all = my_nodes * world.size();
  const Kokkos::View<int*> global_nodes("global_nodes", 2 * my_nodes), ids("ids", my_nodes);
  const Kokkos::View<double*> forces("forces", 2 * my_nodes), my_sums("my_sums", my_nodes), keys("keys", my_nodes);
  Kokkos::parallel_for(
      "example::mesh", my_nodes, KOKKOS_LAMBDA(int e) {
        global_nodes(2 * e) = ids(e) = first + e;
        global_nodes(2 * e + 1) = (first + e + 1) % all;
        forces(2 * e) = forces(2 * e + 1) = 0.25;
        keys(e) = -ids(e);
      });

  tally::Exchange plan(exec, world, global_nodes, my_nodes);
  plan.add(exec, forces, my_sums, tally::Exact{});  // to the owners
  plan.gather(exec, my_sums, forces);               // and back to the elements

  tally::global_sort(exec, world, keys, tally::with(ids), {.stable = true});

  int wrong = 0;
  Kokkos::parallel_reduce(
      "example::check", my_nodes,
      KOKKOS_LAMBDA(int e, int& count) { count += forces(2 * e + 1) != 0.5 || ids(e) != all - 1 - first - e; }, wrong);
  return wrong == 0;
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
