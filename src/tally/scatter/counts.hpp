// The number of updates in each bin, by which a mean is divided.
#pragma once

#include "tally/primitives/all_reduce.hpp"
#include "tally/scatter/auto.hpp"
#include "tally/scatter/row_source.hpp"

namespace tally::detail {

/// Overwrites `counts`, which has one for each bin, with those of all ranks.
template <class Exec>
[[gnu::noinline]] void count_updates(Context<Exec> context, const AnyIndices& indices, std::int64_t* counts) {
  Report unused{context.report->strategy};
  context.report = &unused;
  together(context.ranks, indices.bins, [&] {
    auto* const one = context.template take<std::int64_t>(1);
    if (!context.measuring()) {
      fill("tally::scatter::counts::clear", context.exec, counts, indices.bins, std::int64_t{0});
      fill("tally::constant", context.exec, one, 1, std::int64_t{1});
    }
    const auto count = [&]<class Index>(const Array<const Index>& list) {
      scatter_best(context, ArraySource<Index, std::int64_t>{list, {one, list.rows, 0}},
                   PlainTarget<Sum, std::int64_t>{packed(counts, indices.bins)});
    };
    if (indices.count == 0) return;
    if (!indices.wide && !indices.is_signed)
      require_countable<int>("a mean with unsigned 32-bit indices", 0, indices.bins);
    indices.wide ? count(indices.as<std::int64_t>()) : count(indices.as<std::int32_t>());
  });
  merge_ranks<Sum>(context, counts, indices.bins);
}

}  // namespace tally::detail
