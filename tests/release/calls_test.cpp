// A program written against release 1.0: every public header, call, tag and option. It must keep compiling and
// passing as it stands, so add to it only in a new file. It is also what runs the host paths under the sanitizers.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>

#include "tally/exact/reducer.hpp"
#include "tally/grid/grid.hpp"
#include "tally/plan/plan.hpp"
#include "tally/reduce/reduce.hpp"
#include "tally/scatter/scatter.hpp"
#include "tally/sort/sort.hpp"
#include "tally/tally.hpp"

#if defined(TALLY_HAVE_KOKKOS_KERNELS)
#include "tally/plan/colored.hpp"
#include "tally/plan/spmv.hpp"
#include "tally/reduce/kokkos_kernels.hpp"
#endif
#if defined(TALLY_HAVE_MPI)
#include "tally/mpi.hpp"
#endif

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
constexpr int count = 60000;  // enough for several threads

template <class T, class Make>
Kokkos::View<T*> make(int size, const Make& element) {
  const Kokkos::View<T*> view("release", size);
  for (int i = 0; i < size; ++i) view(i) = static_cast<T>(element(i));
  return view;
}

template <class T>
Kokkos::View<T*> filled(int size, T value) {
  return make<T>(size, [=](int) { return value; });
}

/// A permutation of 0 to count - 1.
int scrambled(int i) { return static_cast<int>(std::int64_t{i} * 7919 % count); }

template <class View>
bool all_are(const View& view, double value) {
  Kokkos::fence();
  return std::all_of(view.data(), view.data() + view.size(), [=](auto element) { return element == value; });
}

template <class Body, class... Tags>
void for_each_tag(const Body& body, Tags... tags) {
  (..., [&] {
    SCOPED_TRACE(Tags::name);
    body(tags);
  }());
}

TEST(Release1, Reduce) {
  const auto values = filled(count, 0.5);
  const auto check = [&](auto tag) {
    double sum = 0;
    tally::reduce(Exec{}, values, sum, tag);
    EXPECT_EQ(sum, count / 2);
  };
  for_each_tag(check, tally::Auto{}, tally::Exact{}, tally::ParallelReduce{}, tally::TeamTree{}, tally::TeamAtomic{},
               tally::Atomic{}, tally::Serial{});
#if defined(TALLY_HAVE_KOKKOS_KERNELS)
  for_each_tag(check, tally::KernelsSum{});
#endif

  const Kokkos::View<std::int32_t> least("least");
  std::int64_t most = 0;
  float total = 0;
  tally::reduce<tally::Min>(Exec{}, make<std::int32_t>(count, scrambled), least);
  tally::reduce<tally::Max>(Exec{}, make<std::int64_t>(count, scrambled), most);
  const Kokkos::View<float**> matrix("matrix", 2, 3);
  Kokkos::deep_copy(matrix, 1);
  tally::reduce<tally::Sum>(Exec{}, matrix, total);
  EXPECT_TRUE(all_are(least, 0));
  EXPECT_EQ(most, count - 1);
  EXPECT_EQ(total, 6);
}

TEST(Release1, ExactReducer) {
  float sum = 0;
  const auto add = [](int i, tally::Accumulator<float>& total) { total += i == 0 ? 1e30F : i == 1 ? -1e30F : 1; };
  Kokkos::parallel_reduce(10, add, tally::ExactSum(sum));
  EXPECT_EQ(sum, 8);

  tally::Accumulator<double> some, all;
  some += 0.25;
  all += some;
  EXPECT_EQ(all.value(), 0.25);
}

TEST(Release1, Accumulate) {
  const auto pair = [](int, int) { return Kokkos::Array<double, 2>{1, 1}; };
  for_each_tag(
      [&](auto tag) {
        const Kokkos::View<double**> out("out", 30, 2);
        tally::accumulate(Exec{}, {30, 2001}, tally::keep<0>, pair, out, tag);
        EXPECT_TRUE(all_are(out, 2001));
      },
      tally::Auto{}, tally::TeamReduce{}, tally::Exact{}, tally::Atomic{}, tally::ScatterView{}, tally::TeamScratch{});

  const Kokkos::View<double**> one("one", 1, 2);
  tally::accumulate(Exec{}, {1, 1}, tally::keep<0>, pair, one, tally::Racy{});
  EXPECT_TRUE(all_are(one, 1));

  const Kokkos::View<double**, Kokkos::LayoutLeft> values("values", 300, 71);
  Kokkos::deep_copy(values, 7);
  const auto most = filled(71, 0.0);
  tally::accumulate<tally::Max>(Exec{}, {300, values.extent(1)}, tally::Keep{0b10}, values, most);
  EXPECT_TRUE(all_are(most, 7));
}

