// Sorts depths in place with their particles' numbers, then each row of a ragged table, then particles by cell.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <exception>
#include <tally/sort/argsort.hpp>
#include <tally/sort/group_by.hpp>
#include <tally/sort/sort.hpp>

namespace {

constexpr int count = 100'003, row_length = 7;

/// Each of 0 to count - 1 once, in a scrambled order.
KOKKOS_FUNCTION double depth_of(int particle) { return static_cast<double>(particle * 7919LL % count); }

int count_mistakes() {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double*> depths("depths", count);
  const Kokkos::View<int*> particles("particles", count), offsets("offsets", count / row_length + 1);
  const auto scramble = KOKKOS_LAMBDA(int i) {
    depths(i) = depth_of(i);
    particles(i) = i;
    if (i % row_length == 0) offsets(i / row_length) = i;
  };

  Kokkos::parallel_for("scramble", count, scramble);
  tally::sort(exec, depths, particles);  // particles(i) moves with depths(i)
  int mistakes = 0;
  Kokkos::parallel_reduce(
      "check", count, KOKKOS_LAMBDA(int i, int& sum) { sum += depths(i) != i || depth_of(particles(i)) != i; },
      mistakes);

  Kokkos::parallel_for("scramble", count, scramble);
  tally::Workspace workspace(exec);  // keeps the extra memory for later calls
  tally::sort_segments(exec, offsets, depths, particles, tally::Auto{}, {.workspace = &workspace});
  int row_mistakes = 0;
  Kokkos::parallel_reduce(
      "check rows", count,
      KOKKOS_LAMBDA(int i, int& sum) {
        const bool descends = i % row_length > 0 && depths(i) < depths(i - 1);
        sum += descends || particles(i) / row_length != i / row_length;
      },
      row_mistakes);
  return mistakes + row_mistakes;
}

int count_particle_mistakes() {
  constexpr int bins = 1000;
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<int*> cells("cells", count), order("order", count), offsets("offsets", bins + 1);
  const Kokkos::View<double* [3]> x("x", count), v("v", count);
  const Kokkos::View<float*> charge("charge", count);
  Kokkos::parallel_for(
      "place", count, KOKKOS_LAMBDA(int i) {
        cells(i) = static_cast<int>(depth_of(i)) % bins;
        x(i, 0) = v(i, 2) = charge(i) = static_cast<float>(i);
      });

  tally::argsort(exec, cells, order);                  // the permutation alone
  tally::group_by(exec, cells, bins, offsets, order);  // the same, and where each cell begins
  tally::sort(exec, cells, tally::with(x, v, charge), tally::Auto{}, {.stable = true});
  int mistakes = 0;
  Kokkos::parallel_reduce(
      "check cells", count,
      KOKKOS_LAMBDA(int i, int& sum) {
        const bool in_its_cell = offsets(cells(i)) <= i && i < offsets(cells(i) + 1);
        sum += !in_its_cell || x(i, 0) != order(i) || v(i, 2) != order(i) || charge(i) != x(i, 0);
      },
      mistakes);
  return mistakes;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int mistakes = count_mistakes() + count_particle_mistakes();
  std::printf("%d keys sorted whole, in rows of %d and by cell: %d mistakes\n", count, row_length, mistakes);
  return mistakes == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
