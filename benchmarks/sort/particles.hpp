// Sorting particles by cell: tally beside Kokkos::BinSort and a count, scan and fill written by hand.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_Sort.hpp>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "contenders.hpp"
#include "keys.hpp"

namespace sort_benchmark {

/// The cells are a cube in C order. `drifted` is sorted, except that a tenth of the particles have stepped into a
/// neighbouring cell; in `strayed`, a hundredth have jumped to any cell.
enum class Disorder { shuffled, drifted, strayed };
inline constexpr std::array<const char*, 3> disorder_names{"shuffled", "drifted", "strayed"};

struct ParticleCells {
  Disorder disorder;
  Size particles;
  int cells, side = static_cast<int>(std::cbrt(cells));

  KOKKOS_FUNCTION int operator()(Size i) const {
    const std::uint64_t word = mix(i), other = mix(word);
    const auto cell = static_cast<int>(i * cells / particles);
    if (disorder == Disorder::shuffled || (disorder == Disorder::strayed && other % 100 == 0)) return word % cells;
    if (disorder == Disorder::strayed || other % 10 != 0) return cell;
    const int step = word % 3 == 0 ? 1 : word % 3 == 1 ? side : side * side;
    return (cell + (word / 3 % 2 == 0 ? step : cells - step)) % cells;
  }
};

/// Array a holds each particle's original position plus a.
inline void generate(const Particles& particles, const ParticleCells& cell_of) {
  Kokkos::parallel_for(
      "sort_benchmark::generate", Range(0, cell_of.particles), KOKKOS_LAMBDA(Size i) {
        particles.cells(i) = cell_of(i);
        for (int a = 0; a < Particles::count; ++a) particles.arrays[a](i) = static_cast<double>(i + a);
      });
  Kokkos::fence();
}

inline bool is_sorted(const Particles& particles, const ParticleCells& cell_of, bool stably) {
  std::uint64_t faults = 0, hash = 0;
  Kokkos::parallel_reduce(
      "sort_benchmark::survey", Range(0, cell_of.particles),
      KOKKOS_LAMBDA(Size i, std::uint64_t& wrong, std::uint64_t& sum) {
        const auto origin = static_cast<Size>(particles.arrays[0](i));
        sum += mix(origin) - mix(i);
        wrong += particles.cells(i) != cell_of(origin);
        for (int a = 1; a < Particles::count; ++a) wrong += particles.arrays[a](i) != static_cast<double>(origin + a);
        if (i == 0 || particles.cells(i - 1) < particles.cells(i)) return;
        wrong += particles.cells(i - 1) > particles.cells(i) || (stably && particles.arrays[0](i - 1) > origin);
      },
      faults, hash);
  return faults == 0 && hash == 0;
}

inline void bin_sort(const Particles& particles, int cells) {
  using Bins = Kokkos::BinOp1D<Vector<int>>;
  Kokkos::BinSort<Vector<int>, Bins> sorter(Exec{}, particles.cells, Bins(cells, 0, cells));
  sorter.create_permute_vector(Exec{});
  sorter.sort(Exec{}, particles.cells);
  for (const Vector<double>& array : particles.arrays) sorter.sort(Exec{}, array);
}

/// Atomic counts, a scan and an atomic fill give the order, which is not stable. Each array is then gathered into a
/// spare one, and either copied back or, where the caller can take other Views, exchanged for it.
class CountScanFill {
 public:
  CountScanFill(Size particles, int cells)
      : next_(allocate<int>(cells)),
        order_(allocate<int>(particles)),
        spare_cells_(allocate<int>(particles)),
        spare_(allocate<double>(particles)) {}

  void sort(Particles& particles, bool exchange) {
    const Vector<int> cells = particles.cells, next = next_, order = order_;
    const Range all(0, cells.size());
    Kokkos::deep_copy(Exec{}, next, 0);
    Kokkos::parallel_for("sort_benchmark::count", all, KOKKOS_LAMBDA(Size i) { Kokkos::atomic_inc(&next(cells(i))); });
    Kokkos::parallel_scan(
        "sort_benchmark::scan", Range(0, next.size()), KOKKOS_LAMBDA(Size cell, int& sum, bool final) {
          const int count = next(cell);
          if (final) next(cell) = sum;
          sum += count;
        });
    Kokkos::parallel_for(
        "sort_benchmark::fill", all,
        KOKKOS_LAMBDA(Size i) { order(Kokkos::atomic_fetch_add(&next(cells(i)), 1)) = static_cast<int>(i); });
    gather(particles.cells, spare_cells_, exchange);
    for (Vector<double>& array : particles.arrays) gather(array, spare_, exchange);
  }

  template <class T>
  void gather(Vector<T>& array, Vector<T>& spare, bool exchange) const {
    const Vector<T> from = array, to = spare;
    const Vector<int> order = order_;
    Kokkos::parallel_for(
        "sort_benchmark::gather", Range(0, order.size()), KOKKOS_LAMBDA(Size i) { to(i) = from(order(i)); });
    exchange ? std::swap(array, spare) : Kokkos::deep_copy(Exec{}, array, spare);
  }

 private:
  Vector<int> next_, order_, spare_cells_;
  Vector<double> spare_;
};

}  // namespace sort_benchmark
