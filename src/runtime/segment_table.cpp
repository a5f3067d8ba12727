// The strategies of tally::segment_reduce and tally::gather, for each value type in TALLY_EACH_TYPE.
#include <array>

#include "runtime/gathered.hpp"
#include "tally/segment/segment.hpp"

namespace tally::runtime {
namespace {

template <class Tag, class T>
Call prepare_segments(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    const auto values = matrix_view(operands.values);
    const auto out = matrix_view(operands.out);
    if (operands.sources) {
      return with_edges(operands, [&]<class Op>(Op, const auto& offsets, const auto& sources, const auto& weights) {
        return segment_reduce<Op>(operands.exec, offsets, gathered(values, sources, weights), out, Tag{}, options);
      });
    }
    return with_indices(operands, [&]<class Op>(Op, const auto& offsets) {
      return segment_reduce<Op>(operands.exec, offsets, values, out, Tag{}, options);
    });
  };
}

template <class T>
Call prepare_row_copy(const Operands<T>& operands, const Options&) {
  return [&](const Options& options) {
    const auto call = [&](const auto& indices) {
      return gather(operands.exec, column_view(indices), matrix_view(operands.values), matrix_view(operands.out),
                    options);
    };
    return std::visit(call, operands.indices);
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

template <class T>
SumTable<T> gather_strategies() {
  static constexpr SumStrategy<T> row{
      {Auto::name, "", "the one path: whole rows, with wide loads on a GPU and prefetching on a host",
       SumTraits::reproducible},
      prepare_row_copy<T>};
  return {&row, 1};
}

#define TALLY_INSTANTIATE_SEGMENT(T)         \
  template SumTable<T> segment_strategies(); \
  template SumTable<T> gather_strategies();
TALLY_EACH_TYPE(TALLY_INSTANTIATE_SEGMENT)

}  // namespace tally::runtime
