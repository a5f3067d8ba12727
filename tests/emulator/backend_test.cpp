// The launch layer, the warp and team primitives, and what calls promise on the GPU's paths.
#include <numeric>

#include "support.hpp"
#include "tally/grid/grid.hpp"
#include "tally/reduce/reduce.hpp"
#include "tally/scatter/scatter.hpp"

namespace emulator {
namespace {

using Backend = OnDevice;
TALLY_ON_BOTH_DEVICES(Backend);

TEST_P(Backend, TeamReduceAndScan) {
  for (const int warps : {1, 3, 4, 13}) {
    const int size = warps * device.warp_size;
    const auto values = make_vector<int>(size, [&](Size) { return small(); });
    const Vector<int> before("before", size), totals("totals", size + 1);
    tally::backend::launch("test", exec, {1, size, warps * sizeof(int)}, [&](const auto& team) {
      int value = values(team.rank());
      before(team.rank()) =
          tally::detail::team_exclusive_sum(team, value, team.template scratch<int>(), &totals(team.rank()));
      team.barrier();
      tally::detail::team_reduce(team, value, [](int& a, int b) { a += b; });
      if (team.rank() == 0) totals(size) = value;
    });
    std::vector<int> wanted = elements(values);
    EXPECT_THAT(elements(totals), testing::Each(std::accumulate(wanted.begin(), wanted.end(), 0)));
    std::exclusive_scan(values.data(), values.data() + size, wanted.begin(), 0);
    EXPECT_EQ(elements(before), wanted);
  }
}

TEST_P(Backend, ALeagueTooLargeForOneLaunchIsSliced) {
  constexpr int teams = std::numeric_limits<int>::max(), team_size = 256;
  Size next = 0;
  tally::backend::for_each_slice({teams, team_size}, [&](tally::backend::LeagueSlice slice, int count) {
    EXPECT_EQ(slice.first_team, next);
    EXPECT_EQ(slice.league_size, teams);
    EXPECT_LT(Size{count} * team_size, Size{1} << 32);
    next += count;
  });
  EXPECT_EQ(next, teams);
}

TEST_P(Backend, ResidentTeamsFitASmallMultiprocessor) {
  const tally::backend::Limits limits{10, device.warp_size, 1024, device.scratch, 1536};
  EXPECT_EQ(tally::detail::resident_teams<Exec>(limits, 1024, 2), 10);
  EXPECT_EQ(tally::detail::resident_teams<Exec>(limits, 256, 8), 60);
}

TEST_P(Backend, TheReportNamesTheFallback) {
  const auto emit = [](Size, auto& sink) { sink(0, 1.0); };
  const Vector<double> narrow("narrow", 1);
  EXPECT_EQ(tally::scatter_add(exec, 10, emit, narrow).strategy, "cached");
  const Matrix<double> values("values", 10, 1025), wide("wide", 1, 1025);
  launched.clear();
  EXPECT_EQ(tally::scatter_add(exec, Vector<int>("bins", 10), values, wide, tally::Cached{}).strategy, "atomic");
  EXPECT_THAT(launched, testing::IsEmpty());
}

TEST_P(Backend, BroadcastsAndTheSizeQuery) {
  constexpr Size count = 70000;
  const auto numbers = make_vector<double>(2, [](Size i) { return 1 + 99 * i; });
  const Kokkos::View<double*, Kokkos::LayoutStride, Exec> ones(numbers.data(), Kokkos::LayoutStride(count, 0));
  const auto indices = make_vector<int>(count, [](Size i) { return i % 2; });
  const auto check = [&](auto strategy) {
    const Vector<double> bins("bins", 2), all("all", 1);
    double total = 0;
    const auto calls = [&](const tally::Options& options) {
      tally::reduce(exec, ones, total, strategy, options);
      tally::accumulate(exec, {count}, tally::keep<>, ones, all, strategy, options);
      tally::scatter_add(exec, indices, ones, bins, strategy, options);
    };
    launched.clear();
    tally::Workspace workspace(exec, Vector<std::byte>("buffer", tally::workspace_bytes(calls)));
    EXPECT_THAT(launched, testing::IsEmpty());
    calls({.workspace = &workspace});
    EXPECT_EQ(total, count);
    EXPECT_THAT(elements(all), testing::ElementsAre(count));
    EXPECT_THAT(elements(bins), testing::Each(count / 2));
  };
  check(tally::Auto{});
  expect_launched({"tally::reduce::auto::merge", "tally::grid::auto::merge", "tally::scatter::cached"});
  check(tally::Exact{});
}

}  // namespace
}  // namespace emulator
