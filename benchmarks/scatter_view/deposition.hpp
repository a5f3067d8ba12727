// Particle-in-cell on a periodic 3D mesh. One kernel pushes each particle down the last step's density gradient, and
// deposits its charge on eight nodes by cloud-in-cell weights. Sorted particles start in cell order and slowly mix.
#pragma once

#include "common.hpp"

struct Particles {
  int count, side;
  Kokkos::View<double* [3]> position, velocity;

  Particles(int particles, int per_cell, bool sorted)
      : count(particles),
        side(cube_side(particles / per_cell, 2)),
        position("position", count),
        velocity("velocity", count) {
    Kokkos::parallel_for("place", count, Place{position, velocity, side, sorted});
  }

  struct Place {
    Kokkos::View<double* [3]> position, velocity;
    int side;
    bool sorted;

    KOKKOS_FUNCTION void operator()(int p) const {
      constexpr double speed = 0.01;  // cells in a step
      const double where = sorted ? p / static_cast<double>(position.extent(0)) : random_unit(p, 6);
      auto cell = static_cast<int>(where * side * side * side);
      for (int axis = 2; axis >= 0; --axis, cell /= side) {
        position(p, axis) = cell % side + random_unit(p, axis);
        velocity(p, axis) = speed * (2 * random_unit(p, 3 + axis) - 1);
      }
    }
  };
};

template <class With>
struct Deposition {
  Particles particles;
  Output<With, double*> density;
  Kokkos::View<double*> previous;

  Deposition(int count, int per_cell, bool sorted)
      : particles(count, per_cell, sorted),
        density("density", particles.side * particles.side * particles.side),
        previous("previous", density.view.size()) {}

  KOKKOS_FUNCTION void operator()(int p) const {
    constexpr double stiffness = 1e-5;
    const int side = particles.side, stride[3] = {side * side, side, 1};
    double x[3];
    int cell[3], here = 0;
    for (int axis = 0; axis < 3; ++axis) {
      x[axis] = particles.position(p, axis);
      cell[axis] = Kokkos::min(static_cast<int>(x[axis]), side - 1);
      here += cell[axis] * stride[axis];
    }
    double weight[3][2];
    int node[3][2];
    for (int axis = 0; axis < 3; ++axis) {
      const int ahead = here + (cell[axis] + 1 < side ? 1 : 1 - side) * stride[axis];
      const double v = particles.velocity(p, axis) + stiffness * (previous(here) - previous(ahead));
      double moved = x[axis] + v;
      moved += moved < 0 ? side : moved >= side ? -side : 0;
      particles.velocity(p, axis) = v;
      particles.position(p, axis) = moved;
      const int below = Kokkos::min(static_cast<int>(moved), side - 1);
      weight[axis][1] = moved - below;
      weight[axis][0] = 1 - weight[axis][1];
      node[axis][0] = below * stride[axis];
      node[axis][1] = below + 1 < side ? node[axis][0] + stride[axis] : 0;
    }
    auto charge = density.scatter.access();
    for (int corner = 0; corner < 8; ++corner) {
      const int i = corner / 4, j = corner / 2 % 2, k = corner % 2;
      charge(node[0][i] + node[1][j] + node[2][k]) += weight[0][i] * weight[1][j] * weight[2][k];
    }
  }

  void step() {
    Kokkos::deep_copy(Exec(), previous, density.view);
    density.begin();
    Kokkos::parallel_for("deposition", particles.count, *this);
    density.end();
  }

  template <class Visit>
  void for_outputs(const Visit& visit) const {
    visit(density);
  }
};