TEST(Release1, Scatter) {
  const auto values = filled(count, 1.0);
  const auto indices = make<int>(count, [](int i) { return scrambled(i) % 100; });
  for_each_tag(
      [&](auto tag) {
        const auto out = filled(100, 1.0);
        tally::scatter_add(Exec{}, indices, values, out, tag);
        EXPECT_TRUE(all_are(out, 1 + count / 100.0));
      },
      tally::Auto{}, tally::Exact{}, tally::Cached{}, tally::PrivateBins{}, tally::Owner{}, tally::Serial{},
      tally::Atomic{}, tally::ScatterView{}, tally::TeamScratch{});

  const auto each = filled(count, 0.0);
  tally::scatter_add(Exec{}, make<std::int64_t>(count, scrambled), values, each, tally::Racy{});
  EXPECT_TRUE(all_are(each, 1));
  tally::scatter<tally::Min>(Exec{}, make<int>(count, scrambled), filled(count, -1.0), each);
  EXPECT_TRUE(all_are(each, -1));

  const Kokkos::View<double* [3]> forces("forces", 5);
  tally::scatter_add(Exec{}, 10, [](int i, auto& sink) { sink(i, 2.0, 2.0, 2.0); }, forces);
  EXPECT_TRUE(all_are(forces, 2));
}

TEST(Release1, Plan) {
  const auto values = filled(count, 1.0);
  const auto indices = make<int>(count, [](int i) { return scrambled(i) / 3; });
  const auto check = [&](auto tag) {
    tally::ScatterPlan<double> plan(Exec{}, indices, count / 3, tag, {.max_bytes = 1 << 26});
    const auto out = filled(count / 3, 0.0);
    const tally::Report report = plan.add(Exec{}, values, out);
    EXPECT_EQ(report.strategy, decltype(tag)::name);
    EXPECT_GT(plan.bytes(), 0U);
    EXPECT_TRUE(all_are(out, 3));
  };
  for_each_tag(check, tally::Sorted{}, tally::Exact{});
#if defined(TALLY_HAVE_KOKKOS_KERNELS)
  for_each_tag(check, tally::Spmv{}, tally::Colored{.updates_per_element = 2});
#endif

  tally::ScatterPlan<double, tally::Min, Exec> plan(Exec{}, indices, count / 3);
  auto moved = std::move(plan);
  const auto least = filled(count / 3, 2.0);
  moved.add(Exec{}, values, least);
  EXPECT_TRUE(all_are(least, 1));
}

TEST(Release1, Sort) {
  const auto ascend = [](const auto& view, int end) {
    Kokkos::fence();
    return std::is_sorted(view.data(), view.data() + end);
  };
  const auto offsets = make<int>(3, [](int s) { return s * s * count / 4; });
  for_each_tag(
      [&](auto tag) {
        const auto keys = make<std::uint64_t>(count, scrambled), in_segments = make<std::uint64_t>(count, scrambled);
        tally::sort(Exec{}, keys, tag);
        tally::sort_segments(Exec{}, offsets, in_segments, tag);
        EXPECT_TRUE(ascend(keys, count));
        EXPECT_TRUE(ascend(in_segments, count / 4) && !ascend(in_segments, count));
      },
      tally::Auto{}, tally::Partition{}, tally::Bitonic{}, tally::OddEven{}, tally::KokkosSort{});

  const auto two = make<std::uint64_t>(2, [](int i) { return 1 - i; });
  tally::sort(Exec{}, two, tally::Racy{});
  EXPECT_TRUE(ascend(two, 2));

  const auto keys = make<float>(count, scrambled);
  const auto payload = make<double>(count, scrambled);
  tally::sort_segments(Exec{}, offsets, keys, payload);
  EXPECT_TRUE(ascend(payload, count / 4));
  tally::sort(Exec{}, keys, payload);
  EXPECT_TRUE(ascend(payload, count));
}

TEST(Release1, OptionsAndErrors) {
  const auto values = filled(count, 1.0), out = filled(100, 0.0);
  const auto indices = filled(count, 0);
  tally::Workspace workspace(Exec{});
  const tally::Options options{.workspace = &workspace, .max_bytes = 1 << 20, .team_size = 1, .ranks = nullptr};
  EXPECT_EQ(tally::scatter_add(Exec{}, indices, values, out, tally::TeamScratch{}, options).team_size, 1);
  tally::scatter_add(Exec{}, indices, values, out, tally::Exact{}, options);
  EXPECT_GT(workspace.bytes(), 0U);
  EXPECT_EQ(workspace.memory_space(), "Host");

  EXPECT_THROW(tally::scatter_add(Exec{}, indices, out, values), std::invalid_argument);
  const auto keys = make<std::uint64_t>(count, scrambled);
  EXPECT_THROW(tally::sort(Exec{}, keys, tally::Partition{}, {.max_bytes = 0}), tally::WorkspaceExceeded);
  static_assert(std::is_base_of_v<tally::Unsupported, tally::WorkspaceExceeded>);
  static_assert(std::is_base_of_v<std::runtime_error, tally::Unsupported>);
  static_assert(std::is_base_of_v<std::runtime_error, tally::FailedElsewhere>);
}

#if defined(TALLY_HAVE_MPI)
/// Compiled only: other tests start ranks.
[[maybe_unused]] double sum_over_ranks(const Kokkos::View<double*>& values) {
  const tally::Communicator world(MPI_COMM_WORLD);
  double total = 0;
  tally::reduce(Exec{}, values, total, tally::Exact{}, {.ranks = &world});
  return total;
}
#endif

}  // namespace
