// Seeded comparisons with std::sort. Tiles, classes, blocks and the finishers' limits are all powers of two,
// so the sizes around each power of two cross every threshold on every backend.
#include <random>

#include "app/run/device.hpp"
#include "harness.hpp"

namespace tally::sort_test {
namespace {

/// Steps through types, patterns and payloads with coprime periods, so that a run meets many combinations.
class Problems {
 public:
  Problem next(Size size) {
    const Type type = all_types[turn_ % std::size(all_types)];
    const auto pattern = static_cast<Pattern>(turn_ % pattern_count);
    ++turn_;
    return {type, make_keys(type, pattern, size, turn_), turn_ % 5 < 2, {}, turn_ % 7 == 0 ? 3 : 1};
  }

  Problem next(const std::vector<Size>& lengths) {
    const Positions offsets = offsets_of(lengths, 3);
    Problem problem = next(offsets.back() + 2);
    problem.offsets = offsets;
    return problem;
  }

 private:
  std::uint64_t turn_ = 0;
};

std::vector<Size> around_powers_of_two(int first, int last) {
  std::vector<Size> sizes;
  for (int bits = first; bits <= last; ++bits) {
    for (const Size step : {-1, 0, 1}) sizes.push_back((Size{1} << bits) + step);
  }
  return sizes;
}

TEST(SortProperty, EverySmallSize) {
  Problems problems;
  for (const auto strategy : own_strategies()) {
    for (Size size = 0; size <= 140; ++size) ASSERT_TRUE(sorts(strategy, problems.next(size)));
  }
}

TEST(SortProperty, SizesAroundEveryThreshold) {
  Problems problems;
  for (const auto strategy : own_strategies()) {
    for (const Size size : around_powers_of_two(7, strategy == "partition" ? 18 : 15)) {
      ASSERT_TRUE(sorts(strategy, problems.next(size)));
    }
  }
}

TEST(SortProperty, EveryTypeAndPattern) {
  for (const Type type : all_types) {
    for (int pattern = 0; pattern < pattern_count; ++pattern) {
      Problem problem{type, make_keys(type, static_cast<Pattern>(pattern), 20011)};
      for (const int team_size : {0, 1}) {  // on a host, these are different kernels
        for (const bool payload : {false, true}) {
          problem.payload = payload;
          ASSERT_TRUE(sorts("partition", problem, {.team_size = team_size})) << "pattern " << pattern;
        }
      }
    }
  }
}

TEST(SortProperty, Descending) {
  Problems problems;
  for (const auto strategy : own_strategies()) {
    for (int turn = 0; turn < 2 * pattern_count; ++turn) {
      const Problem problem = turn % 4 == 0 ? problems.next({5, 0, 300, 4500}) : problems.next(5003);
      ASSERT_TRUE(sorts(strategy, problem, {.descending = true})) << "turn " << turn;
    }
  }
}

TEST(SortProperty, StableForEveryTypeAndPattern) {
  Problems whole, segmented;
  for (Size turn = 0; turn < std::ssize(all_types) * pattern_count; ++turn) {
    for (Problem problem : {whole.next(turn % 5 < 2 ? 20011 : 2 + turn), segmented.next({3, 0, 1, 40, 5000})}) {
      problem.payload = true;
      ASSERT_TRUE(sorts("auto", problem, {.stable = true, .descending = turn % 4 == 1})) << "turn " << turn;
    }
  }
}

// One outlier leaves all other keys with one prefix, across the threads' shares.
TEST(SortProperty, StableWhereWideKeysDifferOnlyInTheirLowBits) {
  for (const std::uint64_t values : {3, 5000, 100000}) {
    Problem problem{Type::u64, make_keys(Type::u64, Pattern::bits, 30000), true};
    for (std::uint64_t& key : problem.keys) key %= values;
    problem.keys[7] = ~0ULL;
    EXPECT_TRUE(sorts("auto", problem, {.stable = true})) << values;
  }
}

TEST(SortProperty, BaselineOnOrdinaryKeys) {
  for (const Type type : all_types) {
    for (const bool payload : {false, true}) {
      Problem problem{type, make_keys(type, Pattern::normal, 3001), payload};
      EXPECT_TRUE(sorts("kokkos", problem));
      problem.offsets = offsets_of({0, 1, 3, 1000, 77}, 5);
      EXPECT_TRUE(sorts("kokkos", problem));
    }
  }
}

TEST(SortProperty, SegmentsOfEveryClass) {
  Problems problems;
  std::vector<Size> lengths = around_powers_of_two(0, 15);
  lengths.insert(lengths.end(), 3000, 3);
  std::mt19937_64 random(1);
  for (const auto strategy : own_strategies()) {
    for (const int team_size : {0, 1}) {
      std::shuffle(lengths.begin(), lengths.end(), random);
      ASSERT_TRUE(sorts(strategy, problems.next(lengths), {.team_size = team_size}));
    }
  }
}

// Less memory means fewer buckets and teams, hence more rounds and batches than these sizes would otherwise see.
TEST(SortProperty, PartitionWithinTightCaps) {
  Problems problems;
  for (const std::size_t cap : {std::size_t{200} << 10, std::size_t{400} << 10, std::size_t{1} << 20}) {
    for (const int team_size : {0, 1}) {
      for (const Problem& problem : {problems.next(150001), problems.next({70000, 5, 40000, 33000, 900})}) {
        Workspace workspace(app::Exec{});
        ASSERT_TRUE(sorts("partition", problem, {.workspace = &workspace, .max_bytes = cap, .team_size = team_size}));
        EXPECT_LE(workspace.bytes(), cap);
      }
    }
  }
}

/// The parameter is the team size; 0 leaves it to the strategy.
class SortTeams : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() > app::Exec{}.concurrency()) GTEST_SKIP() << "needs " << GetParam() << " threads";
  }

  Options options_{.team_size = GetParam()};
  Problems problems_;
};

