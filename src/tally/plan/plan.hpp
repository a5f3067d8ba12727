// Plans: scatters whose indices stay the same from call to call.
#pragma once

#include <Kokkos_Core.hpp>
#include <memory>
#include <optional>

#include "tally/core/call.hpp"
#include "tally/plan/sorted.hpp"
#include "tally/primitives/all_reduce.hpp"

namespace tally {

template <class Indices, class Sources, class Weights>
struct Edges {
  Indices indices;
  Sources sources;
  std::int64_t source_rows;
  Weights weights;
};

/// In place of a plan's indices: edge e adds weights(e) * values(sources(e), :) to out(indices(e), :), where `values`
/// has `source_rows` rows. The plan is then a sparse matrix, and add() multiplies by it.
template <class Indices, class Sources, class Weights = std::nullptr_t>
Edges<Indices, Sources, Weights> edges(const Indices& indices, const Sources& sources, std::int64_t source_rows,
                                       const Weights& weights = {}) {
  return {indices, sources, source_rows, weights};
}

/// Pays once for a set of indices, then applies with no allocation. It keeps its own memory, and does not look at
/// `indices` again. It serves one call at a time, and must be destroyed before Kokkos::finalize.
template <class T = double, class Op = Sum, class Exec = Kokkos::DefaultExecutionSpace>
class ScatterPlan {
 public:
  /// The strategy is Sorted, Exact, Spmv or Colored. Updates whose bin is out of range are dropped. With
  /// Options::ranks, the first add() also allocates a copy of the output to merge in.
  template <class Indices, class Strategy = Sorted>
  ScatterPlan(const Exec& exec, const Indices& indices, std::int64_t bins, Strategy strategy = {},
              const Options& options = {})
      : bins_(bins), ranks_(options.ranks), staging_(exec) {
    build(exec, indices, strategy, options, nullptr);
  }

  /// The strategy is Sorted or Exact. The plan copies the sources and the weights.
  template <class... Parts, class Strategy = Sorted>
  ScatterPlan(const Exec& exec, const Edges<Parts...>& edges, std::int64_t bins, Strategy strategy = {},
              const Options& options = {})
      : bins_(bins), source_rows_(edges.source_rows), ranks_(options.ranks), staging_(exec) {
    static_assert(std::is_same_v<Strategy, Sorted> || std::is_same_v<Strategy, Exact>,
                  "tally: a plan of edges is built with Sorted or Exact");
    const auto rows = detail::picked_rows<Exec, T>({nullptr, edges.source_rows}, edges.sources, edges.weights);
    build(exec, edges.indices, strategy, options, &rows);
  }

  /// Combines values(i) into out(indices(i)). With components, both Views have rank 2. `values` may be
  /// tally::gathered, unless the plan was built from edges.
  template <class Values, class Out>
  Report add(const Exec& exec, const Values& values, const Out& out) {
    static_assert(std::is_same_v<typename Out::value_type, T>, "tally: the output must have the plan's value type");
    apply(exec, detail::rows_of<Exec, T>(values), detail::writable<Exec>(out));
    return report_;
  }

  /// The memory that the plan holds.
  [[nodiscard]] std::size_t bytes() const { return plan_->bytes() + staging_.bytes(); }

 private:
  using Context = detail::Context<Exec>;

  template <class Indices, class Strategy>
  void build(const Exec& exec, const Indices& indices, Strategy strategy, const Options& options,
             const detail::Rows<T>* edges) {
    detail::require_summable<Op, T>();
    const detail::AnyIndices any(detail::index_array<Exec>(indices), bins_);
    build(exec, Strategy::name, options, any, edges,
          [&](Context& context) { plan_ = make_plan<Op, T>(strategy, context, any); });
  }

  [[gnu::noinline]] void build(const Exec& exec, std::string_view strategy, const Options& options,
                               const detail::AnyIndices& indices, const detail::Rows<T>* edges,
                               detail::Callback<void(Context&)> make) {
    const char* label = "tally::ScatterPlan";
    updates_ = indices.count;
    const std::size_t inputs = indices.bytes() + (edges ? edges->sources.bytes() : 0) + updates_ * sizeof(T);
    const std::size_t cap = detail::default_cap(inputs + std::max<detail::Size>(bins_, 0) * sizeof(T));
    report_ = detail::call(label, exec, strategy, options, cap, [&](Context context) {
      detail::together(ranks_, bins_, [&] {
        if (bins_ < 0) detail::fail(label, ": bins is ", bins_, "; it must be 0 or more");
        if (edges) {
          if (*source_rows_ < 0) detail::fail(label, ": source_rows is ", *source_rows_, "; it must be 0 or more");
          detail::check_count(label, updates_, *edges);
          detail::require_countable(strategy, *source_rows_, bins_);
        }
        make(context);
        if (edges) plan_->arrange(context, *edges);
      });
    });
  }

  [[gnu::noinline]] void apply(const Exec& exec, const detail::Rows<T>& rows, const detail::Array<T>& out) {
    const char* label = "tally::ScatterPlan::add";
    const Options options{.workspace = &staging_, .ranks = ranks_};
    detail::call(label, exec, report_.strategy, options, out.bytes(), [&](const Context& context) {
      detail::together(ranks_, out, [&] {
        if (rows.gathers && source_rows_) detail::fail(label, ": a plan of edges has its own sources; pass a View");
        if (rows.gathers && !plan_->gathers()) detail::fail<Unsupported>(report_.strategy, " cannot gather");
        if (!source_rows_) detail::check_count(label, updates_, rows);
        if (source_rows_ && rows.size() != *source_rows_) {
          detail::fail(label, ": the plan's edges read ", *source_rows_, " rows but the values have ", rows.size());
        }
        detail::check_rows(label, rows, out);
        detail::require_countable(report_.strategy, rows.values.rows, bins_);
        if (out.rows != bins_) detail::fail(label, ": the plan has ", bins_, " bins but the output has ", out.rows);
      });
      // An exact plan has work to do even without updates.
      detail::add_over_ranks<Op>(
          context, false, std::max<detail::Size>(updates_, 1), out,
          [&](const auto&, const detail::Array<T>& target) { plan_->apply(exec, rows, target); });
    });
  }

  std::int64_t updates_ = 0, bins_;
  std::optional<std::int64_t> source_rows_;  ///< set for a plan of edges
  const Ranks* ranks_;
  Workspace staging_;
  std::unique_ptr<detail::PlanBase<T, Exec>> plan_;
  Report report_;
};

}  // namespace tally
