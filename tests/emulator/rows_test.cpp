// The GPU's row kernels, with the checks that every backend gets.
#include "support.hpp"
// The emulator comes first.

#include "../rows/checks.hpp"

namespace emulator {
namespace {

namespace rows = tally::test::rows;

using Rows = OnDevice;
TALLY_ON_BOTH_DEVICES(Rows);

TEST_P(Rows, AnyShape) {
  rows::check_shapes<tally::Sum, float>(30000, 1, random);
  expect_launched(
      {"tally::segment::walk", "tally::segment::join", "tally::multisplit::count", "tally::multisplit::place"});
  rows::check_shapes<tally::Max, float>(3000, 1, random);
}

TEST_P(Rows, HardSums) {
  rows::check_hard_sums<float>(150, random);
  rows::check_hard_sums<double>(150, random);
}

TEST_P(Rows, SortPasses) {
  device.processors = 13;  // enough teams for their counts to need a scan
  rows::check_sort_passes(160000, random);
  expect_launched({"tally::multisplit::scan"});
}

TEST_P(Rows, Gather) {
  rows::check_gather(random);
  expect_launched({"tally::gather"});
}

}  // namespace
}  // namespace emulator
