// The strategies of tally::reduce, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/sums.hpp"
#include "tally/reduce/reduce.hpp"
#ifdef TALLY_HAVE_KOKKOS_KERNELS
#include "tally/reduce/kokkos_kernels.hpp"
#endif

namespace tally::runtime {
namespace {

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    const Kokkos::View<T, Exec::memory_space, Kokkos::MemoryUnmanaged> result(operands.out.data);
    return with_operation(operands.op, [&]<class Op>(Op) {
      return reduce<Op>(operands.exec, column_view(operands.values), result, Tag{}, options);
    });
  };
}

template <class Tag, class T>
constexpr SumStrategy<T> row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  return {{Tag::name, tag, summary, traits}, prepare<Tag, T>};
}

}  // namespace

template <class T>
SumTable<T> reduce_strategies() {
  using enum SumTraits::Trait;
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

#define TALLY_INSTANTIATE(T) template SumTable<T> reduce_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
