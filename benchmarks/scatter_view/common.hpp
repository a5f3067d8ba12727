// What the applications share. Each is one source, whose template parameter picks the namespace of its ScatterViews.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_ScatterView.hpp>
#include <cstdint>
#include <vector>

#include "tally/compat/scatter_view.hpp"

using Exec = Kokkos::DefaultExecutionSpace;

struct WithKokkos {
  template <class View>
  static auto create(const View& target) {
    return Kokkos::Experimental::create_scatter_view(target);
  }
  template <class Scatter>
  static std::size_t extra_bytes(const Scatter& scatter) {
    const std::size_t copies = tally::detail::on_host<Exec> ? Exec().concurrency() : 0;
    return copies * scatter.subview().size() * sizeof(typename Scatter::original_value_type);
  }
};

template <class Op>
struct WithTally {
  template <class View>
  static auto create(const View& target) {
    return tally::compat::create_scatter_view<Op>(target);
  }
  template <class Scatter>
  static std::size_t extra_bytes(const Scatter& scatter) {
    return scatter.extra_bytes();
  }
};

/// A View that every step computes anew, and its ScatterView.
template <class With, class Data>
struct Output {
  using View = Kokkos::View<Data>;
  View view;
  decltype(With::create(View())) scatter;

  template <class... Extent>
  explicit Output(const char* label, Extent... extents) : view(std::string(label), extents...) {
    scatter = With::create(view);
  }

  void begin() {
    Kokkos::deep_copy(Exec(), view, 0);
    scatter.reset_except(view);
  }
  void end() { contribute(view, scatter); }

  void append_to(std::vector<double>& values) const {
    using T = typename View::value_type;
    std::vector<T> host(view.size());
    Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(host.data(), host.size()),
                      Kokkos::View<T*>(view.data(), view.size()));
    values.insert(values.end(), host.begin(), host.end());
  }
  [[nodiscard]] std::size_t extra_bytes() const { return With::extra_bytes(scatter); }
};

/// In [0, 1), from the SplitMix64 hash of a counter.
KOKKOS_INLINE_FUNCTION double random_unit(std::uint64_t counter, std::uint64_t stream) {
  std::uint64_t x = (16 * counter + stream + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((x ^ x >> 31) >> 11) * 0x1p-53;
}

/// The side of a cube of about this many points.
inline int cube_side(std::int64_t points, int least) {
  return std::max(least, static_cast<int>(std::lround(std::cbrt(static_cast<double>(points)))));
}
