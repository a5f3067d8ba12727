#include "harness.hpp"

namespace tally::test {
namespace {

enum class Pattern { uniform, skewed, sorted, runs, sweep, window };

std::vector<std::int64_t> make_indices(Pattern pattern, Size size, Size bins, std::mt19937_64& random) {
  std::vector<std::int64_t> indices(size);
  for (Size i = 0; i < size; ++i) {
    const auto any = static_cast<Size>(random() >> 1);
    const Size run = i > 0 && any % 11 != 0 ? indices[i - 1] : any;
    const Size choices[] = {any, any % bins >> any % 19, i * bins / size, run, i, i / 16 + i % 16 * 24};
    indices[i] = std::abs(choices[static_cast<int>(pattern)]) % bins;
    if (any % 997 == 0) indices[i] = any % 2 == 0 ? -1 - any % 5 : bins + any % 5;
  }
  return indices;
}

template <class T>
void expect_right(Case<T> problem, Pattern pattern, Size size, Size bins, std::mt19937_64& random) {
  SCOPED_TRACE(testing::Message() << "pattern " << static_cast<int>(pattern) << ", " << size << " into " << bins
                                  << ", op " << static_cast<int>(problem.op) << ", components " << problem.components);
  const int components = problem.components;
  problem.indices = make_indices(pattern, size, bins, random);
  problem.values = small_numbers<T>(size * components, random);
  problem.out = small_numbers<T>(bins * components, random);
  std::vector<T> wanted = problem.out;
  for (Size i = 0; i < size * components; ++i) {
    const Size bin = problem.indices[i / components];
    if (bin < 0 || bin >= bins) continue;
    T& place = wanted[bin * components + i % components];
    place = combined(problem.op, place, problem.values[i]);
  }
  expect_everywhere(problem, wanted);
}

template <class T>
class Scatter : public testing::Test {};
TYPED_TEST_SUITE(Scatter, SummableTypes);

TYPED_TEST(Scatter, AgreesWithALoop) {
  std::mt19937_64 random(1);
  // Around a warp, a host block, a second thread, and the most bins that scratch and a core's cache hold.
  const Size sizes[] = {1, 127, 128, 129, 255, 256, 257, 4097, 16383, 16385, 70001};
  const Size bins[] = {1, 2, 100, 4096, 25601, 51201, 140000};
  for (int trial = 0; trial < 33; ++trial) {
    const Case<TypeParam> problem{.op = static_cast<Operation>(trial % 5 < 3 ? 0 : trial % 5 - 2),
                                  .components = trial % 4 == 3 ? 2 + trial % 5 : 1,
                                  .wide_indices = random() % 3 == 0,
                                  .spacing = random() % 5 == 0 ? 2 : 1,
                                  .shift = random() % 5 == 0 ? 1 : 0,
                                  .updates_per_element = 1 + trial % 2 * 7};
    expect_right(problem, static_cast<Pattern>(trial % 6), sizes[trial % 11],
                 bins[trial % 7] / problem.components + trial % 2 + 1, random);
  }
}

TYPED_TEST(Scatter, IdleLanesAddNothing) {
  using T = TypeParam;
  for (const int size : {1, 31, 33, 257, 1025}) {
    expect_everywhere<T>({.indices = std::vector<std::int64_t>(size), .values = std::vector<T>(size, 1), .out = {0}},
                         {T(size)});
  }
}

TYPED_TEST(Scatter, DropsIndicesOutOfRange) {
  expect_everywhere<TypeParam>({.indices = {0, -1, 3}, .values = {1, 2, 4}, .out = {0, 0, 0}}, {1, 0, 0});
  constexpr Size far = std::numeric_limits<Size>::max();
  expect_everywhere<TypeParam>(
      {.indices = {Size{1} << 32, far, -far - 1, 1}, .values = {1, 2, 4, 8}, .out = {0, 0}, .wide_indices = true},
      {0, 8});
}

TYPED_TEST(Scatter, WritesAStridedOutput) {
  expect_everywhere<TypeParam>({.indices = {0, 2, 2}, .values = {1, 2, 3}, .out = {9, 9, 9}, .spacing = 2},
                               {10, 9, 14});
}

TYPED_TEST(Scatter, TakesEmptyInput) {
  expect_everywhere<TypeParam>({.out = {0, 0, 0}}, {0, 0, 0});
  expect_everywhere<TypeParam>({.indices = {0}, .values = {1}}, {});
}

TYPED_TEST(Scatter, MaxDoesNotStartFromZero) {
  const auto lowest = Max::identity<TypeParam>();
  expect_everywhere<TypeParam>(
      {.op = Operation::max, .indices = {0, 1, 0}, .values = {-5, -2, -3}, .out = {lowest, lowest, lowest}},
      {-3, -2, lowest});
}

TEST(ScatterLong, EveryPatternOverSeveralRounds) {
  std::mt19937_64 random(2);
  const Size size =
      app::runs_on_host ? 400000 : 9000000;  // several of owner's mailbox rounds, or of cached's evictions
  for (int pattern = 0; pattern < 6; ++pattern)
    expect_right<float>({}, static_cast<Pattern>(pattern), size, 600000, random);
}

TEST(ScatterTeams, AnyTeamSize) {
  std::mt19937_64 random(3);
  for (const int team_size : team_sizes) {
    for (const Size bins : {7, 60000}) {
      expect_right<float>({.options = {.team_size = team_size}}, Pattern::skewed, 20011, bins, random);
      expect_right<std::int64_t>({.op = Operation::min, .options = {.team_size = team_size}}, Pattern::runs, 3001, bins,
                                 random);
    }
  }
}

TEST(ScatterCases, LengthsThatDifferAreRefused) {
  const Case<double> problem{.indices = {0, 1, 2}, .values = {1, 2}, .out = {5, 5, 5}};
  for_rows<double>(Kind::scatter, [&](const auto& row) {
    const Bound<double> bound(problem);
    EXPECT_THAT([&] { row.prepare(bound.operands, {})({}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("3 indices but 2 values")));
    EXPECT_THAT(bound.out(), ElementsAre(5, 5, 5));
  });
}

TEST(ScatterCases, AnOutputOverAnInputIsRefused) {
  const Case<double> problem{.indices = {0, 0, 1}, .out = {1, 2, 3}};
  for_rows<double>(Kind::scatter, [&](const auto& row) {
    Bound<double> bound(problem);
    bound.operands.values = detail::packed(bound.operands.out.plain().data, 3);
    EXPECT_THAT([&] { row.prepare(bound.operands, {})({}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("overlaps")));
    EXPECT_THAT(bound.out(), ElementsAre(1, 2, 3));
  });
}

TEST(ScatterCases, TwoColumnsOfOneViewDoNotOverlap) {
  const double data[6] = {};
  EXPECT_FALSE(detail::overlap(detail::Array<const double>{data, 3, 2}, detail::Array<const double>{data + 1, 3, 2}));
  EXPECT_TRUE(detail::overlap(detail::Array<const double>{data, 3, 2}, detail::Array<const double>{data + 1, 2, 3}));
}

TEST(ScatterCases, AChunkKeepsItsOffset) {
  std::vector<double> values(8193);
  std::iota(values.begin(), values.end(), 0);
  expect_everywhere<double>({.indices = std::vector<std::int64_t>(8193), .values = values, .out = {0}}, {33558528});
}

TEST(ScatterCases, NanSpreadsAndEndsTheLoop) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  for (const Operation op : {Operation::sum, Operation::min, Operation::max}) {
    const float start = op == Operation::min ? 9 : 0;
    const Case<float> problem{.op = op, .indices = {0, 0, 1}, .values = {nan, 2, 3}, .out = {start, start}};
    const auto test = [&](const auto& row) { EXPECT_THAT(run(row, problem), ElementsAre(testing::IsNan(), 3)); };
    for_rows<float>(Kind::scatter, test, op == Operation::sum ? 0U : SumTraits::baseline);
  }
}

TEST(ScatterCases, MinusZeroIsBelowPlusZero) {
  const Case<double> least{
      .op = Operation::min, .indices = {0, 0, 1, 1}, .values = {0.0, -0.0, -0.0, 0.0}, .out = {1, 1, -0.0}};
  expect_everywhere<double>(least, {-0.0, -0.0, -0.0}, SumTraits::baseline);
  const Case<double> most{
      .op = Operation::max, .indices = least.indices, .values = least.values, .out = {-1, -1, -0.0}};
  expect_everywhere<double>(most, {0.0, 0.0, -0.0}, SumTraits::baseline);
}

TEST(ScatterCases, IntegerSumsWrap) {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  expect_everywhere<std::int32_t>({.indices = {0, 0}, .values = {most, 2}, .out = {0}}, {-most}, SumTraits::baseline);
  expect_everywhere<std::int64_t>({.indices = {0, 0, 0}, .values = {0xffffffff, 0xffffffff, -1}, .out = {0}},
                                  {0x1fffffffd});
}

TEST(ScatterCases, FloatsDoNotStall) {
  constexpr Size size = 20'000'000;
  const Case<float> problem{
      .indices = std::vector<std::int64_t>(size), .values = std::vector<float>(size, 1), .out = {0}};
  EXPECT_THAT(run("auto", problem), ElementsAre(size));
  EXPECT_THAT(run("exact", problem), ElementsAre(size));
}

TEST(ScatterCases, EqualTermsDoNotDrift) {
  constexpr Size bins = 500, each = 1 << 16;  // too many bins for a sample to find, and a plain sum is 6e-4 off
  Case<float> problem{.values = std::vector(bins * each, 0.1F), .out = std::vector<float>(bins)};
  for (Size i = 0; i < bins * each; ++i) problem.indices.push_back(i % bins);
  const auto close = testing::Each(testing::FloatNear(0.1F * each, 0.1F * each * 1.5e-4F));
  EXPECT_THAT(run("auto", problem), close);
  if (app::runs_on_host) {
    EXPECT_THAT(run("owner", problem), close);
  }
}

TEST(ScatterCases, EqualRowsDoNotDriftOnAHost) {
  if (!app::runs_on_host) GTEST_SKIP();
  constexpr Size bins = 50, each = 1 << 16, width = 3;
  Case<float> problem{.values = std::vector(bins * each * width, 0.1F), .out = std::vector<float>(bins * width)};
  problem.components = width;
  for (Size i = 0; i < bins * each; ++i) problem.indices.push_back(i % bins);
  for (const char* strategy : {"auto", "owner"})
    EXPECT_THAT(run(strategy, problem), testing::Each(testing::FloatNear(0.1F * each, 0.1F * each * 1.5e-4F)));
}

TEST(ScatterCases, AnyCapLeavesAutoAWay) {
  std::mt19937_64 random(4);
  Case<float> problem{.indices = make_indices(Pattern::uniform, 50000, 3000, random),
                      .values = small_numbers<float>(50000, random),
                      .out = std::vector<float>(3000)};
  const std::vector<float> wanted = run("atomic", problem);
  problem.options.max_bytes = 0;
  EXPECT_TRUE(same(run("auto", problem), wanted));
}

TEST(FusedTeams, DepositsAsTheArraysDo) {
  constexpr Size particles = 5003, side = 45;  // more nodes than scratch holds
  std::mt19937_64 random(5);
  std::vector<float> positions(3 * particles), wanted(side * side * side);
  const std::vector<float> charges = small_numbers<float>(particles, random);
  for (Size i = 0; i < 3 * particles; ++i)
    positions[i] = static_cast<float>(random() % (i < particles ? 4 : 4 * (side - 1))) / 4;
  const app::Deposit<float> here{positions.data(), charges.data(), particles, side, {}};
  auto add = [&](Size node, float share) { wanted[node] += share; };
  for (Size p = 0; p < particles; ++p) here(p, add);

  const Vector<float> device_positions = on_device(positions), device_charges = on_device(charges);
  const Case<float> problem{.out = std::vector<float>(wanted.size())};
  for (const int team_size : team_sizes) {
    for_rows<float>(Kind::scatter, [&](const auto& row) {
      Bound<float> bound(problem);
      bound.operands.deposit = {device_positions.data(), device_charges.data(), particles, side, {}};
      row.prepare(bound.operands, {})({.team_size = team_size});
      EXPECT_EQ(bound.out(), wanted);
    });
  }
}

}  // namespace
}  // namespace tally::test
