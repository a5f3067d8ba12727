// From the arguments of a scatter to the kernels of its strategy.
#pragma once

#include "tally/core/call.hpp"
#include "tally/primitives/bad_indices.hpp"
#include "tally/scatter/auto.hpp"
#include "tally/scatter/counts.hpp"
#include "tally/scatter/elements.hpp"
#include "tally/scatter/exact.hpp"
#include "tally/scatter/rows.hpp"

namespace tally::detail {

inline constexpr const char* scatter_label = "tally::scatter";

/// What the types of a call's Views allow for, so that it compiles no kernel that it cannot reach.
struct ScatterForm {
  bool rows = false;       ///< several columns, or a type to widen
  bool gathered = false;   ///< tally::gathered
  bool positions = false;  ///< of the extremes
};

/// Rows go to the strategy's row kernel where it has one. The kernels for scalars are given a widened copy.
template <ReductionOp Op, ScatterForm Form, class Index, class Strategy, class Exec, class T>
void scatter_slice(Strategy strategy, Context<Exec> context, const RowSlice<T>& slice) {
  const RowSource<T> source{slice.indices, slice.rows, is_sum<Op>};
  const Array<T> out = slice.out.plain();
  if constexpr (Form.rows || Form.gathered) {
    const bool no_room = slice.rows.values.converts() && 2 * source.size() * sizeof(T) > context.available();
    if ((Form.gathered || out.columns > 1 || no_room) && try_row_kernel<Op>(strategy, context, source, out)) return;
  }
  if constexpr (!Form.gathered) {
    const Array<const T> values = Form.rows ? widened(context, slice.rows.values) : slice.rows.values.plain();
    run_scatter<Op>(strategy, context, ArraySource<Index, T>{slice.indices.template as<Index>(), values}, out);
  } else if constexpr (std::is_same_v<Strategy, Exact> && !rounds<Op, T>) {
    source.require_countable(Exact::name);  // which is why no row kernel ran
  } else {
    run_scatter<Op>(strategy, context, source, out);
  }
}

template <class T>
[[gnu::noinline]] void check_scatter(const RowArguments<T>& given) {
  if (!given.constant) check_count(scatter_label, given.indices.count, given.rows);
  check_rows(scatter_label, given);
  Layout of_out = given.out.axes;
  of_out.rank -= given.complex ? 1 : 0;  // both parts have one index
  if (given.index_axes.rank > 0 && !given.index_axes.has_extents_of(of_out)) {
    fail(scatter_label, ": the indices have ", given.index_axes.text(), " components but the output has ",
         of_out.text());
  }
}

template <class Op, class Exec, class T>
[[gnu::noinline]] Report call_scatter(const Exec& exec, std::string_view strategy, bool exact, const Options& options,
                                      RowArguments<T> given, SliceCallback<Exec, T, bool> add_directly,
                                      SliceCallback<Exec, T> add) {
  const Size counts = is_mean<Op> ? given.out.first.rows * given.index_axes.size() : 0;
  const std::size_t cap = given.cap() + counts * sizeof(std::int64_t);
  return call(scatter_label, exec, strategy, options, cap, [&](Context<Exec> context) {
    together(context.ranks, given.out.layout(), [&] {
      check_scatter(given);
      mind_bad_indices(scatter_label, "indices", context, options, given.indices, given.index_axes);
      mind_bad_indices(scatter_label, "sources", context, options, given.rows.sources);
      broadcast_constant(context, given, given.indices.count);
    });
    if (given.complex && given.index_axes.rank > 0) given.index_axes.append(2);
    const auto use = [&](Context<Exec> local, const RowSlice<T>& slice) {
      const Runs runs = Runs::of_indices(slice.indices);
      if constexpr (is_mean<Op>) {
        if (!local.ranks && add_directly(local, slice)) return;
        std::int64_t* terms = nullptr;
        together(local.ranks, slice.out.rows, [&] { terms = local.template take<std::int64_t>(slice.out.rows); });
        count_updates(local, slice.indices, terms);
        average_slice(local, exact, runs, slice, {.counts = terms}, add);
      } else {
        combine_slice<Op>(local, exact, runs, slice, add_directly, add);
      }
    };
    if (!try_as_scalars(context, given, use)) for_slices(context, given, use);
  });
}

template <ReductionOp Op, ScatterForm Form, class Index, class Strategy, class Exec, class T>
struct SliceKernels {
  Strategy strategy;
  void operator()(const Context<Exec>& context, const RowSlice<T>& slice) const {
    scatter_slice<Op, Form, Index>(strategy, context, slice);
  }
};

template <class Op, ScatterForm Form, class Index, class Exec, class T, class Strategy>
Report scatter_arrays(const Exec& exec, const RowArguments<T>& arguments, Strategy strategy, const Options& options) {
  using Combine = Combining<Op>;
  const auto add_directly = [&]([[maybe_unused]] const Context<Exec>& context,
                                [[maybe_unused]] const RowSlice<T>& slice) {
    if constexpr (Form.rows || Form.gathered) {
      return try_sorting_into<Op, Form.positions>(strategy, context, slice);
    } else {
      return false;
    }
  };
  return call_scatter<Op>(
      exec, Strategy::name, sums_exactly<Strategy, Combine, T>, options, arguments, add_directly,
      SliceKernels<Combine, ScatterForm{Form.rows, Form.gathered}, Index, Strategy, Exec, T>{strategy});
}

/// The updates of a functor's items whose bins are out of range.
template <UpdateSource Source>
struct BadUpdates {
  Source source;
  Size bins;

