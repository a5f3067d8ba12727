// The MPI ranks of a collective call, and how they agree on errors. Nothing here needs MPI; tally/mpi.hpp supplies it.
#pragma once

#include <cstdint>
#include <exception>
#include <iterator>

#include "tally/core/array.hpp"
#include "tally/core/callback.hpp"

namespace tally {

class Ranks {
 public:
  /// Integer sums wrap, and a maximum is of signed integers.
  enum class Merge { sum_f32, sum_f64, sum_32, sum_64, max_32, max_64 };

  virtual ~Ranks() = default;
  /// An all-reduce of host memory, in place. Every rank ends with the same bits.
  virtual void merge(void* data, std::int64_t count, Merge how) const = 0;
};

namespace detail {

/// The extents of an output, which must be the same on every rank.
struct OutputShape {
  Size extent[Layout::max_rank] = {1, 1, 1, 1, 1, 1, 1, 1};
  Size signature = 0;  ///< stands for the call, with its types, operation and strategy

  OutputShape(Size rows, Size columns = 1) {
    extent[0] = rows;
    extent[1] = columns;
  }
  template <class T>
  OutputShape(const Array<T>& out) : OutputShape(out.rows, out.columns) {}
  [[gnu::noinline]] OutputShape(const Layout& out) { std::copy_n(out.extent, out.rank, extent); }
};

/// Runs a local step. If it throws on any rank, or the ranks' outputs differ in shape, it throws on all, so that none
/// is left waiting in the next collective.
[[gnu::noinline]] inline void together(const Ranks* ranks, const OutputShape& shape, Callback<void()> step) {
  if (!ranks) return step();
  enum Outcome : Size { done, unsupported, failed };
  std::exception_ptr error;
  Outcome mine = done;
  try {
    step();
  } catch (const Unsupported&) {
    error = std::current_exception();
    mine = unsupported;
  } catch (...) {
    error = std::current_exception();
    mine = failed;
  }
  // One all-reduce finds the worst outcome, and the largest and smallest extent of each axis.
  Size maxima[3 + 2 * Layout::max_rank] = {mine, shape.signature, ~shape.signature};
  for (int a = 0; a < Layout::max_rank; ++a) {
    maxima[3 + 2 * a] = shape.extent[a];
    maxima[4 + 2 * a] = ~shape.extent[a];
  }
  ranks->merge(maxima, std::size(maxima), Ranks::Merge::max_64);
  if (error && mine == maxima[0]) std::rethrow_exception(error);
  if (maxima[0] == unsupported) fail<Unsupported>("the strategy cannot run on another rank");
  if (maxima[0] == failed) fail<FailedElsewhere>("tally: the call failed on another rank");
  if (maxima[1] != ~maxima[2]) fail("tally: the ranks differ in their call, types, operation, strategy or order");
  for (int a = 0; a < Layout::max_rank; ++a) {
    const Size largest = maxima[3 + 2 * a], smallest = ~maxima[4 + 2 * a];
    if (smallest != largest) {
      fail("tally: the ranks' outputs have from ", smallest, " to ", largest, " elements along axis ", a);
    }
  }
}

}  // namespace detail
}  // namespace tally
