// The strategies of tally::scatter, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/rows.hpp"
#include "tally/compat/strategy.hpp"
#include "tally/scatter/scatter.hpp"

namespace tally::runtime {
namespace {

template <class Tag>
constexpr bool of_rows =
    std::is_same_v<Tag, SortGather> || std::is_same_v<Tag, RowAtomic> || std::is_same_v<Tag, ColumnBlocks>;
template <class Tag>
constexpr bool needs_indices = of_rows<Tag> || std::is_same_v<Tag, Owner> || std::is_same_v<Tag, Partition>;

template <class Tag, class T>
Report deposit(Deposit<T> particles, const Operands<T>& operands, const Options& options) {
  if constexpr (serves_driver && !needs_indices<Tag> && std::is_floating_point_v<T>) {
    particles.probe = operands.probe;
    if (operands.op == Operation::sum) {
      return detail::scatter_emitted<Sum>(operands.exec, particles.particles, particles, as_tensor(operands.out), Tag{},
                                          options);
    }
  }
  if (needs_indices<Tag>) detail::fail<Unsupported>(Tag::name, " needs an index array, and `fused` has none");
  detail::fail<Unsupported>("the fused deposit is a floating-point sum");
}

/// The library takes gathered rows under any tag, but these have no row kernel and would be slow to compile again.
template <class Tag>
constexpr bool gathers =
    !std::is_same_v<Tag, Cached> && !std::is_same_v<Tag, Partition> && !std::is_same_v<Tag, ScatterView> &&
    !std::is_same_v<Tag, TeamScratch> && !std::is_same_v<Tag, Racy> && !std::is_same_v<Tag, Compat> &&
    !std::is_same_v<Tag, CompatExact>;

using Context = detail::Context<Exec>;

/// The kernels of every form of scatter that a strategy is compiled for.
template <class Op, class Tag, class T>
struct Kernels {
  void operator()(const Context& context, const detail::RowSlice<T>& slice) const {
    constexpr detail::ScatterForm stored{.rows = true}, gathered{.rows = true, .gathered = true};
    if (!slice.rows.gathers) {
      return slice.indices.wide ? detail::scatter_slice<Op, stored, std::int64_t>(Tag{}, context, slice)
                                : detail::scatter_slice<Op, stored, std::int32_t>(Tag{}, context, slice);
    }
    if constexpr (gathers<Tag>) detail::scatter_slice<Op, gathered, void>(Tag{}, context, slice);
  }
};

template <class Op, class Tag, class T>
struct SortingKernels {
  bool mean;
  bool operator()(const Context& context, const detail::RowSlice<T>& slice) const {
    if constexpr (detail::is_extreme<Op>) {
      if (slice.holders.wanted) return detail::try_sorting_into<Op, true>(Tag{}, context, slice);
    } else if constexpr (detail::rounds<Op, T>) {
      if (mean) return detail::try_sorting_into<Mean, false>(Tag{}, context, slice);
    }
    return detail::try_sorting_into<Op, false>(Tag{}, context, slice);
  }
};

template <class Op, class T>
[[gnu::noinline]] Report call(const Operands<T>& operands, std::string_view strategy, bool exact,
                              const Options& options, detail::SliceCallback<Exec, T, bool> add_directly,
                              detail::SliceCallback<Exec, T> add) {
  const detail::RowArguments<T> arguments = row_arguments(operands);
  if constexpr (detail::rounds<Op, T>) {
    if (operands.op == Operation::mean)
      return detail::call_scatter<Mean>(operands.exec, strategy, exact, options, arguments, add_directly, add);
  }
  return detail::call_scatter<Op>(operands.exec, strategy, exact, options, arguments, add_directly, add);
}

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    if (operands.deposit) return deposit<Tag>(*operands.deposit, operands, options);
    if (operands.sources && !gathers<Tag>) detail::fail<Unsupported>(Tag::name, " does not gather in this program");
    return with_operation<has_products<Tag, T>>(operands.op, [&]<class Op>(Op) {
      return call<Op>(operands, Tag::name, detail::sums_exactly<Tag, Op, T>, options,
                      SortingKernels<Op, Tag, T>{operands.op == Operation::mean}, Kernels<Op, Tag, T>{});
    });
  };
}

template <class Tag, class T>
constexpr SumStrategy<T> row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  SumStrategy<T> strategy{{Tag::name, tag, summary, traits}, nullptr};
  if constexpr (is_compiled<Tag>) strategy.prepare = prepare<Tag, T>;
  return strategy;
}

}  // namespace

template <class T>
SumTable<T> scatter_strategies() {
  using enum SumTraits::Trait;
  static constexpr std::array rows{
      row<Serial, T>("tally::Serial", "one thread's loop; host backends only", reproducible),
      row<Atomic, T>("tally::Atomic", "one Kokkos atomic for each update"),
      row<ScatterView, T>("tally::ScatterView", "Kokkos's ScatterView: atomics on a GPU, a copy for each host thread",
                          baseline),
      row<Compat, T>("tally::Compat", "tally::compat::ScatterView, which replaces Kokkos's in your own kernels"),
      row<CompatExact, T>("tally::CompatExact", "the same with ScatterExactSum; one rank only", exact | reproducible),
      row<TeamScratch, T>("tally::TeamScratch", "bins private to a team, then one atomic for each bin"),
      row<Cached, T>("tally::Cached", "tuned for a GPU: wide loads, runs combined, hot bins in team scratch"),
      row<PrivateBins, T>("tally::PrivateBins",
                          "tuned for a host: a copy for each thread, SIMD over runs, prefetching"),
      row<Owner, T>("tally::Owner", "tuned for a host: each thread owns a range of the bins"),
      row<Partition, T>("tally::Partition",
                        "for many bins: updates grouped by bin first, then combined in fast memory"),
      row<ColumnBlocks, T>("tally::ColumnBlocks",
                           "for column-major rows on a host: each thread owns a block of the columns"),
      row<RowAtomic, T>("tally::RowAtomic", "for rows on a GPU: equal bins summed in registers, then vector atomics"),
      row<SortGather, T>("tally::SortGather", "for rows: positions sorted by bin, then each row written once"),
      row<Exact, T>("tally::Exact", "the true sum, rounded once: the same bits everywhere", exact | reproducible),
      row<Auto, T>("tally::Auto", "the tuned path that suits the sizes, the hardware and the indices"),
      row<Racy, T>("tally::Racy", "a plain += from every thread; loses updates", unsafe),
  };
  return rows;
}

#define TALLY_INSTANTIATE(T) template SumTable<T> scatter_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
