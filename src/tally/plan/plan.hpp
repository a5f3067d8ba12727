// Plans: scatters whose indices stay the same from call to call.
#pragma once

#include <Kokkos_Core.hpp>
#include <memory>

#include "tally/core/call.hpp"
#include "tally/plan/sorted.hpp"
#include "tally/primitives/all_reduce.hpp"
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
  ScatterPlan(const Exec& exec, const Indices& indices, std::int64_t bins, Strategy strategy = {},
              const Options& options = {})
      : updates_(indices.extent(0)), bins_(bins), ranks_(options.ranks), memory_(exec), staging_(exec) {
    detail::require_summable<Op, T>();
    const detail::AnyIndices any(detail::index_array<Exec>(indices), bins);
    build(exec, Strategy::name, options, any,
          [&](const detail::Context<Exec>& context) { plan_ = make_plan<Op, T>(strategy, context, any); });
  }

  /// Combines values(i) into out(indices(i)). With components, both Views have rank 2.
  template <class Values, class Out>
  Report add(const Exec& exec, const Values& values, const Out& out) {
    static_assert(std::is_same_v<typename Out::value_type, T>, "tally: the output must have the plan's value type");
    apply(exec, detail::value_array<Exec, T>(values), detail::writable<Exec>(out));
    return report_;
  }

  /// The memory that the plan holds.
  [[nodiscard]] std::size_t bytes() const { return memory_.bytes() + staging_.bytes(); }

 private:
  [[gnu::noinline]] void build(const Exec& exec, std::string_view strategy, Options options,
                               const detail::AnyIndices& indices,
                               detail::Callback<void(const detail::Context<Exec>&)> make) {
    if (bins_ < 0) detail::fail("tally::ScatterPlan: bins is ", bins_, "; it must be 0 or more");
    options.workspace = &memory_;
    const std::size_t cap = detail::default_cap(updates_ * (indices.wide ? 8 : 4) + (updates_ + bins_) * sizeof(T));
    report_ = detail::call(
        "tally::ScatterPlan", exec, strategy, options, cap,
        [&](const detail::Context<Exec>& context) { detail::together(ranks_, bins_, [&] { make(context); }); });
  }

  [[gnu::noinline]] void apply(const Exec& exec, const detail::Array<const T>& values, const detail::Array<T>& out) {
    const char* label = "tally::ScatterPlan::add";
    const Options options{.workspace = &staging_, .ranks = ranks_};
    detail::call(label, exec, report_.strategy, options, out.bytes(), [&](const detail::Context<Exec>& context) {
      detail::together(ranks_, out, [&] {
        detail::check_values(label, updates_, values, out);
        if (out.rows != bins_) detail::fail(label, ": the plan has ", bins_, " bins but the output has ", out.rows);
      });
      detail::add_over_ranks<Op>(context, false, updates_, out, [&](const auto&, const detail::Array<T>& target) {
        plan_->apply(exec, values, target);
      });
    });
  }

  std::int64_t updates_, bins_;
  const Ranks* ranks_;
  Workspace memory_, staging_;
  std::unique_ptr<detail::PlanBase<T, Exec>> plan_;
  Report report_;
};

}  // namespace tally
