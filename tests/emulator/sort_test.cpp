// The GPU kernels of sorts, against std::sort.
#include <functional>
#include <numeric>

#include "support.hpp"
#include "tally/sort/sort.hpp"

namespace emulator {
namespace {

struct Sort : OnDevice {
  using Pattern = std::function<std::uint64_t(Size)>;

  const Pattern uniform = [this](Size) { return random(); };
  const Pattern ascending = [](Size i) { return i; };
  const Pattern few = [this](Size) { return random() % 5 * 1000003; };
  const Pattern skewed = [this](Size) { return random() >> random() % 64; };

  /// Sorts the segments of these lengths, or one whole array, as bare 32-bit keys and as doubles with a payload.
  template <class Strategy>
  void check(Strategy strategy, const std::vector<Size>& lengths, const Pattern& pattern) {
    Size end = 0;
    const auto offsets =
        make_vector<Size>(std::ssize(lengths) + 1, [&](Size s) { return s ? end += lengths[s - 1] : 0; });
    const auto sort = [&](const auto& keys, const auto&... payload) {
      auto expected = elements(keys);
      for (std::size_t s = 0; s < lengths.size(); ++s)
        std::sort(&expected[0] + offsets(s), &expected[0] + offsets(s + 1));
      if (lengths.size() == 1) {
        tally::sort(exec, keys, payload..., strategy);
      } else {
        tally::sort_segments(exec, offsets, keys, payload..., strategy);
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
  expect_launched({"tally::sort::partition::sample", "tally::sort::partition::classify", "tally::sort::partition::scan",
                   "tally::sort::partition::route", "tally::sort::partition::permute", "tally::sort::short_ranges"});
}

TEST_P(Sort, SegmentsOfEverySizeClass) {
  std::vector<Size> lengths{17000, 18001};
  for (int bits = 0; bits < 14; ++bits) lengths.push_back((1 << bits) + random() % (1 << bits));
  for (int i = 0; i < 600; ++i) lengths.push_back(random() % 12);
  std::ranges::shuffle(lengths, random);
  for (const Pattern& pattern : {uniform, few, skewed}) check(tally::Auto{}, lengths, pattern);
  expect_launched({"tally::sort::size_classes::count", "tally::sort::size_classes::list", "tally::sort::short_ranges",
                   "tally::sort::partition::permute"});
}

}  // namespace
}  // namespace emulator