  KOKKOS_FUNCTION Size operator()(Size first, Size end, Size step) const {
    Size found = 0;
    auto sink = [&](Size bin, int component, auto) { found += component == 0 && (bin < 0 || bin >= bins) ? 1 : 0; };
    for (Size i = first; i < end; i += step) source.visit(i, sink);
    return found;
  }
};

template <ReductionOp Op, class Exec, class T>
[[gnu::noinline]] Report call_emitting(const Exec& exec, std::string_view strategy, bool exact, const Options& options,
                                       Size items, const Tensor<T>& out,
                                       std::type_identity_t<Callback<Size(const Context<Exec>&)>> first_bad,
                                       AddTo<Exec, T> add) {
  return call(scatter_label, exec, strategy, options, default_cap(out.size() * sizeof(T)),
              [&](const Context<Exec>& context) {
                const RowArguments<T> given{.out = out};
                together(context.ranks, out.layout(), [&] {
                  check_output(scatter_label, out.layout());
                  if (items < 0) fail(scatter_label, ": the count is ", items, "; it must be 0 or more");
                  if (out.axes.rank > 1 && !out.axes.is_packed())
                    fail(scatter_label, ": a functor needs each row of this output in C order");
                  if (const Size item = minds_bad_indices(options) ? first_bad(context) : items; item < items) {
                    fail<std::out_of_range>(scatter_label, ": item ", item,
                                            " emits a bin that is not 0 or more and below ", out.first.rows);
                  }
                });
                for_slices(context, given, [&](const Context<Exec>& local, const RowSlice<T>& slice) {
                  combine_slice<Op>(
                      local, exact, Runs{items}, slice, [](const auto&, const auto&) { return false; },
                      [&](const Context<Exec>& inner, const RowSlice<T>& totals) { add(inner, totals.out.plain()); });
                });
              });
}

template <ReductionOp Op, class Exec, class Emit, class T, class Strategy>
Report scatter_emitted(const Exec& exec, Size items, const Emit& emit, const Tensor<T>& out, Strategy strategy,
                       const Options& options) {
  const EmitSource<Emit, T> source{emit, items, static_cast<int>(out.axes.size())};
  return call_emitting<Op>(
      exec, Strategy::name, sums_exactly<Strategy, Op, T>, options, items, out,
      [&](const Context<Exec>& context) {
        return find_bad_items(context, options, items, BadUpdates<EmitSource<Emit, T>>{source, out.first.rows});
      },
      [&](const Context<Exec>& context, const Array<T>& target) {
        run_scatter<Op>(strategy, context, source, target);
      });
}

}  // namespace tally::detail
