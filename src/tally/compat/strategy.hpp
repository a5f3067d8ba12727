// compat and compat_exact: a scatter through tally::compat::ScatterView, so that the driver can verify and time it.
// They are for comparison; with arrays or a pure functor, Auto and Exact are faster. The extra memory is that of the
// ScatterView, which the workspace keeps between calls, and the cap must allow for its worst case. A functor is called
// once for each item.
#pragma once

#include <string_view>
#include <tuple>

#include "tally/compat/scatter_view.hpp"
#include "tally/scatter/sources.hpp"

namespace tally {

struct Compat {
  static constexpr std::string_view name = "compat";
};
struct CompatExact {
  static constexpr std::string_view name = "compat_exact";
};

namespace detail {

template <class Op, class Exec, class T>
struct CompatUpdates {
  using Scatter = compat::ScatterView<T**, Kokkos::LayoutStride, Exec, Op>;
  Scatter scatter;
  Array<T> out;

  template <class Visit>
  KOKKOS_FUNCTION void operator()(const Visit& visit) const {
    const auto access = scatter.access();
    const Array<T> bins = out;
    auto sink = [&](Size bin, int c, T value) {
      if (bins.has_row(bin)) access(bin, c).update(value);
    };
    visit(sink);
  }
};

/// add(updates) runs the kernel that fills the ScatterView.
template <class Op, class Exec, class T>
[[gnu::noinline]] void with_compat_view(Context<Exec> context, Array<T> out,
                                        std::type_identity_t<Callback<void(const CompatUpdates<Op, Exec, T>&)>> add) {
  using Updates = CompatUpdates<Op, Exec, T>;
  using Scatter = typename Updates::Scatter;
  const std::size_t bytes = Scatter::storage_type::most_bytes(out.size(), out.span());
  context.charge(bytes);
  if (context.measuring()) return;
  const typename Scatter::original_view_type target(
      out.data, Kokkos::LayoutStride(out.rows, out.row_stride, out.columns, out.column_stride));
  auto& kept = context.workspace->template keep<Updates>(bytes, [] { return Updates{}; });
  const auto key = [](const Array<T>& a) { return std::tie(a.data, a.rows, a.row_stride, a.columns, a.column_stride); };
  if (key(kept.out) != key(out)) {
    kept = {};
    compat::release_spare_memory();  // or the memory of an earlier problem would count as this one's
    kept = {Scatter(context.exec, target), out};
  } else {
    kept.scatter.reset_except(context.exec, target);
  }
  add(kept);
  kept.scatter.contribute_into(context.exec, target);
}

template <class Op, class Exec, UpdateSource Source, class T>
void scatter_through_compat(const Context<Exec>& context, const Source& source, Array<T> out) {
  with_compat_view<Op>(context, out, [&](const CompatUpdates<Op, Exec, T>& updates) {
    for_updates("tally::scatter::compat", context, source, updates);
  });
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Compat, const Context<Exec>& context, const Source& source, Array<T> out) {
  scatter_through_compat<std::conditional_t<is_sum<Op>, compat::ScatterSum, Op>>(context, source, out);
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(CompatExact, const Context<Exec>& context, const Source& source, Array<T> out) {
  if constexpr (rounds<Op, T>) {
    if (context.ranks) fail<Unsupported>(CompatExact::name, " is exact on one rank only");
    if (context.rounding == Rounding::to_odd) fail<Unsupported>(CompatExact::name, " takes no 16-bit output");
    scatter_through_compat<compat::ScatterExactSum>(context, source, out);
  } else {
    run_scatter<Op>(Compat{}, context, source, out);
  }
}

}  // namespace detail
}  // namespace tally
