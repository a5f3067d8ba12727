// The problems of the exchange benchmark. Their terms are the same for any number of ranks.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "runtime/mix.hpp"
#include "tally/core/size.hpp"

namespace bench {

using tally::detail::Interval;
using tally::detail::share;
using tally::detail::Size;
using tally::runtime::mix;

/// One rank's part of a problem.
struct Part {
  int components;
  std::vector<std::int32_t> indices = {};
  std::vector<double> values = {};
  std::vector<Size> names = {};     ///< of the bins that it owns; unlike their numbers, the same for any partition
  double ghosts = 0, messages = 0;  ///< what the manual's formulas give for the busiest rank

  /// The values are products of two uniform numbers, which use every bit and many exponents.
  void add(Size update, Size bin) {
    indices.push_back(static_cast<std::int32_t>(bin));
    for (int c = 0; c < components; ++c) {
      const auto bits = static_cast<std::int64_t>(mix(update * components + c));
      values.push_back(static_cast<double>(bits) * static_cast<double>(mix(bits) >> 1) * 0x1p-126);
    }
  }
};

/// A cube of hexahedra, each of which updates its 8 nodes. A rank has one block of the cells, and owns the block's
/// nodes but for those on an upper face that another block shares.
inline Part mesh(Size cells, int components, int rank, int ranks) {
  using Point = std::array<Size, 3>;
  std::array<int, 3> blocks{};
  MPI_Dims_create(ranks, 3, blocks.data());
  const auto stretch = [&](int of_rank, int axis, bool nodes) {
    for (int later = 2; later > axis; --later) of_rank /= blocks[later];
    const int block = of_rank % blocks[axis];
    Interval found = share(cells, block, blocks[axis]);
    found.end += nodes && block + 1 == blocks[axis] ? 1 : 0;
    return found;
  };
  const auto box = [&](int of_rank, bool nodes) {
    return std::array{stretch(of_rank, 0, nodes), stretch(of_rank, 1, nodes), stretch(of_rank, 2, nodes)};
  };
  const auto for_points = [](const std::array<Interval, 3>& within, const auto& visit) {
    for (Size z = within[0].begin; z < within[0].end; ++z) {
      for (Size y = within[1].begin; y < within[1].end; ++y) {
        for (Size x = within[2].begin; x < within[2].end; ++x) visit(Point{z, y, x});
      }
    }
  };
  const auto name = [&](Point point) { return (point[0] * (cells + 1) + point[1]) * (cells + 1) + point[2]; };

  std::vector<std::int32_t> bin_of((cells + 1) * (cells + 1) * (cells + 1));
  for (int owner = 0, next = 0; owner < ranks; ++owner) {
    for_points(box(owner, true), [&](Point node) { bin_of[name(node)] = next++; });
  }
  Part part{components};
  for_points(box(rank, true), [&](Point node) { part.names.push_back(name(node)); });
  for_points(box(rank, false), [&](Point cell) {
    for (int k = 0; k < 8; ++k) {
      part.add(8 * name(cell) + k, bin_of[name({cell[0] + k / 4, cell[1] + k / 2 % 2, cell[2] + k % 2})]);
    }
  });

  double touched = 1, owned = 1, sharing = 1;
  for (const int along : blocks) {
    const auto side = static_cast<double>(tally::detail::divide_up(cells, along));
    touched *= side + 1;
    owned *= along > 1 ? side : side + 1;
    sharing *= along > 1 ? 2 : 1;
  }
  part.ghosts = touched - owned;
  part.messages = sharing - 1;
  return part;
}

/// Edges that update the k-th hottest vertex with a probability of about 1 / k^exponent. The ranks have equal
/// stretches of the edges and of the vertices, which are spread by a permutation: nothing is gained from locality.
inline Part graph(Size edges, Size vertices, double exponent, int components, int rank, int ranks) {
  const double top = static_cast<double>(vertices) + 1, power = 1 - exponent;
  const auto integral = [&](double k) { return power == 0 ? std::log(k) : (std::pow(k, power) - 1) / power; };
  const double total = integral(top);
  Size step = vertices * 5 / 13;
  while (std::gcd(step, vertices) != 1) ++step;

  Part part{components};
  const Interval mine = share(edges, rank, ranks), owned = share(vertices, rank, ranks);
  for (Size edge = mine.begin; edge < mine.end; ++edge) {
    const double quantile = total * static_cast<double>(mix(~edge) >> 11) * 0x1p-53;
    const double k = power == 0 ? std::exp(quantile) : std::pow(1 + power * quantile, 1 / power);
    part.add(edge, (std::min(static_cast<Size>(k), vertices) - 1) * step % vertices);
  }
  part.names.resize(owned.size());
  std::iota(part.names.begin(), part.names.end(), owned.begin);

  for (Size k = 1, next = 0; k <= vertices; k = next) {
    next = std::min(k + k / 256 + 1, vertices + 1);  // these vertices are about equally hot
    const auto count = static_cast<double>(next - k);
    const double chance = (integral(static_cast<double>(next)) - integral(static_cast<double>(k))) / total / count;
    part.ghosts -= count * std::expm1(-chance * static_cast<double>(edges) / ranks) * (ranks - 1) / ranks;
  }
  part.messages = ranks - 1;
  return part;
}

}  // namespace bench
