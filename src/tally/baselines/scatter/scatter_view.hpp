// scatter_view: Kokkos::Experimental::ScatterView, the usual advice. On a GPU it is plain atomics; on
// OpenMP it is one full copy of the output for each thread, kept in the workspace between calls. Min and
// Max follow Kokkos's rules for NaN and -0, not tally's. A functor is called once for each item.
#pragma once

#include <Kokkos_ScatterView.hpp>

#include "tally/core/fill.hpp"
#include "tally/scatter/sources.hpp"

namespace tally::detail {

template <ReductionOp Op>
using ScatterViewOp =
    std::conditional_t<is_sum<Op>, Kokkos::Experimental::ScatterSum,
                       std::conditional_t<is_product<Op>, Kokkos::Experimental::ScatterProd,
                                          std::conditional_t<std::is_same_v<Op, Min>, Kokkos::Experimental::ScatterMin,
                                                             Kokkos::Experimental::ScatterMax>>>;

template <class Scatter, class T>
struct ScatterViewUpdates {
  Scatter scatter;
  Array<T> layout;

  template <class Visit>
  KOKKOS_FUNCTION void operator()(const Visit& visit) const {
    auto access = scatter.access();
    auto sink = [&](Size bin, int c, T value) {
      if (layout.has_row(bin)) access(layout.offset(bin, c)).update(value);
    };
    visit(sink);
  }
};

template <ReductionOp Op, class Exec, class T>
using KokkosScatter =
    Kokkos::Experimental::ScatterView<T*, Kokkos::LayoutRight, typename Exec::device_type, ScatterViewOp<Op>>;

/// add(updates) runs the kernel that fills the ScatterView.
template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] void with_scatter_view(
    Context<Exec> context, Array<T> out,
    std::type_identity_t<Callback<void(const ScatterViewUpdates<KokkosScatter<Op, Exec, T>, T>&)>> add) {
  using Device = typename Exec::device_type;
  using Scatter = KokkosScatter<Op, Exec, T>;
  constexpr bool duplicates =
      !std::is_same_v<Scatter, Kokkos::Experimental::ScatterView<T*, Kokkos::LayoutRight, Device, ScatterViewOp<Op>,
                                                                 Kokkos::Experimental::ScatterNonDuplicated>>;
  const Exec& exec = context.exec;
  std::size_t copies = 0;
  if constexpr (duplicates) {
    copies =
        out.bytes() * Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>().size();
  }
  context.charge(copies);

  // A ScatterView needs an output without gaps.
  const bool staged = out.span() != out.size();
  const Array<T> layout = staged ? packed(context.template take<T>(out.size()), out.rows, out.columns) : out;
  if (context.measuring()) return;
  if (staged) fill("tally::scatter::scatter_view::clear", exec, layout.data, layout.size(), Op::template identity<T>());
  Kokkos::View<T*, Kokkos::LayoutRight, Device> flat(layout.data, layout.size());

  const auto make = [&] { return Scatter(exec, flat); };
  Scatter scatter = duplicates ? context.workspace->template keep<Scatter>(copies, make) : make();
  if constexpr (duplicates) {
    // Not reset(): in Kokkos 4 that starts a minimum from the largest finite value, which would reach untouched bins.
    fill("tally::scatter::scatter_view::reset", exec, scatter.subview().data(), copies / sizeof(T),
         Op::template identity<T>());
  }
  add({scatter, layout});
  Kokkos::Experimental::contribute(exec, flat, scatter);
  if (staged) deliver_all<Op>("tally::scatter::scatter_view::deliver", exec, out, layout.data);
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(ScatterView, const Context<Exec>& context, const Source& source, Array<T> out) {
  with_scatter_view<Op>(context, out, [&](const auto& updates) {
    for_updates("tally::scatter::scatter_view", context, source, updates);
  });
}

}  // namespace tally::detail
