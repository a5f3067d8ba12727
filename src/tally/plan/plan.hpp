// Plans: scatters whose indices stay the same from call to call.
#pragma once

#include <Kokkos_Core.hpp>
#include <memory>

#include "tally/core/ranks.hpp"
#include "tally/plan/sorted.hpp"
#include "tally/scatter/arguments.hpp"

namespace tally {

/// Pays once for a set of indices, then applies with no allocation and no atomics. It keeps its own memory and
/// does not look at `indices` again. It serves one call at a time, and must be destroyed before Kokkos::finalize.
template <class T = double, class Op = Sum, class Exec = Kokkos::DefaultExecutionSpace>
class ScatterPlan {
 public:
  /// The strategy is Sorted, Exact, Spmv or Colored. Updates whose bin is out of range are dropped. With
  /// Options::ranks, the first add() also allocates a copy of the output to merge in.
  template <class Indices, class Strategy = Sorted>
  ScatterPlan(const Exec& exec, const Indices& indices, std::int64_t bins, Strategy strategy = {}, Options options = {})
      : updates_(indices.extent(0)), bins_(bins), ranks_(options.ranks), memory_(exec), staging_(exec) {
    detail::require_summable<Op, T>();
    const auto array = detail::index_array<Exec>(indices);
    const std::size_t cap = detail::default_cap(array.bytes() + (updates_ + bins) * sizeof(T));
    options.workspace = &memory_;
    report_ = detail::call("tally::ScatterPlan", exec, Strategy::name, options, cap, [&](detail::Context<Exec> context) {
      detail::together(ranks_, bins, [&] {
        if (bins < 0) detail::fail("tally::ScatterPlan: bins is ", bins, "; it must be 0 or more");
        plan_ = make_plan<Op, T>(strategy, context, detail::AnyIndices(array, bins));
      });
    });
  }

  /// Combines values(i) into out(indices(i)). With components, both Views have rank 2.
  template <class Values, class Out>
  Report add(const Exec& exec, const Values& values, const Out& out) {
    static_assert(std::is_same_v<typename Out::value_type, T>, "tally: the output must have the plan's value type");
    const detail::Array<const T> terms = detail::value_array<Exec, T>(values);
    const detail::Array<T> bins = detail::writable<Exec>(out);
    const Options options{.workspace = &staging_, .ranks = ranks_};
    detail::call("tally::ScatterPlan::add", exec, report_.strategy, options, bins.bytes(), [&](detail::Context<Exec> context) {
      detail::together(ranks_, bins.size(), [&] {
        detail::check_values("tally::ScatterPlan::add", updates_, terms, bins);
        if (bins.rows != bins_) detail::fail("tally::ScatterPlan::add: the plan has ", bins_, " bins but the output has ", bins.rows);
      });
      detail::add_over_ranks<Op, Sorted>(context, updates_, bins, [&](const auto&, detail::Array<T> target) {
        plan_->apply(exec, terms, target);
      });
    });
    return report_;
  }

  /// The memory that the plan holds.
  [[nodiscard]] std::size_t bytes() const { return memory_.bytes() + staging_.bytes(); }

 private:
  std::int64_t updates_, bins_;
  const Ranks* ranks_;
  Workspace memory_, staging_;
  std::unique_ptr<detail::PlanBase<T, Exec>> plan_;
  Report report_;
};

}  // namespace tally
