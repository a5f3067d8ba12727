// The emulator itself: kernels with one fault each, beside the same kernels without it.
#include "support.hpp"

namespace emulator {
namespace {

using Faults = OnDevice;
TALLY_ON_BOTH_DEVICES(Faults);

template <class Kernel>
void launch_one(int warps, std::size_t scratch, const Kernel& kernel) {
  tally::backend::launch("test", Exec{}, {1, warps * device.warp_size, scratch}, kernel);
}

auto faults_with(const char* text) { return testing::ThrowsMessage<Fault>(testing::HasSubstr(text)); }

/// Sums the lanes' numbers by shuffling down, from `first_step` on.
int sum_of_lanes(int first_step, int direction) {
  int result = 0;
  launch_one(1, 0, [&](const auto& team) {
    int sum = team.lane();
    for (int step = first_step; step > 0; step /= 2) sum += team.shuffle(sum, team.lane() + direction * step);
    if (team.lane() == 0) result = sum;
  });
  return result;
}

TEST_P(Faults, AWrongShuffleGivesAWrongSum) {
  const int lanes = device.warp_size, sum = lanes * (lanes - 1) / 2;
  EXPECT_EQ(sum_of_lanes(lanes / 2, 1), sum);
  EXPECT_NE(sum_of_lanes(lanes / 2, 0), sum);
  EXPECT_EQ(sum_of_lanes(16, 1) == sum, lanes == 32) << "a kernel that assumes 32 lanes must fail on 64";
}

TEST_P(Faults, VotesSeeEveryLane) {
  launch_one(2, 0, [](const auto& team) {
    const int last = team.warp_size - 1;
    EXPECT_EQ(team.ballot(team.lane() == 1 || team.lane() == last), 2 | std::uint64_t{1} << last);
    EXPECT_TRUE(team.any(team.lane() == last));
    EXPECT_FALSE(team.all(team.lane() != last));
    EXPECT_FALSE(team.lane() != last && team.converged());
  });
}

TEST_P(Faults, ADivergentShuffleIsReported) {
  const auto some_skip = [](const auto& team) {
    if (team.lane() < 7) team.shuffle(1, 0);
  };
  const auto two_calls = [](const auto& team) { team.lane() < 7 ? team.shuffle(1, 0) : team.shuffle(2, 0); };
  EXPECT_THAT([&] { launch_one(1, 0, some_skip); }, faults_with("but thread 7 has returned"));
  EXPECT_THAT([&] { launch_one(1, 0, two_calls); }, faults_with("a warp diverged: thread 0 waits at"));
}

TEST_P(Faults, ADivergentBarrierIsReported) {
  const auto kernel = [](const auto& team) {
    if (team.rank() < team.warp_size) team.barrier();
  };
  EXPECT_THAT([&] { launch_one(2, 0, kernel); }, faults_with("a team diverged at a barrier"));
}

TEST_P(Faults, AMissingBarrierGivesAWrongResult) {
  const auto stale_reads = [](int warps, int apart, bool wait) {
    int stale = 0;
    launch_one(warps, warps * device.warp_size * sizeof(int), [&](const auto& team) {
      team.template scratch<int>()[team.rank()] = 0;
      if (wait) team.barrier();
      stale += team.template scratch<int>()[team.rank() ^ apart] != 0;
    });
    return stale;
  };
  EXPECT_EQ(stale_reads(2, device.warp_size, true), 0);
  EXPECT_GT(stale_reads(2, device.warp_size, false), 0);
  EXPECT_GT(stale_reads(1, 1, false), 0) << "the lanes of a warp do not run in step";
}

TEST_P(Faults, AScratchOverrunIsReported) {
  // Not instrumented, so that the emulator finds it rather than a sanitizer.
  const auto kernel = [](const auto& team)
                          __attribute__((no_sanitize_address)) { team.template scratch<int>()[team.rank()] = 0; };
  launch_one(1, device.warp_size * sizeof(int), kernel);
  EXPECT_THAT([&] { launch_one(1, device.warp_size * sizeof(int) - 1, kernel); }, faults_with("bytes of scratch"));
}

TEST_P(Faults, AnImpossibleLaunchIsReported) {
  const auto launch = [&](tally::backend::Shape shape) {
    return [=] { emulator::launch("test", shape, 256, [](const Place&) {}); };
  };
  EXPECT_THAT(launch({1, 48}), faults_with("whole number of warps"));
  EXPECT_THAT(launch({1, 512}), faults_with("launch bound"));
  EXPECT_THAT(launch({1, 64, device.scratch + 1}), faults_with("less scratch"));
}

TEST_P(Faults, TeamsRunInNoFixedOrderAndMayWaitForEarlierOnes) {
  std::vector<int> started;
  std::uint32_t tickets = 0, served = 0;
  tally::backend::launch("test", exec, {20, device.warp_size}, [&](const auto& team) {
    if (team.rank() != 0) return;
    started.push_back(team.league_rank());
    for (const std::uint32_t mine = team.fetch_add(&tickets, 1); team.load(&served) != mine;) continue;
    ++served;
  });
  EXPECT_EQ(served, 20U);
  EXPECT_FALSE(std::ranges::is_sorted(started));
}

}  // namespace
}  // namespace emulator
