// sorted: the plan sorts the updates' positions by bin, and each application is a segmented reduction that gathers
// the rows in that order. The order is fixed, so the bits repeat on one backend; built with tally::Exact they are
// those of the true sum. It wins for wide rows, and where neighbouring bins take neighbouring values, as in a mesh.
// Extra memory: 4 bytes for each update, 8 for each bin that takes one, and a few MiB at most to join long runs.
#pragma once

#include <memory>

#include "tally/core/for_each.hpp"
#include "tally/plan/binning.hpp"
#include "tally/segment/reduce_runs.hpp"

namespace tally {

struct Sorted {
  static constexpr std::string_view name = "sorted";
};

namespace detail {

template <class T>
struct ArrangeEdges {
  Rows<T> edges;
  Position* order;
  T* weights;

  KOKKOS_FUNCTION void operator()(Size position) const {
    const Position update = order[position];
    order[position] = edges.row(update);
    if (edges.weighted) weights[position] = edges.weights(update);
  }
};

template <class Totals, class T, class Exec>
class SortedPlan final : public PlanBase<T, Exec> {
 public:
  SortedPlan(Context<Exec>& context, const AnyIndices& indices)
      : binning_(bin_updates(context, indices)),
        reduction_(beside_keys(context), indices.count, host_slab_columns, Summing::fixed_order),
        carries_(context.allocate(reduction_.bytes())),
        runs_(Runs::of_offsets({packed<const Position>(binning_.starts, binning_.count + 1), 0}, indices.count,
                               indices.bins)) {
    runs_.bin_of = binning_.count < indices.bins ? binning_.bins : nullptr;
    runs_.longest = binning_.longest;
    runs_.update_at = binning_.in_order ? nullptr : binning_.order;
  }

  void apply(Context<Exec> context, const Rows<T>& given, const AnyArray<T>& out) const override {
    Rows<T> rows = given;
    if (arranged_) {
      rows.arranged = true;
      rows.weighted = weights_.bytes > 0;
      rows.weights = packed<const T>(weights_.as<T>(), runs_.positions);
    }
    const RowMajorSlabs<T> slabs(rows.values, runs_.update_at || rows.gathers ? context.available() : 0);
    auto* const copy = context.template take<std::byte>(slabs.bytes());
    if (context.measuring()) return;
    slabs.for_each(context.exec, AnyArray<const T>(rows.values), copy,
                   [&](const AnyArray<const T>& values, Interval columns) {
                     rows.values = values;
                     reduction_(context.exec, runs_, rows, slab_of(out, columns), carries_.as<std::byte>());
                   });
  }

  [[nodiscard]] std::size_t bytes() const override { return binning_.bytes() + carries_.bytes + weights_.bytes; }
  [[nodiscard]] bool gathers() const override { return true; }

  void arrange(Context<Exec>& context, const Rows<T>& edges) override {
    if (edges.weighted) weights_ = context.allocate(edges.weights.size() * sizeof(T));
    if (context.measuring()) return;
    for_each_index("tally::plan::arrange", context.exec, runs_.positions,
                   ArrangeEdges<T>{edges, binning_.order, weights_.as<T>()});
    runs_.update_at = binning_.order;
    arranged_ = true;
  }

 private:
  /// The workspace holds the sort's keys until the plan is built.
  [[nodiscard]] Context<Exec> beside_keys(Context<Exec> context) const {
    context.charge(binning_.key_bytes);
    return context;
  }

  Binning binning_;
  RunReduction<Totals, Exec> reduction_;
  Allocation carries_, weights_;
  Runs runs_;
  bool arranged_ = false;
};

template <class Op, class T, class Exec>
std::unique_ptr<PlanBase<T, Exec>> make_plan(Sorted, Context<Exec>& context, const AnyIndices& indices) {
  return std::make_unique<SortedPlan<PlainTotals<Op, T>, T, Exec>>(context, indices);
}

template <class Op, class T, class Exec>
std::unique_ptr<PlanBase<T, Exec>> make_plan(Exact, Context<Exec>& context, const AnyIndices& indices) {
  if (rounds<Op, T> && context.ranks) {
    fail<Unsupported>("an exact plan serves one rank; scatter_add with Exact serves several");
  }
  return std::make_unique<SortedPlan<ExactTotalsFor<Op, T>, T, Exec>>(context, indices);
}

}  // namespace detail
}  // namespace tally
