// Reductions on a host. Each thread takes a contiguous share and reduces it with SIMD, and the calling thread combines
// the partial results in order. For an exact sum, a thread splits each block of terms into integer digits
// (exact/digits.hpp), sums those, and adds the block's few totals to its superaccumulator.
#pragma once

#include <numeric>
#include <vector>

#include "tally/core/any_array.hpp"
#include "tally/core/host.hpp"
#include "tally/exact/digits.hpp"
#include "tally/primitives/thread_reduce.hpp"
#include "tally/primitives/warp.hpp"

namespace tally::detail {

template <ReductionOp Op, class T>
[[gnu::noinline]] Wide<Op, T> fold_rows(const Array<const T>& values, Interval rows) {
  return with_stride(values.row_stride, [&](auto stride) {
    return fold<Op, T>(rows.begin, rows.end, [data = values.data, stride](Size i) { return data[i * stride]; });
  });
}

template <ReductionOp Op, class Exec, class Values, class T>
void reduce_on_host(const Context<Exec>& context, const Values& values, T* result) {
  if (context.measuring()) return;
  const int threads = threads_for(context.exec, values.rows);
  std::vector<Wide<Op, T>> partials(threads);
  run_tasks("tally::reduce::auto", context.exec, threads, [&](int thread) {
    auto total = Op::template identity<Wide<Op, T>>();
    for_lines(values, share(values.rows, thread, threads, 64),
              [&](const Array<const T>& line, Interval rows) { update<Op>(total, fold_rows<Op>(line, rows)); });
    partials[thread] = total;
  });
  for (int thread = 1; thread < threads; ++thread) update<Op>(partials[0], partials[thread]);
  *result = static_cast<T>(partials[0]);
}

/// Long enough to pay for finding its exponents, and short enough for L1.
inline constexpr int exact_block = 512;

template <class T>
[[gnu::noinline]] Accumulator<T> sum_exactly(const Array<const T>& values, Interval items) {
  constexpr int block = exact_block;
  Accumulator<T> sum;
  Size first = items.begin;
  for (; values.row_stride == 1 && first + block <= items.end; first += block) {
    const auto& terms = *reinterpret_cast<const T(*)[block]>(values.data + first);
    ExponentRange<T> range{.terms = block};
    for (const T term : terms) range.include(term);
    const Digits<T> digits(range);
    digits.template split<true>(terms, SingleLane{}, [&](int plane, const std::int64_t* words) {
      digits.add_to(sum, plane, std::accumulate(words, words + block, std::int64_t{0}));
    });
  }
  for (; first < items.end; ++first) sum += values(first);
  return sum;
}

template <class T, class Exec, class Values>
Accumulator<T> reduce_exactly_on_host(const Exec& exec, const Values& values) {
  const int threads = threads_for(exec, values.rows);
  std::vector<Accumulator<T>> partials(threads);
  run_tasks("tally::reduce::exact", exec, threads, [&](int thread) {
    for_lines(values, share(values.rows, thread, threads, exact_block),
              [&](const Array<const T>& line, Interval rows) { partials[thread] += sum_exactly(line, rows); });
  });
  Accumulator<T> sum;
  for (const Accumulator<T>& partial : partials) sum += partial;
  return sum;
}

}  // namespace tally::detail
