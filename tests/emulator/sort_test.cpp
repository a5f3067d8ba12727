// The GPU kernels of sorts, against std::sort.
#include <functional>
#include <numeric>

#include "support.hpp"
#include "tally/sort/argsort.hpp"

namespace emulator {
namespace {

struct Sort : OnDevice {
  using Pattern = std::function<std::uint64_t(Size)>;

  const Pattern uniform = [this](Size) { return random(); };
  const Pattern ascending = [](Size i) { return i; };
  const Pattern few = [this](Size) { return random() % 5 * 1000003; };
  const Pattern dense = [this](Size) { return random() % 300; };
  const Pattern skewed = [this](Size) { return random() >> random() % 64; };

  /// Sorts the segments of these lengths, or one whole array, as bare 32-bit keys and as doubles with a payload.
  template <class Strategy>
  void check(Strategy strategy, const std::vector<Size>& lengths, const Pattern& pattern,
             const tally::Options& options = {}) {
    Size end = 0;
    const auto offsets =
        make_vector<Size>(std::ssize(lengths) + 1, [&](Size s) { return s ? end += lengths[s - 1] : 0; });
    const auto sort = [&](const auto& keys, const auto&... payload) {
      auto expected = elements(keys);
      for (std::size_t s = 0; s < lengths.size(); ++s)
        std::sort(&expected[0] + offsets(s), &expected[0] + offsets(s + 1));
      if (lengths.size() == 1) {
        tally::sort(exec, keys, payload..., strategy, options);
      } else {
        tally::sort_segments(exec, offsets, keys, payload..., strategy, options);
      }
      EXPECT_TRUE(elements(keys) == expected) << end << " keys";
    };
    sort(make_vector<std::uint32_t>(end, pattern));

    const auto keys = make_vector<double>(end, [&](Size i) { return static_cast<Size>(pattern(i)); });
    const auto payload = make_vector<Size>(end, ascending);
    const std::vector<double> before = elements(keys);
    sort(keys, payload);
    std::vector<Size> origins = elements(payload);
    for (Size i = 0; i < end; ++i) ASSERT_EQ(before.at(origins[i]), keys(i));
    std::ranges::sort(origins);
    EXPECT_EQ(std::ranges::adjacent_find(origins), origins.end()) << "a payload was repeated";
  }
};
TALLY_ON_BOTH_DEVICES(Sort);

TEST_P(Sort, Bitonic) {
  for (const Size size : {2, 33, 1000, 20001}) check(tally::Bitonic{}, {size}, uniform);
  expect_launched({"tally::sort::bitonic::tiles", "tally::sort::bitonic::merge"});
}

TEST_P(Sort, OddEven) {
  check(tally::OddEven{}, {17000}, uniform);
  expect_launched({"tally::sort::odd_even::tiles", "tally::sort::odd_even::merge"});
}

TEST_P(Sort, Partition) {
  for (const Pattern& pattern : {uniform, ascending, few, skewed}) check(tally::Partition{}, {40003}, pattern);
  expect_launched({"tally::sort::partition::sample", "tally::sort::partition::count", "tally::sort::partition::lift",
                   "tally::sort::partition::exchange", "tally::sort::short_ranges"});
}

// Small teams make several rounds of many tasks, and a tight cap leaves each bucket few holes.
TEST_P(Sort, PartitionInRounds) {
  const Pattern descending = [](Size i) { return 100000 - i; };
  check(tally::Partition{}, {70001}, descending, {.max_bytes = 16 << 10, .team_size = 64});
}

// Close keys share a bin of the counting sort, and each needs a round of transposition.
TEST_P(Sort, CrowdedBins) {
  for (const Size crowd : {16, 33, 62, 70}) {
    check(tally::Partition{}, {2000}, [&](Size i) { return i < crowd ? (Size{1} << 49) - i - 9 : random() >> 14; });
  }
}

// The counts of bytes in use, 0 to 4, take different ways between the two copies.
TEST_P(Sort, Radix) {
  for (const std::uint64_t mask : {0x0U, 0xf000U, 0x80000003U, 0x1ffffU, 0xffffffffU}) {
    check(tally::Radix{}, {mask == 0x1ffff ? 14001 : 1600}, [&](Size) { return random() & mask; }, {.team_size = 64});
  }
  check(tally::Radix{}, {100}, ascending);
  check(tally::Radix{}, {6200}, [&](Size) { return random() % 500; });
  expect_launched({"tally::sort::radix::histogram", "tally::sort::radix::step"});
}

TEST_P(Sort, StableOrderOfRows) {
  for (const std::uint32_t mask : {0x0U, 0xfU, 0x303U, 0x10101U}) {
    // Most keys descend already, so most rows stay in their tiles; with the widest mask, most leave.
    const Size size = mask == 0xf || mask == 0x10101 ? 9000 : 700;
    const auto keys = make_vector<std::uint32_t>(
        size, [&](Size i) { return (mask == 0xf && random() % 8 != 0 ? 15 - 16 * i / size : random()) & mask; });
    const std::vector<std::uint32_t> before = elements(keys);
    std::vector<int> expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, [&](int a, int b) { return before[a] > before[b]; });

    const tally::Options options{.team_size = 64, .descending = true};
    const Vector<int> order("order", size);
    tally::argsort(exec, keys, order, options);
    ASSERT_TRUE(elements(order) == expected && elements(keys) == before);

    const auto x = make_vector<double>(3 * size, [](Size i) { return i / 3; });
    const auto ids = make_vector<int>(size, ascending);
    const auto tags = make_vector<std::uint16_t>(size, ascending);
    tally::sort(exec, keys, tally::with(Matrix<double>(x.data(), size, 3), ids, tags), tally::Auto{}, options);
    for (Size i = 0; i < size; ++i) {
      const int from = expected[i];
      ASSERT_TRUE(keys(i) == before[from] && ids(i) == from && tags(i) == from && x(3 * i) == from &&
                  x(3 * i + 2) == from);
    }
  }
  expect_launched({"tally::sort::radix::step", "tally::sort::reorder::save", "tally::sort::reorder::fill"});
}

TEST_P(Sort, SegmentsOfEverySizeClass) {
  std::vector<Size> lengths{17000, 18001};
  for (int bits = 0; bits < 14; ++bits) lengths.push_back((1 << bits) + random() % (1 << bits));
  for (int i = 0; i < 600; ++i) lengths.push_back(random() % 12);
  std::ranges::shuffle(lengths, random);
  for (const Pattern& pattern : {uniform, few, skewed, dense}) check(tally::Auto{}, lengths, pattern);
  expect_launched({"tally::sort::size_classes::count", "tally::sort::size_classes::list", "tally::sort::short_ranges",
                   "tally::sort::partition::exchange"});
}

}  // namespace
}  // namespace emulator
