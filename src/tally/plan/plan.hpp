// Plans: scatters whose indices stay the same from call to call.
#pragma once

#include <Kokkos_Core.hpp>
#include <memory>
#include <optional>

#include "tally/core/call.hpp"
#include "tally/plan/sorted.hpp"
#include "tally/primitives/bad_indices.hpp"
#include "tally/scatter/counts.hpp"
#include "tally/segment/combine.hpp"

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
template <class Output = double, class Op = Sum, class Exec = Kokkos::DefaultExecutionSpace>
class ScatterPlan {
  using T = detail::Running<Output>;

 public:
  /// The strategy is Sorted, Exact, Spmv or Colored. Updates whose bin is out of range are dropped. With
  /// Options::ranks, the first add() also allocates a copy of the output to merge in.
  template <class Indices, class Strategy = Sorted>
  ScatterPlan(const Exec& exec, const Indices& indices, std::int64_t bins, Strategy strategy = {},
              const Options& options = {})
      : bins_(bins), ranks_(options.ranks), staging_(exec) {
    build_with(exec, {detail::index_array<Exec>(indices), bins}, strategy, options, nullptr);
  }

  /// The strategy is Sorted or Exact. The plan copies the sources and the weights.
  template <class... Parts, class Strategy = Sorted>
  ScatterPlan(const Exec& exec, const Edges<Parts...>& edges, std::int64_t bins, Strategy strategy = {},
              const Options& options = {})
      : bins_(bins), source_rows_(edges.source_rows), ranks_(options.ranks), staging_(exec) {
    static_assert(std::is_same_v<Strategy, Sorted> || std::is_same_v<Strategy, Exact>,
                  "tally: a plan of edges is built with Sorted or Exact");
    const auto rows =
        detail::picked_rows<Exec, T>(detail::Array<const T>{nullptr, edges.source_rows}, edges.sources, edges.weights);
    build_with(exec, {detail::index_array<Exec>(edges.indices), bins}, strategy, options, &rows);
  }

  /// Either of those, for callers that hold no Views.
  template <class Strategy>
  ScatterPlan(const Exec& exec, const detail::AnyIndices& indices, const detail::Rows<T>* edges, Strategy strategy,
              const Options& options)
      : bins_(indices.bins), ranks_(options.ranks), staging_(exec) {
    if (edges) source_rows_ = edges->values.rows;
    build_with(exec, indices, strategy, options, edges);
  }

  /// Combines values(i, ...) into out(indices(i), ...), or for Mean overwrites it. `values` may be a constant, or
  /// tally::gathered unless the plan was built from edges. Of the options, only `workspace` and `max_bytes` count: with
  /// a workspace, wide column-major values are copied to rows, which is several times as fast.
  template <class Values, class Out>
  Report add(const Exec& exec, const Values& values, const Out& out, const Options& options = {}) {
    static_assert(std::is_same_v<typename Out::value_type, Output>,
                  "tally: the output must have the plan's value type");
    if constexpr (detail::RowTypes<Op, Sorted, Values, Out>::valid)
      add(exec, detail::row_arguments<Exec>(values, out), options);
    return report_;
  }

  /// The same, for callers that hold no Views.
  [[gnu::noinline]] Report add(const Exec& exec, detail::RowArguments<T> given, const Options& given_options) {
    const char* label = "tally::ScatterPlan::add";
    const Options options{given_options.workspace ? given_options.workspace : &staging_, given_options.max_bytes, 0,
                          ranks_};
    detail::call(label, exec, report_.strategy, options, given.cap(), [&](Context context) {
      detail::together(ranks_, given.out.layout(), [&] {
        detail::broadcast_constant(context, given, source_rows_.value_or(updates_));
        check(label, given);
      });
      detail::for_slices(context, given,
                         [&](const Context& local, const detail::RowSlice<T>& slice) { apply(local, slice); });
    });
    return report_;
  }

  /// The memory that the plan holds.
  [[nodiscard]] std::size_t bytes() const { return plan_->bytes() + counts_.bytes + staging_.bytes(); }

 private:
  using Context = detail::Context<Exec>;

