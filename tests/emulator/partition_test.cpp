// The GPU's partition, and the exact sums of scalars.
#include "support.hpp"
// The emulator comes first.

#include "../rows/scalars.hpp"

namespace emulator {
namespace {

namespace rows = tally::test::rows;

struct ManyBins : OnDevice {
  /// The thresholds grow with the multiprocessors.
  void SetUp() override {
    OnDevice::SetUp();
    device.processors = 1;
  }
  static constexpr Size scale = 34000;
};
TALLY_ON_BOTH_DEVICES(ManyBins);

TEST_P(ManyBins, Partition) {
  using enum rows::Pattern;
  device.processors = 2;
  rows::check_partition<tally::Sum, float>(tally::Partition{}, with_bad, scale, 200000, random);
  rows::check_partition<tally::Sum, double>(tally::Partition{}, zipf, scale / 2, 3000, random);
  rows::check_partition<tally::Max, float>(tally::Partition{}, half_in_one, scale / 4, 50, random);
  expect_launched({"tally::scatter::partition::split", "tally::scatter::partition::combine"});
}

TEST_P(ManyBins, AutoTakesEachRoute) {
  tally::Workspace workspace(exec);
  const auto check = [&](Size count, Size bins, const auto& index) {
    std::vector<Size> indices(count);
    for (Size i = 0; i < count; ++i) indices[i] = index(i);
    rows::whole_numbers<tally::Sum, float>(indices, bins, random).check([&](auto list, auto values, auto out) {
      tally::scatter_add(exec, list, values, out, tally::Auto{}, {.workspace = &workspace});
    });
  };
  check(5001, 900, [&](Size) { return random() % 2 == 0 ? 7 : random() % 910; });
  check(scale, 150000, [&](Size) { return random() % 150010; });
  check(scale, 150000, [](Size i) { return i / 9; });
  check(scale, 50, [](Size i) { return i % 1000 < 500 ? i / 700 : i % 53; });
  check(scale, 7000000, [](Size i) { return i * 210 - 5; });
  expect_launched({"tally::scatter::short_call", "tally::scatter::cached", "tally::scatter::atomics_in_order"});
  check(5 * scale, 150000, [&](Size) { return random() % 150010; });
  expect_launched({"tally::scatter::partition::split"});
}

TEST_P(ManyBins, FloatsOfAnySizeAddUp) { rows::check_fixed_point(scale, random); }

/// A float that has summed 16 of these terms has no room for their last bit. Their total has.
TEST_P(ManyBins, ATeamAddsFloatsInFixedPoint) {
  constexpr int bins = 3000, terms = 1 << 14;
  constexpr float term = 1 + 0x1p-20F;
  rows::Scalars<float> problem{.out = std::vector<float>(bins), .wanted = std::vector<float>(bins)};
  for (int i = 0; i < terms; ++i) {
    const int other = 1 + static_cast<int>(random() % (bins - 1));
    problem.indices.insert(problem.indices.end(), {0, other});
    problem.values.insert(problem.values.end(), {term, 1});
    problem.wanted[other] += 1;
  }
  problem.wanted[0] = terms * term;
  problem.check(
      [&](auto indices, auto values, auto out) { tally::scatter_add(exec, indices, values, out, tally::Cached{}); });
}

TEST_P(ManyBins, Exactly) {
  for (const rows::Spread& spread : rows::spreads(scale)) {
    rows::check_exact_scalars<float>(spread, random);
    rows::check_exact_scalars<double>(spread, random);
  }
  expect_launched({"tally::scatter::exact::prepass", "tally::scatter::exact::ascending",
                   "tally::scatter::exact::buckets", "tally::scatter::exact::choose", "tally::scatter::exact::round"});
}

TEST_P(ManyBins, ExactlyFromAFunctor) {
  rows::hard_scalars<double>({"emitted", 600, 600, [](Size) { return 9; }}, random)
      .check([&](auto indices, auto values, auto out) { rows::add_emitted_exactly(exec, indices, values, out); });
  expect_launched(
      {"tally::scatter::exact::exponents", "tally::scatter::exact::choose", "tally::scatter::exact::round"});
}

TEST_P(ManyBins, ExactlyUnderASmallCap) {
  rows::check_exact_scalars<float>({"in passes", 2000, 2000, [](Size) { return 9; }}, random, {.max_bytes = 80000});
  expect_launched({"tally::scatter::exact::exponents", "tally::scatter::exact::choose", "tally::scatter::cached"});
}

}  // namespace
}  // namespace emulator
