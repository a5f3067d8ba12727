// The GPU's row kernels, with the checks that every backend gets.
#include "support.hpp"
// The emulator comes first.

#include "../rows/types.hpp"

namespace emulator {
namespace {

namespace rows = tally::test::rows;

using Rows = OnDevice;
TALLY_ON_BOTH_DEVICES(Rows);

TEST_P(Rows, AnyShape) {
  rows::check_shapes<tally::Sum, float>(12000, 1, random);
  expect_launched(
      {"tally::segment::walk", "tally::segment::join", "tally::multisplit::count", "tally::multisplit::place"});
  rows::check_shapes<tally::Max, float>(3000, 1, random);
}

TEST_P(Rows, PackedRuns) { rows::check_packed_runs<float>(3000, random); }

TEST_P(Rows, HardSums) {
  rows::check_hard_sums<float>(150, random);
  rows::check_hard_sums<double>(150, random);
}

TEST_P(Rows, SortPasses) {
  rows::check_sort_passes(7000, {1 << 15, 1 << 22}, random);
  device.processors = 13;  // enough teams for their counts to need a scan
  rows::check_sort_passes(150000, {3}, random);
  expect_launched({"tally::multisplit::scan"});
}

TEST_P(Rows, SixteenBits) {
  rows::check_widening<tally::bfloat16, tally::bfloat16>(4000, random);
  rows::check_every_pair<tally::half>(24, 4);
  rows::check_no_double_rounding();
  rows::check_many_ones(20000);
}

TEST_P(Rows, MeansAndPositions) {
  rows::check_means<tally::bfloat16>(2000, random);
  rows::check_positions<float>(6000, random);
  rows::check_index_for_each_element(random);
}

TEST_P(Rows, Gather) {
  rows::check_gather(random);
  expect_launched({"tally::gather"});
}

}  // namespace
}  // namespace emulator