  template <class Strategy>
  void build_with(const Exec& exec, const detail::AnyIndices& indices, Strategy strategy, const Options& options,
                  const detail::Rows<T>* edges) {
    if constexpr (detail::CallTypes<Op, Strategy, Output, Output>::valid) {
      build(exec, Strategy::name, options, indices, edges,
            [&](Context& context) { plan_ = make_plan<detail::Combining<Op>, T>(strategy, context, indices); });
    }
  }

  [[gnu::noinline]] void build(const Exec& exec, std::string_view strategy, const Options& options,
                               const detail::AnyIndices& indices, const detail::Rows<T>* edges,
                               detail::Callback<void(Context&)> make) {
    const char* label = "tally::ScatterPlan";
    updates_ = indices.count;
    const std::size_t inputs = indices.bytes() + (edges ? edges->sources.bytes() : 0) + updates_ * sizeof(T);
    const std::size_t cap =
        detail::default_cap(inputs + std::max<detail::Size>(bins_, 0) * (detail::is_mean<Op> ? 12 : sizeof(T)));
    report_ = detail::call(label, exec, strategy, options, cap, [&](Context context) {
      detail::together(ranks_, bins_, [&] {
        if (bins_ < 0) detail::fail(label, ": bins is ", bins_, "; it must be 0 or more");
        if (edges) {
          if (*source_rows_ < 0) detail::fail(label, ": source_rows is ", *source_rows_, "; it must be 0 or more");
          detail::check_count(label, updates_, *edges);
          detail::require_countable(strategy, *source_rows_, bins_);
        }
        detail::mind_bad_indices(label, "indices", context, options, indices);
        if (edges) detail::mind_bad_indices(label, "sources", context, options, edges->sources);
        make(context);
        if (edges) plan_->arrange(context, *edges);
        if (detail::is_mean<Op>) counts_ = context.allocate(bins_ * sizeof(std::int64_t));
      });
      if constexpr (detail::is_mean<Op>) detail::count_updates(context, indices, counts_.as<std::int64_t>());
    });
  }

  void check(const char* label, const detail::RowArguments<T>& given) const {
    const detail::Rows<T>& rows = given.rows;
    if (rows.gathers && source_rows_) detail::fail(label, ": a plan of edges has its own sources; pass a View");
    if (rows.gathers && !plan_->gathers()) detail::fail<Unsupported>(report_.strategy, " cannot gather");
    if (!source_rows_) detail::check_count(label, updates_, rows);
    if (source_rows_ && rows.size() != *source_rows_) {
      detail::fail(label, ": the plan's edges read ", *source_rows_, " rows but the values have ", rows.size());
    }
    detail::check_rows(label, given);
    detail::require_countable(report_.strategy, rows.values.rows, bins_);
    const detail::Size bins = given.out.first.rows;
    if (bins != bins_) detail::fail(label, ": the plan has ", bins_, " bins but the output has ", bins);
  }

  void apply(const Context& context, const detail::RowSlice<T>& slice) const {
    const auto add = [&](Context local, const detail::RowSlice<T>& part) {
      if (local.workspace == &staging_ && plan_->gathers()) local.cap = local.used;  // so that it allocates nothing
      plan_->apply(local, part.rows, part.out);
    };
    const detail::Runs runs{std::max<detail::Size>(updates_, 1)};  // an exact plan has work to do even without updates
    if constexpr (detail::is_mean<Op>) {
      detail::average_slice(context, false, runs, slice, {.counts = counts_.as<std::int64_t>()}, add);
    } else {
      const auto add_directly = [&](const Context& local, const detail::RowSlice<T>& part) {
        if (plan_->gathers()) add(local, part);
        return plan_->gathers();
      };
      detail::combine_slice<Op>(context, false, runs, slice, add_directly, add);
    }
  }

  std::int64_t updates_ = 0, bins_;
  std::optional<std::int64_t> source_rows_;  ///< set for a plan of edges
  const Ranks* ranks_;
  Workspace staging_;
  detail::Allocation counts_;  ///< of each bin's updates, for a mean
  std::unique_ptr<detail::PlanBase<T, Exec>> plan_;
  Report report_;
};

}  // namespace tally
