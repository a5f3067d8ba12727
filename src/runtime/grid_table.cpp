// The strategies of tally::accumulate, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/sums.hpp"
#include "tally/grid/grid.hpp"

namespace tally::runtime {
namespace grids {

/// One kernel reads every narrower type through this. A call with a View is compiled for its type, and is faster.
template <class T>
struct AnyPointer {
  const std::byte* data;
  detail::Storage storage;

  KOKKOS_FORCEINLINE_FUNCTION T operator[](Size i) const {
    return detail::AnyArray<const T>(detail::packed(data, 1), storage)(i);
  }
};

/// Runs a kernel over some neighbouring axes of the grid, whose values and output are in C order.
template <class Op, class T>
[[gnu::noinline]] Report call_on_axes(const Operands<T>& operands, std::string_view strategy, bool exact,
                                      const Options& options, int first_axis, int end_axis, int components,
                                      detail::AddGrid<Exec, T> add) {
  std::vector<Extent> dims;
  detail::Axis axes[detail::max_axes];
  const GridPart& grid = operands.grid;
  detail::Layout of_values, of_out;
  unsigned keep = 0;
  for (int a = first_axis; a < end_axis; ++a) {
    // Values leave out their axes of extent 1, to make room for the parts of complex numbers.
    if (!operands.function && grid.extent[a] == 1) continue;
    keep |= (grid.keep >> a & 1) << dims.size();
    if ((grid.keep >> a & 1) != 0) of_out.append(grid.extent[a]);
    of_values.append(grid.extent[a]);
    dims.emplace_back(grid.extent[a]);
  }
  of_values.append(operands.parts);
  of_out.append(operands.parts * components);
  const detail::AnyArray<T> out(detail::packed(operands.out.data, 1), operands.out.storage);
  detail::GridCall<T> call{dims, Keep{keep}, components, out, of_out.packed()};
  if (!operands.function) {
    if (of_values.rank > detail::max_axes) detail::fail<Unsupported>("a complex grid has at most four axes");
    call.values = operands.values;
    call.of_values = of_values.packed();
    for (int a = 0; a < of_values.rank; ++a) axes[a] = {of_values.extent[a], call.of_values.stride[a]};
    call.stored = std::span(axes, std::max(of_values.rank, 1));
  }
  return detail::call_grid<Op>(operands.exec, strategy, exact, operands.op == Operation::mean, options, call, add);
}

template <class Op, class Tag, class T>
Report call(const Operands<T>& operands, const Options& options) {
  const GridPart& grid = operands.grid;
  const auto run = [&]<class Terms>(const Terms& terms, int first_axis = 0, int end_axis = GridPart::axes) {
    return call_on_axes<Op>(operands, Tag::name, detail::sums_exactly<Tag, Op, T>, options, first_axis, end_axis,
                            Terms::components, detail::GridKernels<Op, Tag, Terms>{{}, terms});
  };
  if constexpr (std::is_same_v<Tag, Auto> || std::is_same_v<Tag, Exact>) {
    if (!operands.function && (operands.values.converts() || detail::is_product<Op>)) {
      return run(detail::ArrayTerms<T, AnyPointer<T>>{{operands.values.data, operands.values.storage}});
    }
  }
  if constexpr (!detail::is_product<Op>) {
    if (!operands.function && !operands.values.converts())
      return run(detail::ArrayTerms<T>{operands.values.plain().data});
  }
  if constexpr (serves_driver && !detail::is_product<Op>) {
    if constexpr (detail::rounds<Op, T>) {  // the sums that are timed against peers get kernels of their own
      const auto run_on_two_axes = [&]<class Functor>(const Functor& functor) {
        return run(detail::FunctorTerms<Functor, T, 2>{functor}, grid.last_axis - 1, grid.last_axis + 1);
      };
      if (operands.parts == 1 && operands.function == Function::cos_plus_sin)
        return run_on_two_axes(CosPlusSin<T>{Angles<T>(grid), operands.probe});
      if (operands.parts == 1 && operands.function == Function::four_products)
        return run_on_two_axes(FourProducts<T>{Angles<T>(grid), operands.probe});
    }
    if (operands.parts == 1 && operands.function) {
      return run(detail::FunctorTerms<AnyFunction<T>, T, GridPart::axes>{
          AnyFunction<T>(*operands.function, grid, operands.probe)});
    }
  }
  detail::fail<Unsupported>("this program has no ", Tag::name, " for a grid of these types and this operation");
}

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options&) {
  if (is_arg(operands.op)) detail::fail<Unsupported>("a grid finds no positions");
  return [&](const Options& options) {
    return with_operation<has_products<Tag, T>>(operands.op,
                                                [&]<class Op>(Op) { return call<Op, Tag>(operands, options); });
  };
}

template <class Tag, class T>
constexpr SumStrategy<T> row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  SumStrategy<T> strategy{{Tag::name, tag, summary, traits}, nullptr};
  if constexpr (is_compiled<Tag>) strategy.prepare = prepare<Tag, T>;
  return strategy;
}

}  // namespace grids

template <class T>
SumTable<T> grid_strategies() {
  using enum SumTraits::Trait;
  using grids::row;
  static constexpr std::array rows{
      row<Atomic, T>("tally::Atomic", "one Kokkos atomic for each point"),
      row<ScatterView, T>("tally::ScatterView", "Kokkos's ScatterView: atomics on a GPU, a copy for each host thread",
                          baseline),
      row<TeamScratch, T>("tally::TeamScratch", "outputs private to a team, then one atomic for each"),
      row<TeamReduce, T>("tally::TeamReduce", "a team for each output, with a nested parallel_reduce"),
      row<Exact, T>("tally::Exact", "the true sum, rounded once: the same bits in any order", exact | reproducible),
      row<Auto, T>("tally::Auto", "the tuned path: threads along the last axis, sums in registers, no atomics"),
      row<Racy, T>("tally::Racy", "a plain += from every thread; loses updates", unsafe),
  };
  return rows;
}

#define TALLY_INSTANTIATE_GRID(T) template SumTable<T> grid_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE_GRID)

}  // namespace tally::runtime
