// An exact sum of scalars on a host, for more bins than the cache holds. The updates are partitioned (partition.hpp),
// and each bucket is summed in planes of digits (exact/digits.hpp) that suit its own terms and stay in its thread's
// cache. So an outlier slows only its bucket. A bucket with few updates rounds only their bins.
// Extra memory: a bin and a term for each update, and one bucket's planes for each thread.
#pragma once

#include "tally/exact/settle.hpp"
#include "tally/scatter/exponent_pass.hpp"
#include "tally/scatter/host/partition.hpp"

namespace tally::detail {

/// Invariant: between two buckets, the first `clean` words are zero.
template <class Index, class T>
struct alignas(128) ExactBucketAdder {
  using Word = std::int64_t;
  using Source = ArraySource<Index, T>;

  Word* words;
  Size capacity;
  Array<T> out;
  bool settles;
  Rounding rounding;
  Size clean = 0;

  [[gnu::noinline]] void add(const HostPartition<Index, T>& partition, int bucket) {
    constexpr Size bins_per_update = 8;  // rounding this many with SIMD costs as much as one alone
    ExponentRange<T> range{.terms = partition.size(bucket)};
    partition.read(bucket, [&](const Source& piece) { include_items(range, piece.values, {0, piece.size()}); });
    const Digits<T> digits(range, rounding);
    const Interval bins = partition.bins(bucket);
    const bool dense = bins.size() <= bins_per_update * range.terms;
    if (settles && !dense) settle_rows(out, bins);

    const Size window = capacity / std::max(digits.planes(), 1);
    for (Size first = bins.begin; first < bins.end && range.terms > 0; first += window) {
      const Array<T> part = rows_of(out, {first, std::min(first + window, bins.end)});
      const DigitTarget<T> target{packed(words, part.rows), first, digits};
      if (clean < target.span()) std::fill(words + std::exchange(clean, target.span()), words + target.span(), 0);
      HostAdder adder(target);
      partition.read(bucket, [&](const Source& piece) { adder.add(piece, {0, piece.size()}); });
      if (dense) {
        digits.round_rows(words, part, {0, part.rows});
        clean = 0;
      } else {
        partition.read(bucket, [&](const Source& piece) { round_touched(piece.indices, target, part); });
      }
    }
  }

 private:
  /// A bin's later updates find its words zero, and so change nothing.
  void round_touched(const Array<const Index>& indices, const DigitTarget<T>& target, const Array<T>& part) const {
    constexpr Size ahead = 16;  // updates, to cover the latency of memory
    for (Size i = 0; i < indices.rows; ++i) {
      backend::prefetch(&out(indices(std::min(i + ahead, indices.rows - 1))));
      const Size row = target.row(indices(i));
      if (!part.has_row(row)) continue;
      target.digits.round_row(words, part, row);
      for (int plane = 0; plane < target.planes(); ++plane) words[plane * part.rows + row] = 0;
    }
  }
};

/// Returns false, with nothing done, if the memory is too little, or `declines` and one bucket has much of the work.
template <class Exec, class Index, class T>
[[gnu::noinline]] bool sum_in_buckets(Context<Exec> context, const ArraySource<Index, T>& source, const Array<T>& out,
                                      bool declines) {
  using Word = std::int64_t;
  constexpr Size usual_planes = Digits<T>::Usual::planes + 1;
  constexpr Size roomy_planes = 4 * Digits<T>::Usual::planes;  // data with more is read again for each window
  const int threads = threads_for(context.exec, source.size());
  const int shift = HostPartition<Index, T>::shift_for(out.rows, sizeof(Word) * Digits<T>::Usual::planes, threads);
  const Size spare = Size(context.available()) - Arena::bytes_for<Update<T>>(source.size());
  const Size capacity =
      std::min(std::max<Size>(roomy_planes << shift, Digits<T>::max_planes), spare / threads / Size{sizeof(Word)});
  if (capacity < std::max<Size>(usual_planes << shift, Digits<T>::max_planes)) return false;
  auto* const records = context.template take<Update<T>>(source.size());
  auto* const words = context.template take<Word>(threads * capacity);
  if (context.measuring()) return !declines;

  HostPartition partition(context.exec, source, out.rows, shift, threads);
  if (declines && partition.is_unbalanced()) return false;
  std::vector<ExactBucketAdder<Index, T>> adders(
      threads, {words, capacity, out, is_settled(out, source.size()), context.rounding});
  for (int thread = 0; thread < threads; ++thread) adders[thread].words += thread * capacity;
  partition.for_buckets(context.exec, records, [&](int thread, int bucket) { adders[thread].add(partition, bucket); });
  return true;
}

}  // namespace tally::detail
