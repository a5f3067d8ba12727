// Faults that users of other sorts have met, each under every strategy it applies to.
#include <climits>
#include <cmath>
#include <limits>
#include <numeric>

#include "app/run/device.hpp"
#include "harness.hpp"

namespace tally::sort_test {
namespace {

using Ints = std::vector<std::int32_t>;

TEST(SortCases, ReversedKeysAreNotRepeated) {
  for (const auto strategy : safe_strategies()) {
    for (const Size size : {35, 90, 769, 1025}) {
      EXPECT_EQ(run(strategy, {Type::i32, make_keys(Type::i32, Pattern::reversed, size)}).keys,
                make_keys(Type::i32, Pattern::sorted, size))
          << strategy;
    }
  }
}

TEST(SortCases, NoPaddingDisplacesARealKey) {
  for (const auto strategy : safe_strategies()) {
    EXPECT_TRUE(sorts(strategy, {Type::i32, words_of(Ints{INT_MAX, 0, INT_MAX}), true}));
    EXPECT_TRUE(sorts(strategy, {Type::u64, Words(777, ~0ULL), true}));
  }
}

TEST(SortCases, NaNsComeLastWhateverTheirSign) {
  const double nan = std::numeric_limits<double>::quiet_NaN(), minus_nan = std::copysign(nan, -1);
  for (const auto strategy : own_strategies()) {
    for (const std::size_t size : {4, 33, 129}) {
      std::vector<double> keys{2, minus_nan, -1, nan}, expected(size, 1);
      keys.resize(size, 1);
      expected.front() = -1;
      expected[size - 3] = 2;
      expected[size - 2] = nan;
      expected[size - 1] = minus_nan;
      EXPECT_EQ(run(strategy, {Type::f64, words_of(keys)}).keys, words_of(expected)) << strategy;
    }
  }
}

TEST(SortCases, MinusZeroComesBeforeZero) {
  const float infinity = std::numeric_limits<float>::infinity(), tiny = std::numeric_limits<float>::denorm_min();
  for (const auto strategy : own_strategies()) {
    EXPECT_EQ(run(strategy, {Type::f32, words_of<float>({0.0F, infinity, tiny, -0.0F, -tiny, -infinity})}).keys,
              words_of<float>({-infinity, -tiny, -0.0F, 0.0F, tiny, infinity}))
        << strategy;
  }
}

TEST(SortCases, KeysOutsideEverySegmentStay) {
  const Words keys{9, 8, 3, 1, 2, 0};
  for (const auto strategy : safe_strategies()) {
    EXPECT_EQ(run(strategy, {Type::i32, keys, false, Positions{2, 5}}).keys, (Words{9, 8, 1, 2, 3, 0})) << strategy;
    EXPECT_EQ(run(strategy, {Type::i32, keys, false, Positions{2}}).keys, keys) << strategy;
    EXPECT_EQ(run(strategy, {Type::i32, keys, false, Positions{}}).keys, keys) << strategy;
  }
}

TEST(SortCases, BadOffsetsThrowBeforeAnyKeyMoves) {
  const Words keys{9, 8, 3, 1, 2, 0};
  for (const auto strategy : safe_strategies()) {
    for (const Positions& offsets : {Positions{0, 3, 7}, Positions{0, 4, 2}, Positions{-1, 3}}) {
      Outcome outcome;
      EXPECT_THROW(run(strategy, {Type::i32, keys, false, offsets}, {}, outcome), std::invalid_argument) << strategy;
      EXPECT_EQ(outcome.keys, keys) << strategy;
    }
  }
}

TEST(SortCases, RefusedWorkspaceLeavesTheKeysIntact) {
  Problem problem{Type::u64, make_keys(Type::u64, Pattern::bits, 400000), true};
  for (const bool segments : {false, true}) {
    if (segments) problem.offsets = offsets_of({5, 50, 390000});
    Outcome outcome;
    EXPECT_THROW(run("partition", problem, {.max_bytes = 8192}, outcome), WorkspaceExceeded);
    EXPECT_EQ(outcome.keys, problem.keys);
  }
}

TEST(SortCases, AStableSortIsRefusedBeforeAnyKeyMoves) {
  Problem problem{Type::u64, make_keys(Type::u64, Pattern::few, 20000), true};
  for (const bool segments : {false, true}) {
    if (segments) problem.offsets = offsets_of({5, 19000});
    Outcome outcome;
    EXPECT_THROW(run("auto", problem, {.max_bytes = 160000, .stable = true}, outcome), WorkspaceExceeded);
    EXPECT_EQ(outcome.keys, problem.keys);
    for (const auto strategy : {"partition", "bitonic", "odd_even", "kokkos"}) {
      EXPECT_THROW(run(strategy, problem, {.stable = true}), Unsupported) << strategy;
    }
  }
  problem.payload = false;  // equal keys alone have no order to keep
  EXPECT_TRUE(sorts("partition", problem, {.stable = true}));
  EXPECT_THROW(run("kokkos", problem, {.descending = true}), Unsupported);
}

TEST(SortCases, AutoNeedsNoMemory) {
  const Problem problem{Type::u64, make_keys(Type::u64, Pattern::bits, 20000), true};
  Workspace workspace(app::Exec{});
  const Options options{.workspace = &workspace, .max_bytes = 0};
  EXPECT_TRUE(sorts("auto", problem, options));
  EXPECT_EQ(run("auto", problem, options).report.strategy, "bitonic");
  EXPECT_EQ(workspace.bytes(), 0U);
}

TEST(SortCases, ABufferOfTheQueriedSizeServes) {
  for (const Size size : {100, 4097, 70000}) {
    for (const int form : {0, 1, 2, 3}) {
      Problem problem{Type::u32, make_keys(Type::u32, Pattern::bits, size), form % 2 == 1};
      if (form >= 2) problem.offsets = offsets_of({3, size - 3});
      for (const auto strategy : safe_strategies()) {
        const std::size_t bytes = workspace_bytes([&](const Options& options) {
          EXPECT_EQ(run(strategy, problem, options).keys, problem.keys) << strategy << " moved keys in a query";
        });
        const auto buffer = app::allocate<std::byte>("test", static_cast<Size>(bytes));
        Workspace workspace(app::Exec{}, buffer.data(), bytes);
        EXPECT_TRUE(sorts(strategy, problem, {.workspace = &workspace}));
        if (strategy != "auto") continue;
        EXPECT_EQ(run(strategy, problem, {.workspace = &workspace}).report.strategy,
                  run(strategy, problem).report.strategy);
      }
    }
  }
}

#if defined(KOKKOS_ENABLE_OPENMP)
TEST(SortCases, FewerThreadsThanAskedGiveTheRightOrderOrAnError) {
  Problem problem{Type::u32, make_keys(Type::u32, Pattern::bits, 1 << 19), true};
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  for (const bool segments : {false, true}) {
    if (segments) problem.offsets = offsets_of({5, 50, 5000});
    for (const auto strategy : {"auto", "partition", "bitonic", "kokkos"}) {
      Outcome outcome;
      try {
        run(strategy, problem, {}, outcome);
        EXPECT_TRUE(sorts(strategy, problem));
      } catch (const Unsupported&) {
        EXPECT_TRUE(outcome.keys == problem.keys) << strategy;
      }
    }
  }
  omp_set_max_active_levels(levels);
}
#endif

TEST(SortCases, RacyRefusesWhatItCannotShow) {
  EXPECT_THROW(run("racy", {Type::i32, {2, 1}, true}), Unsupported);
  EXPECT_THROW(run("racy", {Type::i32, {2, 1}, false, Positions{0, 2}}), Unsupported);
  EXPECT_EQ(run("racy", {Type::i32, {2, 1}}).keys, (Words{1, 2}));  // one pair has nobody to race with
}

}  // namespace
}  // namespace tally::sort_test
