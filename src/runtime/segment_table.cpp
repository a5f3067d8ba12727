// The strategies of tally::segment_reduce, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/rows.hpp"
#include "tally/segment/segment.hpp"

namespace tally::runtime {
namespace {

template <class Tag, class T>
Call prepare_segments(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    detail::RowArguments<T> arguments = row_arguments(operands);
    arguments.indices.bins = 0;
    return with_operation<has_products<Tag, T>>(operands.op, [&]<class Op>(Op) {
      if constexpr (detail::is_extreme<Op>) {
        if (is_arg(operands.op)) return detail::segment_arrays<Op, true>(operands.exec, arguments, Tag{}, options);
      } else if constexpr (detail::rounds<Op, T>) {
        if (operands.op == Operation::mean)
          return detail::segment_arrays<Mean, false>(operands.exec, arguments, Tag{}, options);
      }
      return detail::segment_arrays<Op, false>(operands.exec, arguments, Tag{}, options);
    });
  };
}

}  // namespace

template <class T>
SumTable<T> segment_strategies() {
  using enum SumTraits::Trait;
  static constexpr std::array<SumStrategy<T>, 3> rows{{
      {{Serial::name, "tally::Serial", "one thread's loop; host backends only", reproducible},
       prepare_segments<Serial, T>},
      {{Exact::name, "tally::Exact", "the true sum, rounded once: the same bits everywhere", exact | reproducible},
       prepare_segments<Exact, T>},
      {{Auto::name, "tally::Auto", "the tuned path: equal shares of the rows, however long the segments are", 0},
       prepare_segments<Auto, T>},
  }};
  return rows;
}

#define TALLY_INSTANTIATE_SEGMENT(T) template SumTable<T> segment_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE_SEGMENT)

}  // namespace tally::runtime
