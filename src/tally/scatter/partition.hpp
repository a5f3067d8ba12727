// partition: groups the updates by their bins first, so that they are combined in a GPU's scratch
// (gpu/partition/partition.hpp) or a host's cache (host/partition.hpp). Arrays only, and a column at a time.
#pragma once

#include "tally/scatter/gpu/partition/partition.hpp"
#include "tally/scatter/host/partition.hpp"

namespace tally::detail {

/// Returns false, with nothing done, if the memory allows no batch.
template <class Exec, class Index, ReductionOp Op, class T>
bool partition_on_gpu(Context<Exec> context, const ArraySource<Index, T>& source, const PlainTarget<Op, T>& target) {
  auto* const counters = context.template take<PartitionCounters>(1);
  GpuPartition<Op, Exec, T> partition(context, source.size(), target.out);
  if (partition.batch() <= 0) return false;
  partition.reserve(context, counters);
  if (context.measuring()) return true;
  source.for_batches(partition.batch(), [&](const ArraySource<Index, T>& batch) {
    fill("tally::scatter::partition::clear", context.exec, reinterpret_cast<Position*>(counters),
         sizeof *counters / sizeof(Position), Position{0});
    partition.run(context.exec, {batch.indices, target.out.rows}, batch.values);
  });
  return true;
}

template <ReductionOp Op, class Exec, UpdateSource Source, class T>
void run_scatter(Partition, Context<Exec> context, const Source& source, Array<T> out) {
  static_assert(is_array_source<Source>, "tally: Partition takes an index array and a value array, not a functor");
  if (out.rows > most_partitioned)
    fail<Unsupported>(Partition::name, " takes at most ", most_partitioned, " bins; these are ", out.rows);
  for (int c = 0; c < out.columns && source.size() > 0; ++c) {
    const Source column{source.indices, slab_of(source.values, {c, c + 1})};
    const PlainTarget<Op, T> target{slab_of(out, {c, c + 1})};
    bool ran = false;
    if constexpr (on_host<Exec>) {
      ran = partition_on_host(context, column, target, std::min<Size>(source.size(), host_block));
    } else {
      ran = partition_on_gpu(context, column, target);
    }
    if (!ran)
      fail<WorkspaceExceeded>(Partition::name, " needs more extra memory than the ", context.available(),
                              " bytes that it may take");
  }
}

}  // namespace tally::detail
