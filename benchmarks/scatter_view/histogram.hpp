// The scalar suite: one f32 update for each item. The values are small integers, so every order gives the same sums.
#pragma once

#include "common.hpp"

enum class Pattern { uniform, zipf, sorted };

struct Updates {
  int bins;
  Pattern pattern;
  Kokkos::View<int*> indices;
  Kokkos::View<float*> values;

  Updates(int count, int bin_count, Pattern kind)
      : bins(bin_count), pattern(kind), indices("indices", count), values("values", count) {
    Kokkos::parallel_for("draw", count, *this);
  }

  KOKKOS_FUNCTION void operator()(int i) const {
    constexpr std::int64_t prime = 2654435761;  // spreads the ranks over the bins
    const double u = random_unit(i, 0);
    const auto rank = [&] { return static_cast<std::int64_t>(Kokkos::exp(u * Kokkos::log(bins + 1.0))) - 1; };
    indices(i) = static_cast<int>(pattern == Pattern::uniform ? static_cast<std::int64_t>(u * bins)
                                  : pattern == Pattern::zipf  ? rank() * prime % bins
                                                              : std::int64_t{i} * bins / indices.extent_int(0));
    values(i) = static_cast<float>(2 * static_cast<int>(4 * random_unit(i, 1)) - 3);
  }
};

template <class With>
struct Histogram {
  Kokkos::View<int*> indices;
  Kokkos::View<float*> values;
  Output<With, float*> sums;

  explicit Histogram(const Updates& updates)
      : indices(updates.indices), values(updates.values), sums("sums", updates.bins) {}

  KOKKOS_FUNCTION void operator()(int i) const { sums.scatter.access()(indices(i)) += values(i); }

  void step() {
    sums.begin();
    Kokkos::parallel_for("histogram", indices.size(), *this);
    sums.end();
  }

  template <class Visit>
  void for_outputs(const Visit& visit) const {
    visit(sums);
  }
};
