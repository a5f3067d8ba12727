// The row kernels of the build's own backend.
#include "calls.hpp"

namespace tally::test::rows {
namespace {

class Rows : public testing::Test {
 protected:
  std::mt19937_64 random{
      static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle))};
  static constexpr Size scale = detail::on_host<Exec> ? 25000 : 2000000;
};

TEST_F(Rows, AnyShape) {
  check_shapes<Sum, float>(scale, 2, random);
  check_shapes<Sum, float>(50, 3, random);
  check_shapes<Sum, double>(scale, 1, random);
  check_shapes<Max, float>(scale, 1, random);
}

/// Host threads share these by columns too, and a plan takes them a part of the columns at a time.
TEST_F(Rows, VeryWide) {
  for (const int fusion : {0, 2}) {
    expect_every_call<Sum>(small_problem<float>(Pattern::with_bad, 530, 7, 4101, fusion, random));
    expect_every_call<Sum>(small_problem<double>(Pattern::sorted, 190, 40, 2200, fusion, random));
  }
  Problem<float> cramped = small_problem<float>(Pattern::with_bad, 200, 3, 2100, 0, random);
  std::vector<float> wanted = cramped.out;
  cramped.for_terms([&](Size place, float term) { wanted[place] += term; });
  for (const Size bytes : {2000, 20000}) {
    cramped.options.max_bytes = bytes;
    if (detail::on_host<Exec>) expect_same_bits("segments in little memory", by_segments<Sum>(cramped, Auto{}), wanted);
  }
}

TEST_F(Rows, PackedRuns) {
  check_packed_runs<float>(scale / 4, random);
  check_packed_runs<double>(scale / 4, random);
}

TEST_F(Rows, HardSums) {
  check_hard_sums<float>(3000, random);
  check_hard_sums<double>(3000, random);
  check_last_bits();
  check_lone_rows<float>();
  check_lone_rows<double>();
}

TEST_F(Rows, SortPasses) { check_sort_passes(scale * 2, {1 << 6, 1 << 15, 1 << 22}, random); }

TEST_F(Rows, Gather) { check_gather(random); }

TEST_F(Rows, ABufferOfTheQueriedSizeServes) {
  for_every_call(Exec{}, scale / 4, 12, random, [](const auto& call, const auto&) {
    Workspace workspace(Exec{}, Kokkos::View<char*, Exec>("buffer", workspace_bytes(call)));
    call({.workspace = &workspace});
  });
}

TEST_F(Rows, MemoryFollowsTheRowsTouched) {
  const auto bytes = [](Size bins) {
    const Matrix<float> values(std::vector<float>(8000), 8, Layout::right),
        out(std::vector<float>(8 * bins), 8, Layout::right);
    const auto indices = upload(std::vector<Size>(1000));
    return workspace_bytes(
        [&](const Options& options) { scatter<Sum>(Exec{}, indices, values.view(), out.view(), Exact{}, options); });
  };
  EXPECT_LT(bytes(1 << 18), 2 * bytes(1 << 12));
}

#if defined(KOKKOS_ENABLE_CUDA)
TEST_F(Rows, AGraphHoldsEveryCall) {
  const Exec exec = Kokkos::Experimental::partition_space(Exec{}, std::vector{1})[0];
  for (const int width : {3, 64}) {
    for_every_call(exec, 200000, width, random, [&](const auto& call, const auto& restore) {
      Workspace workspace(exec);
      call({.workspace = &workspace});
      restore();
      replay_in_graph(exec, [&] { call({.workspace = &workspace}); });
    });
  }
}
#endif

TEST_F(Rows, MistakesAreNamedBeforeAnyWrite) {
  const Matrix<float> values(std::vector<float>(12, 1), 3, Layout::right),
      out(std::vector<float>(6, 5), 3, Layout::right);
  const auto expect_refused = [&](const char* message, const auto& call) {
    EXPECT_THAT(call, testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(message)));
    EXPECT_THAT(out.download(), testing::Each(5));
  };
  const auto segments = [&](std::vector<Size> offsets) {
    return [=] { segment_reduce<Sum>(Exec{}, upload(offsets), values.view(), out.view()); };
  };
  expect_refused("2 output rows need 3 offsets", segments({0, 4}));
  if (detail::on_host<Exec>) {
    expect_refused("offsets(2) is 1", segments({0, 3, 1}));
    expect_refused("offsets(2) is 5", segments({0, 3, 5}));
  }
  const auto three = upload<Size>({0, 1, 1}), four = upload<Size>({0, 1, 1, 0});
  expect_refused("4 indices but 3 sources",
                 [&] { scatter<Sum>(Exec{}, four, gathered(values.view(), three), out.view()); });
  expect_refused("4 sources but 1 weights",
                 [&] { scatter<Sum>(Exec{}, four, gathered(values.view(), four, upload<float>({1})), out.view()); });
  expect_refused("overlaps the values", [&] { scatter<Sum>(Exec{}, four, gathered(out.view(), four), out.view()); });
  expect_refused("3 indices but 2 output rows", [&] { gather(Exec{}, three, values.view(), out.view()); });
}

}  // namespace
}  // namespace tally::test::rows
