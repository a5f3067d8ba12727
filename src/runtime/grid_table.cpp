// The strategies of tally::accumulate, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/sums.hpp"
#include "tally/grid/grid.hpp"

namespace tally::runtime {
namespace {

template <class T>
using FiveAxes = Kokkos::View<T*****, Kokkos::LayoutRight, Exec::memory_space, Kokkos::MemoryUnmanaged>;

template <class T>
[[gnu::noinline]] FiveAxes<T> view_of(T* data, const GridPart& grid, unsigned axes) {
  const auto extent = [&](int a) { return (axes >> a & 1) != 0 ? grid.extent[a] : 1; };
  return FiveAxes<T>(data, extent(0), extent(1), extent(2), extent(3), extent(4));
}

template <class Op, class Tag, class T>
Report call(const Operands<T>& operands, const Options& options) {
  const GridPart& grid = operands.grid;
  const FiveAxes<T> out = view_of(operands.out.data, grid, grid.keep);
  const Extent dims[] = {grid.extent[0], grid.extent[1], grid.extent[2], grid.extent[3], grid.extent[4]};
  if (!operands.function) {
    return accumulate<Op>(operands.exec, dims, Keep{grid.keep}, view_of(operands.values.data, grid, ~0U), out, Tag{},
                          options);
  }
  if constexpr (detail::rounds<Op, T>) {  // the sums that are timed against peers get kernels of their own
    const Extent two[] = {dims[grid.last_axis - 1], dims[grid.last_axis]};
    const Keep keep{grid.keep >> (grid.last_axis - 1) & 3};
    if (operands.function == Function::cos_plus_sin) {
      return accumulate<Op>(operands.exec, two, keep, CosPlusSin<T>{Angles<T>(grid), operands.probe}, out, Tag{},
                            options);
    }
    if (operands.function == Function::four_products) {
      return accumulate<Op>(operands.exec, two, keep, FourProducts<T>{Angles<T>(grid), operands.probe}, out, Tag{},
                            options);
    }
  }
  return accumulate<Op>(operands.exec, dims, Keep{grid.keep}, AnyFunction<T>(*operands.function, grid, operands.probe),
                        out, Tag{}, options);
}

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    return with_operation(operands.op, [&]<class Op>(Op) { return call<Op, Tag>(operands, options); });
  };
}

template <class Tag, class T>
constexpr SumStrategy<T> row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  return {{Tag::name, tag, summary, traits}, prepare<Tag, T>};
}

}  // namespace

template <class T>
SumTable<T> grid_strategies() {
  using enum SumTraits::Trait;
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

#define TALLY_INSTANTIATE(T) template SumTable<T> grid_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
