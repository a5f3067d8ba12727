// The strategies of tally::reduce, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/sums.hpp"
#include "tally/reduce/reduce.hpp"
#ifdef TALLY_HAVE_KOKKOS_KERNELS
#include "tally/reduce/kokkos_kernels.hpp"
#endif

namespace tally::runtime {
namespace reductions {

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    detail::ReduceArguments<T> arguments{
        .values = operands.values, .result = {operands.out}, .where = {operands.where}};
    arguments.values.columns = arguments.result.parts.columns = operands.parts;
    arguments.values.column_stride = arguments.result.parts.column_stride = 1;
    return with_operation<has_products<Tag, T>>(operands.op, [&]<class Op>(Op) {
      const auto find = is_arg(operands.op) ? detail::find_holder<Exec, T> : nullptr;
      return detail::call_reduce(operands.exec, Tag::name, operands.op == Operation::mean, options, arguments,
                                 detail::ReduceKernels<Op, true, Tag, Exec, T>{}, find);
    });
  };
}

template <class Tag, class T>
constexpr SumStrategy<T> row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  SumStrategy<T> strategy{{Tag::name, tag, summary, traits}, nullptr};
  if constexpr (is_compiled<Tag>) strategy.prepare = prepare<Tag, T>;
  return strategy;
}

}  // namespace reductions

template <class T>
SumTable<T> reduce_strategies() {
  using enum SumTraits::Trait;
  using reductions::row;
  static constexpr std::array rows{
      row<Serial, T>("tally::Serial", "one thread's loop; host backends only", reproducible),
      row<Atomic, T>("tally::Atomic", "one global atomic for each element"),
      row<TeamAtomic, T>("tally::TeamAtomic", "atomics into team scratch, a barrier, one global atomic for each team"),
      row<TeamTree, T>("tally::TeamTree", "a halving tree in team scratch, with barriers"),
      row<ParallelReduce, T>("tally::ParallelReduce", "Kokkos::parallel_reduce"),
#ifdef TALLY_HAVE_KOKKOS_KERNELS
      row<KernelsSum, T>("tally::KernelsSum", "KokkosBlas::sum", baseline),
#else
      SumStrategy<T>{{"kokkos_kernels", "tally::KernelsSum", "KokkosBlas::sum", baseline}, nullptr},
#endif
      row<Exact, T>("tally::Exact", "the true sum, rounded once: the same bits everywhere", exact | reproducible),
      row<Auto, T>("tally::Auto", "the tuned path: wide loads on a GPU, SIMD on a CPU"),
  };
  return rows;
}

#define TALLY_INSTANTIATE_REDUCE(T) template SumTable<T> reduce_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE_REDUCE)

}  // namespace tally::runtime
