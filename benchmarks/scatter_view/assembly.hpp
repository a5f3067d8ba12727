// Finite-element assembly of a diffusion problem on trilinear hexahedra, each with its own conductivity: 64 terms into
// a sparse matrix with 27 entries in a row, and 8 into the load vector.
#pragma once

#include "common.hpp"

struct Mesh {
  int side, elements, nodes;
  Kokkos::View<int* [8]> corners;
  Kokkos::View<double*> conductivity;

  explicit Mesh(int count)
      : side(cube_side(count, 1)),
        elements(side * side * side),
        nodes((side + 1) * (side + 1) * (side + 1)),
        corners("corners", elements),
        conductivity("conductivity", elements) {
    Kokkos::parallel_for("mesh", elements, *this);
  }

  KOKKOS_FUNCTION void operator()(int e) const {
    const int i = e / side / side, j = e / side % side, k = e % side;
    for (int c = 0; c < 8; ++c) corners(e, c) = ((i + c / 4) * (side + 1) + j + c / 2 % 2) * (side + 1) + k + c % 2;
    conductivity(e) = 0.1 + random_unit(e, 0);
  }
};

template <class With>
struct Assembly {
  static constexpr int row_length = 27;
  Mesh mesh;
  Output<With, double*> matrix, load;

  explicit Assembly(int count) : mesh(count), matrix("matrix", row_length * mesh.nodes), load("load", mesh.nodes) {}

  KOKKOS_FUNCTION void operator()(int e) const {
    constexpr double hx = 1, hy = 0.8, hz = 1.3;
    auto entries = matrix.scatter.access();
    auto right_side = load.scatter.access();
    const double conductivity = mesh.conductivity(e);
    for (int a = 0; a < 8; ++a) {
      const int row = mesh.corners(e, a);
      right_side(row) += conductivity * hx * hy * hz / 8;
      for (int b = 0; b < 8; ++b) {
        // The stiffness is a sum of products of the 1D stiffness and mass matrices.
        const int di = b / 4 - a / 4, dj = b / 2 % 2 - a / 2 % 2, dk = b % 2 - a % 2;
        const auto stiff = [](int d, double h) { return (d == 0 ? 1 : -1) / h; };
        const auto mass = [](int d, double h) { return (d == 0 ? 2 : 1) * (h / 6); };
        const double term = stiff(di, hx) * mass(dj, hy) * mass(dk, hz) + mass(di, hx) * stiff(dj, hy) * mass(dk, hz) +
                            mass(di, hx) * mass(dj, hy) * stiff(dk, hz);
        entries(row * row_length + 13 + 9 * di + 3 * dj + dk) += conductivity * term;
      }
    }
  }

  void step() {
    matrix.begin(), load.begin();
    Kokkos::parallel_for("assembly", mesh.elements, *this);
    matrix.end(), load.end();
  }

  template <class Visit>
  void for_outputs(const Visit& visit) const {
    visit(matrix), visit(load);
  }
};
