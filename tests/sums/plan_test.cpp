// What only plans promise, and what Kokkos Tools can prove. scatter_test.cpp holds for plans too.
#include "app/run/allocations.hpp"
#include "harness.hpp"

namespace tally::test {
namespace {

TEST(Plan, AddsAgainWithoutItsIndices) {
  const Case<double> problem{.indices = {1, 1}, .values = {1, 2}, .out = {10, 20}};
  for_rows<double>(Kind::scatter, [&](const auto& row) {
    const Bound<double> bound(problem);
    const app::Call call = row.prepare(bound.operands, {});
    if (row.is(SumTraits::plan)) {
      app::to_device<std::int32_t>(const_cast<std::int32_t*>(std::get<0>(bound.operands.indices).data),
                                   std::vector{0, 0});
    }
    call({});
    EXPECT_THAT(bound.out(), ElementsAre(10, 23));
    call({});
    EXPECT_THAT(bound.out(), ElementsAre(10, 26));
  });
}

/// With a bin of several pieces where `hot`, and few enough updates for each to be coloured where not.
Case<float> time_step(bool hot) {
  std::mt19937_64 random(6);
  Case<float> problem{
      .values = small_numbers<float>(3 * 20000, random), .out = std::vector<float>(3 * 4000), .components = 3};
  for (int i = 0; i < 20000; ++i) problem.indices.push_back(hot && i % 2 == 0 ? 5 : static_cast<Size>(random() % 4000));
  return problem;
}

TEST(Plan, ApplyingAllocatesNothing) {
  for (const bool hot : {false, true}) {
    const Case<float> problem = time_step(hot);
    for_rows<float>(Kind::scatter, [&](const auto& row) {
      const Bound<float> bound(problem);
      Workspace workspace{Exec{}};
      app::Call call;
      {
        const app::AllocationMeter meter;
        call = row.prepare(bound.operands, {});
        if (row.is(SumTraits::plan)) {
          EXPECT_GT(meter.allocations(), 0);
        } else {
          call({.workspace = &workspace});  // other strategies fill their workspace in the first call
        }
      }
      const app::AllocationMeter meter;
      for (int step = 0; step < 100; ++step) call({.workspace = &workspace});
      EXPECT_EQ(meter.allocations(), 0);
    });
  }
}

TEST(Plan, KeepsToItsCap) {
  Case<float> problem = time_step(false);
  problem.options.max_bytes = 1000;
  for (const auto& row : app::plan_strategies<float>()) {
    if (row.prepare) {
      EXPECT_THAT([&] { run(row, problem); }, ThrowsMessage<WorkspaceExceeded>(HasSubstr("the cap is 1000")));
    }
  }
}

TEST(Plan, IsBuiltInTwiceTheProblemsBytes) {  // the default cap of a large problem
  constexpr Size size = 100000, bins = 5000;
  Case<float> problem{.values = std::vector<float>(size, 1), .out = std::vector<float>(bins)};
  for (Size i = 0; i < size; ++i) problem.indices.push_back(i % bins);
  problem.options.max_bytes = 2 * (size * (sizeof(int) + sizeof(float)) + bins * sizeof(float));
  for (const auto& row : app::plan_strategies<float>()) {
    if (row.prepare) {
      EXPECT_THAT(run(row, problem), testing::Each(size / bins)) << row.name;
    }
  }
}

TEST(Plan, ColoredSaysWhyItCannotRun) {
  const auto row = row_named<float>(Kind::scatter, "colored");
  if (!row.prepare) GTEST_SKIP() << "this build has no Kokkos Kernels";
  EXPECT_THAT([&] { run(row, time_step(true)); },
              ThrowsMessage<Unsupported>(HasSubstr("colours or more; the limit is 128")));
  EXPECT_EQ(run(row, time_step(false)), run("atomic", time_step(false)));
}

std::vector<std::string>& labels() {
  static std::vector<std::string> seen;
  return seen;
}

TEST(Tools, EveryKernelOfOursHasOurLabel) {
  namespace Tools = Kokkos::Tools::Experimental;
  const auto note = [](const char* label, std::uint32_t, std::uint64_t*) { labels().emplace_back(label); };
  app::GridPart grid;
  grid.extent[4] = 3;
  for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter}) {
    const Case<float> problem{.kind = kind, .indices = {0, 0, 0}, .values = {1, 2, 3}, .out = {0}, .grid = grid};
    const auto test = [&](const auto& row) {
      const Bound<float> bound(problem);
      const app::Call call = row.prepare(bound.operands, {});
      const std::shared_ptr<void> stop(nullptr,
                                       [before = Tools::get_callbacks()](void*) { Tools::set_callbacks(before); });
      labels().clear();
      Tools::set_begin_parallel_for_callback(note);
      Tools::set_begin_parallel_reduce_callback(note);
      call({});
      EXPECT_THAT(labels(),
                  testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::StartsWith("tally::"))));
    };
    for_rows<float>(kind, test, SumTraits::baseline);
  }
}

}  // namespace
}  // namespace tally::test
