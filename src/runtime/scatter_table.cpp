// The strategies of tally::scatter, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/sums.hpp"
#include "tally/scatter/scatter.hpp"

namespace tally::runtime {
namespace {

template <class Tag, class T>
Report deposit(Deposit<T> particles, const Operands<T>& operands, const Options& options) {
  if constexpr (!std::is_same_v<Tag, Owner> && std::is_floating_point_v<T>) {
    particles.probe = operands.probe;
    if (operands.op == Operation::sum) {
      return scatter_add(operands.exec, particles.particles, particles, matrix_view(operands.out), Tag{}, options);
    }
  }
  throw Unsupported(std::is_same_v<Tag, Owner> ? "owner needs an index array, and `fused` has none"
                                               : "the fused deposit is a floating-point sum");
}

template <class Tag, class T>
Call prepare(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    if (operands.deposit) return deposit<Tag>(*operands.deposit, operands, options);
    const auto call = [&](const auto& indices) {
      return with_operation(operands.op, [&]<class Op>(Op) {
        return scatter<Op>(operands.exec, column_view(indices), matrix_view(operands.values), matrix_view(operands.out),
                           Tag{}, options);
      });
    };
    return std::visit(call, operands.indices);
  };
}

template <class Tag, class T>
constexpr SumStrategy<T> row(std::string_view tag, std::string_view summary, unsigned traits = 0) {
  return {{Tag::name, tag, summary, traits}, prepare<Tag, T>};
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
      row<TeamScratch, T>("tally::TeamScratch", "bins private to a team, then one atomic for each bin"),
      row<Cached, T>("tally::Cached", "tuned for a GPU: wide loads, runs combined, hot bins in team scratch"),
      row<PrivateBins, T>("tally::PrivateBins",
                          "tuned for a host: a copy for each thread, SIMD over runs, prefetching"),
      row<Owner, T>("tally::Owner", "tuned for a host: each thread owns a range of the bins"),
      row<Exact, T>("tally::Exact", "the true sum, rounded once: the same bits everywhere", exact | reproducible),
      row<Auto, T>("tally::Auto", "the tuned path that suits the sizes, the hardware and the indices"),
      row<Racy, T>("tally::Racy", "a plain += from every thread; loses updates", unsafe),
  };
  return rows;
}

#define TALLY_INSTANTIATE(T) template SumTable<T> scatter_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE)

}  // namespace tally::runtime
