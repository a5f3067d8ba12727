// Cloud-in-cell deposition on a periodic 2D mesh. Each particle's four shares are computed on the fly, so no
// index or value array exists. Then the same from a kernel that also moves the particles.
#include <cstdio>
#include <tally/compat/scatter_view.hpp>
#include <tally/tally.hpp>

constexpr int side = 64;

// A struct, because nvcc allows no `auto` parameter in a KOKKOS_LAMBDA.
struct Deposit {
  Kokkos::View<double* [2]> position;
  double charge;

  template <class Sink>
  KOKKOS_FUNCTION void operator()(std::int64_t p, Sink& sink) const {
    const int i = static_cast<int>(position(p, 0)), j = static_cast<int>(position(p, 1));
    const double x = position(p, 0) - i, y = position(p, 1) - j;
    const int right = (i + 1) % side, up = (j + 1) % side;
    sink(j * side + i, charge * (1 - x) * (1 - y));
    sink(j * side + right, charge * x * (1 - y));
    sink(up * side + i, charge * (1 - x) * y);
    sink(up * side + right, charge * x * y);
  }
};

// This kernel changes the particles, so it must run exactly once and cannot be an `emit`.
void push_and_deposit(const Kokkos::View<double* [2]>& position, const Kokkos::View<double*>& density) {
  const int particles = position.extent_int(0);

  auto scatter = tally::compat::create_scatter_view(density);  // was Kokkos::Experimental::
  Kokkos::parallel_for(
      particles, KOKKOS_LAMBDA(int p) {
        position(p, 0) = Kokkos::fmod(position(p, 0) + 0.25, side);
        auto charge = scatter.access();
        charge(int(position(p, 1)) * side + int(position(p, 0))) += 2.0;
      });
  tally::compat::contribute(density, scatter);
}

bool run() {
  const Kokkos::DefaultExecutionSpace exec;
  const int particles = 100'000;
  const Kokkos::View<double* [2]> position("position", particles);
  Kokkos::parallel_for(
      particles, KOKKOS_LAMBDA(int p) {
        position(p, 0) = p * 37 % (8 * side) / 8.0;
        position(p, 1) = p / 7 % (8 * side) / 8.0;
      });
  const Kokkos::View<double*> density("density", side * side);

  tally::Workspace workspace(exec);  // keep it for the whole time loop
  tally::scatter_add(exec, particles, Deposit{position, 2.0}, density, tally::Auto{}, {.workspace = &workspace});

  push_and_deposit(position, density);

  double charge = 0;
  tally::reduce(exec, density, charge);
  return charge == 4.0 * particles;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
