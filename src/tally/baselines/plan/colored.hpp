// colored: for elements that each touch several bins, as in a mesh. Kokkos Kernels colours the elements so that
// no two of a colour share a bin, and each colour is one kernel of plain additions. A bin that k elements touch
// needs k colours, so it cannot run on hot bins. Extra memory: 4 bytes for each update and each element, and
// Kokkos Kernels' own while it colours. Needs Kokkos Kernels, so plan.hpp leaves it out.
#pragma once

#include <KokkosGraph_Distance2Color.hpp>
#include <KokkosKernels_Handle.hpp>
#include <memory>
#include <vector>

#include "tally/core/copy.hpp"
#include "tally/core/for_each.hpp"
#include "tally/plan/binning.hpp"

namespace tally {

struct Colored {
  static constexpr std::string_view name = "colored";
  /// This many updates in a row are one element.
  int updates_per_element = 1;
};

namespace detail {

struct Colouring {
  Allocation bins;               ///< of each update; the number of bins where it is out of range
  Allocation elements;           ///< by colour
  std::vector<Position> starts;  ///< of each colour in `elements`, and their end
};

/// A launch for each would cost more than atomics.
inline constexpr int most_colours = 128;

/// The most elements that touch one bin.
template <class Exec>
Size busiest_bin(Context<Exec> context, const AnyIndices& indices, int per_element) {
  return divide_up(bin_updates(context, indices).longest, per_element);
}

template <class Exec>
using Ints = Kokkos::View<int*, Kokkos::LayoutLeft, typename Exec::device_type>;

/// The colour of each element, or nothing where no update is in range. It also fills `bins`.
template <class Exec>
Ints<Exec> colours_of(Context<Exec> context, const AnyIndices indices, int per_element, Position* bins) {
  using Memory = typename Exec::memory_space;
  const Size n = indices.count, elements = divide_up(n, per_element);
  const Ints<Exec> starts(context.template take<int>(elements + 1), elements + 1);
  int* touched = context.template take<int>(n);
  Size entries = 0;
  Kokkos::parallel_scan(
      "tally::plan::colored::graph", Range<Exec>(context.exec, 0, n + 1),
      KOKKOS_LAMBDA(Size i, Size & place, bool last) {
        if (last && (i % per_element == 0 || i == n)) starts(divide_up(i, per_element)) = static_cast<int>(place);
        if (last && i < n) bins[i] = static_cast<Position>(indices(i));
        if (i == n || indices(i) == indices.bins) return;
        if (last) touched[place] = static_cast<int>(indices(i));
        ++place;
      },
      entries);
  if (entries == 0) return {};

  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Exec, Memory, Memory> handle;
  handle.create_distance2_graph_coloring_handle();
  KokkosGraph::Experimental::bipartite_color_rows(&handle, static_cast<int>(elements), static_cast<int>(indices.bins),
                                                  starts, Ints<Exec>(touched, entries));
  Exec().fence("tally::plan::colored");  // Kokkos Kernels colours on the default instance
  return handle.get_distance2_graph_coloring_handle()->get_vertex_colors();
}

template <class Exec>
[[gnu::noinline]] Colouring colour_elements(Context<Exec>& context, const AnyIndices indices, int per_element) {
  const auto refuse = [](Size colours) {
    if (colours > most_colours)
      fail<Unsupported>("colored would need ", colours, " colours or more; the limit is ", most_colours);
  };
  if (per_element < 1) fail("tally::Colored: updates_per_element is ", per_element, "; it must be 1 or more");
  require_countable<int>(Colored::name, indices.count, indices.bins);
  if (context.measuring()) fail<Unsupported>("colored has no size to tell: Kokkos Kernels allocates for itself");
  refuse(busiest_bin(context, indices, per_element));

  const Allocation bins = context.allocate(indices.count * sizeof(Position));
  const Ints<Exec> colours = colours_of(context, indices, per_element, bins.as<Position>());
  const Binning runs = bin_updates(context, AnyIndices(readable<Exec>(colours), colours.size() + 1));
  refuse(runs.count);
  Colouring colouring{bins, runs.order_memory, std::vector<Position>(runs.count + 1)};
  copy_to_host(context.exec, colouring.starts.data(), runs.starts, runs.count + 1);
  return colouring;
}

template <class Op, class T>
struct ColourKernel {
  const Position* bins;
  const Position* elements;
  int per_element;
  Array<const T> values;
  Array<T> out;

  KOKKOS_FUNCTION void operator()(Size k) const {
    const Size first = Size{elements[k]} * per_element;
    for (Size i = first; i < Kokkos::min(first + per_element, values.rows); ++i) {
      const Size bin = bins[i];
      for (int c = 0; c < out.columns && bin < out.rows; ++c) update<Op>(out(bin, c), values(i, c));
    }
  }
};

template <class Op, class T, class Exec>
class ColoredPlan final : public PlanBase<T, Exec> {
 public:
  ColoredPlan(Context<Exec> context, const AnyIndices& indices, int per_element)
      : colouring_(colour_elements(context, indices, per_element)), per_element_(per_element) {}

  void apply(Context<Exec> context, const Rows<T>& rows, const AnyArray<T>& out) const override {
    const Exec& exec = context.exec;
    const Array<const T> values = widened(context, rows.values);
    if (context.measuring()) return;
    const std::vector<Position>& starts = colouring_.starts;
    for (std::size_t colour = 0; colour + 1 < starts.size(); ++colour) {
      for_each_index(
          "tally::plan::colored", exec, starts[colour + 1] - starts[colour],
          ColourKernel<Op, T>{colouring_.bins.as<Position>(), colouring_.elements.as<Position>() + starts[colour],
                              per_element_, values, out.plain()});
    }
  }

  [[nodiscard]] std::size_t bytes() const override { return colouring_.bins.bytes + colouring_.elements.bytes; }

 private:
  Colouring colouring_;
  int per_element_;
};

template <class Op, class T, class Exec>
std::unique_ptr<PlanBase<T, Exec>> make_plan(Colored tag, const Context<Exec>& context, const AnyIndices& indices) {
  return std::make_unique<ColoredPlan<Op, T, Exec>>(context, indices, tag.updates_per_element);
}

}  // namespace detail
}  // namespace tally