TEST_P(SortTeams, OddTeamSizesSort101Keys) {
  for (const auto strategy : own_strategies()) {
    const Problem problem{Type::f64, make_keys(Type::f64, Pattern::normal, 101)};
    EXPECT_TRUE(sorts(strategy, problem, options_));
    EXPECT_GE(run(strategy, problem, options_).report.team_size, GetParam());
  }
}

TEST_P(SortTeams, NetworksAroundATile) {
  for (const Size size : {769, 4095, 4096, 4097, 8193, 16385}) {
    EXPECT_TRUE(sorts("bitonic", problems_.next(size), options_));
    if (size < 10000) {
      EXPECT_TRUE(sorts("odd_even", problems_.next(size), options_));
    }
  }
}

TEST_P(SortTeams, PartitionInRounds) {
  for (const Size size : {2049, 4097, 16385, 32769, 40000}) {
    EXPECT_TRUE(sorts("partition", problems_.next(size), options_));
  }
}

TEST_P(SortTeams, Segments) {
  std::vector<Size> lengths = around_powers_of_two(0, 10);
  lengths.insert(lengths.end(), {3000, 5000, 9000, 34000});
  EXPECT_TRUE(sorts("partition", problems_.next(lengths), options_));
}

// A team of 48 has enough threads to sort these by counting, and the patterns crowd its cells in every way.
TEST_P(SortTeams, RangesWithATeamToThemselves) {
  for (int turn = 0; turn < 2 * pattern_count; ++turn) {
    EXPECT_TRUE(sorts("bitonic", problems_.next({257, 512}), options_)) << "turn " << turn;
  }
}

INSTANTIATE_TEST_SUITE_P(Of, SortTeams, testing::Values(0, 1, 2, 3, 48), testing::PrintToStringParamName());

// Long enough for several rounds on a GPU, and for `auto` to leave the network.
TEST(SortLarge, EveryPatternOverSeveralRounds) {
  Problems problems;
  for (int turn = 0; turn < 2 * pattern_count; ++turn) {
    ASSERT_TRUE(sorts("auto", problems.next((Size{1} << (20 + turn % 3)) + turn - 1))) << "turn " << turn;
  }
}

// More tiles than a GPU has teams.
TEST(SortLarge, StableOverManyTiles) {
  Problems problems;
  for (int turn = 0; turn < 6; ++turn) {
    Problem problem = problems.next(3000001 + turn);
    problem.payload = true;
    ASSERT_TRUE(sorts("auto", problem, {.stable = true, .descending = turn % 2 == 1})) << "turn " << turn;
  }
}

TEST(SortLarge, RandomSegmentsAndOptions) {
  Problems problems;
  std::mt19937_64 random(2);
  for (int turn = 0; turn < 400; ++turn) {
    std::vector<Size> lengths(1 + random() % 6);
    for (Size& length : lengths) length = static_cast<Size>(random() % (Size{1} << (4 + random() % 15)));
    const Options options{.max_bytes = std::size_t{1} << (16 + random() % 9),
                          .team_size = static_cast<int>(random() % 4)};
    ASSERT_TRUE(sorts("auto", lengths.size() == 1 ? problems.next(lengths[0]) : problems.next(lengths), options))
        << "turn " << turn;
  }
}

}  // namespace
}  // namespace tally::sort_test
