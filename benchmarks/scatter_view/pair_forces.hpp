// Lennard-Jones forces on half neighbour lists, with each atom's energy and virial: three targets, and lanes that
// diverge at the cutoff. The atoms lie near a cubic lattice, in its order, and each lists its neighbours in its own
// order.
#pragma once

#include "common.hpp"

struct Atoms {
  static constexpr double spacing = 1.06, cutoff = 2.5;  // a liquid's density, in units of sigma
  static constexpr int reach = 2, candidates = 62;       // half of the 5 x 5 x 5 sites around an atom
  int side, count;
  Kokkos::View<double* [3]> position;
  Kokkos::View<int**> neighbours;
  Kokkos::View<int*> listed;

  explicit Atoms(int atoms)
      : side(cube_side(atoms, 2)),
        count(side * side * side),
        position("position", count),
        neighbours("neighbours", count, candidates),
        listed("listed", count) {
    Kokkos::parallel_for("place", count, *this);
  }

  KOKKOS_FUNCTION void operator()(int atom) const {
    const int site[3] = {atom / side / side, atom / side % side, atom % side};
    for (int axis = 0; axis < 3; ++axis) position(atom, axis) = spacing * (site[axis] + 0.2 * random_unit(atom, axis));
    const auto start = static_cast<int>(candidates * random_unit(atom, 3));
    for (int k = 0; k < candidates; ++k) {
      const int code = candidates + 1 + (start + k) % candidates;
      const int offset[3] = {code / 25 - reach, code / 5 % 5 - reach, code % 5 - reach};
      int other = 0, distance2 = 0;
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        const int at = site[axis] + offset[axis];
        inside = inside && at >= 0 && at < side;
        other = other * side + at;
        distance2 += offset[axis] * offset[axis];
      }
      if (inside && distance2 <= 6) neighbours(atom, listed(atom)++) = other;  // the cutoff and a skin
    }
  }
};

template <class With>
struct PairForces {
  Atoms atoms;
  Output<With, double* [3]> force;
  Output<With, double*> energy;
  Output<With, double* [6]> virial;

  explicit PairForces(int count)
      : atoms(count), force("force", atoms.count), energy("energy", atoms.count), virial("virial", atoms.count) {}

  KOKKOS_FUNCTION void operator()(int i) const {
    auto f = force.scatter.access();
    auto e = energy.scatter.access();
    auto w = virial.scatter.access();
    const double x[3] = {atoms.position(i, 0), atoms.position(i, 1), atoms.position(i, 2)};
    double my_force[3] = {}, my_energy = 0, my_virial[6] = {};
    const int listed = atoms.listed(i);
    for (int k = 0; k < listed; ++k) {
      const int j = atoms.neighbours(i, k);
      const double d[3] = {x[0] - atoms.position(j, 0), x[1] - atoms.position(j, 1), x[2] - atoms.position(j, 2)};
      const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (r2 >= Atoms::cutoff * Atoms::cutoff) continue;
      const double inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
      const double scale = 24 * inverse6 * (2 * inverse6 - 1) * inverse2, half_energy = 2 * inverse6 * (inverse6 - 1);
      for (int a = 0; a < 3; ++a) {
        my_force[a] += scale * d[a];
        f(j, a) -= scale * d[a];
      }
      my_energy += half_energy;
      e(j) += half_energy;
      for (int c = 0; c < 6; ++c) {
        const double half_virial = 0.5 * scale * d[c % 3] * d[(c + c / 3) % 3];
        my_virial[c] += half_virial;
        w(j, c) += half_virial;
      }
    }
    for (int a = 0; a < 3; ++a) f(i, a) += my_force[a];
    e(i) += my_energy;
    for (int c = 0; c < 6; ++c) w(i, c) += my_virial[c];
  }

  void step() {
    force.begin(), energy.begin(), virial.begin();
    Kokkos::parallel_for("pair_forces", atoms.count, *this);
    force.end(), energy.end(), virial.end();
  }

  template <class Visit>
  void for_outputs(const Visit& visit) const {
    visit(force), visit(energy), visit(virial);
  }
};
