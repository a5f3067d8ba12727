// tally::compat::ScatterView as a program uses it. The rows `compat` and `compat_exact` cover its other types and
// sizes.
#include "tally/compat/scatter_view.hpp"

#include <gmock/gmock.h>

#include "hard_sums.hpp"

namespace tally::compat::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using detail::Size;
using tally::test::HardSums;
using testing::Each;
using testing::ElementsAre;
using Doubles = Kokkos::View<double*, Exec>;
constexpr bool on_host = detail::on_host<Exec>;

/// The elements of a View with no gaps, as they lie in memory.
template <class View>
auto contents(const View& view) {
  using T = typename View::value_type;
  std::vector<T> host(view.size());
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(host.data(), host.size()),
                    Kokkos::View<T*, Exec>(view.data(), view.size()));
  return host;
}

template <class T>
Kokkos::View<T*, Exec> copy_of(std::vector<T> host) {
  const Kokkos::View<T*, Exec> view("test", host.size());
  Kokkos::deep_copy(view, Kokkos::View<T*, Kokkos::HostSpace>(host.data(), host.size()));
  return view;
}

template <class Scatter, class T = typename Scatter::original_value_type>
void update(const Scatter& scatter, const std::vector<int>& host_bins, const std::vector<T>& host_terms) {
  const auto bins = copy_of(host_bins);
  const auto terms = copy_of(host_terms);
  Kokkos::parallel_for(bins.size(), KOKKOS_LAMBDA(int i) { scatter.access()[bins(i)].update(terms(i)); });
  Kokkos::fence();
}

static_assert(is_scatter_view_v<const ScatterView<int*>> && !is_scatter_view_v<Doubles>);
static_assert(std::is_convertible_v<decltype(create_scatter_view(ScatterSum{}, Doubles())), ScatterView<double*>>);
static_assert(!std::is_convertible_v<ScatterView<double*>, ScatterView<double**>>);

TEST(CompatView, KeepsItsUpdatesUntilAReset) {
  const Doubles target = copy_of<double>({1, 2, 3}), other("other", 3);
  const auto scatter = create_scatter_view<ScatterSum, ScatterDuplicated>(target);
  update(scatter, {0, 2, 2}, {10, 20, 30});
  EXPECT_THAT(contents(target), ElementsAre(1, 2, 3));
  contribute(Exec(), target, scatter);
  contribute(other, scatter);
  EXPECT_THAT(contents(target), ElementsAre(11, 2, 53));
  EXPECT_THAT(contents(other), ElementsAre(10, 0, 50));
  scatter.reset();
  update(scatter, {1}, {5});
  scatter.contribute_into(target);
  EXPECT_THAT(contents(target), ElementsAre(11, 7, 53));
  EXPECT_THAT([&] { contribute(Doubles("short", 2), scatter); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("is 2; the ScatterView's is 3")));
}

TEST(CompatView, WithoutDuplicationTheTargetNeedsNoContribute) {
  const Doubles target("target", 2), other = copy_of<double>({1, 1});
  const auto scatter = create_scatter_view(ScatterSum{}, ScatterNonDuplicated{}, ScatterAtomic{}, target);
  update(scatter, std::vector<int>(5000, 1), std::vector<double>(5000, 2));
  EXPECT_THAT(contents(target), ElementsAre(0, 10000));
  contribute(target, scatter);
  contribute(other, scatter);
  scatter.reset_except(target);
  EXPECT_THAT(contents(target), ElementsAre(0, 10000));
  EXPECT_THAT(contents(other), ElementsAre(1, 10001));
  scatter.reset_except(Exec(), other);
  EXPECT_THAT(contents(target), Each(0));
}

template <class Op>
std::vector<double> combined(const std::vector<double>& start, const std::vector<double>& terms) {
  const Doubles target = copy_of(start);
  const auto scatter = create_scatter_view<Op>(target);
  update(scatter, {0, 0, 1}, terms);
  contribute(target, scatter);
  return contents(target);
}

TEST(CompatView, ElementsWithNoUpdateKeepTheirValue) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(combined<ScatterProd>({2, 3, 5}, {-2, 4, 0}), ElementsAre(-16, 0, 5));
  EXPECT_THAT(combined<ScatterMin>({9, 1, infinity}, {7, 8, 2}), ElementsAre(7, 1, infinity));
  EXPECT_THAT(combined<ScatterMax>({-9, -1, -infinity}, {-7, -8, -2}), ElementsAre(-7, -1, -infinity));
}

struct EveryOperator {
  ScatterView<int** [3], Kokkos::LayoutLeft, Exec> counts;
  ScatterView<double, Exec::array_layout, Exec, ScatterProd> product;
  Doubles calls;
  using Team = Kokkos::TeamPolicy<Exec>::member_type;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto count = counts.access();
    const auto atomic = counts.access<ScatterAtomic>();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 10), [&](int i) {
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, i), [&](int j) {
        Kokkos::atomic_add(&calls(0), 1);
        count(1, j % 2, 0) += 5;
        count(1, j % 2, 0) -= 2;
        if (j == 0) ++count(0, 0, 1), count(0, 0, 1)++, --atomic(0, 1, 2), atomic(0, 1, 2)--;
        if (j == 8) product.access()() *= 8, product.access()() /= 4;
      });
    });
  }
};

TEST(CompatTeams, NestedAndDivergentUpdatesOfSeveralTargetsRunOnce) {
  const Kokkos::View<int** [3], Kokkos::LayoutLeft, Exec> counts("counts", 2, 2);
  const EveryOperator kernel{counts, decltype(kernel.product)("product"), Doubles("calls", 1)};
  const int team_size = on_host ? std::min(Exec().concurrency(), 3) : 3;
  Kokkos::parallel_for(Kokkos::TeamPolicy<Exec>(7, team_size, 4), kernel);
  contribute(counts, kernel.counts);
  contribute(kernel.product.subview(), kernel.product);
  EXPECT_THAT(contents(kernel.calls), ElementsAre(7 * 45));
  EXPECT_THAT(contents(counts), ElementsAre(0, 7 * 25 * 3, 0, 7 * 20 * 3, 7 * 18, 0, 0, 0, 0, 0, -7 * 18, 0));
  EXPECT_THAT(contents(kernel.product.subview()), ElementsAre(128));
}

using Rows = ScatterView<double* [3], Kokkos::LayoutRight, Exec>;

/// Row i takes i + 1 times {1, 2, 3}, for every `step`-th row.
void add_rows(const Rows& scatter, int first, int count, int step) {
  Kokkos::parallel_for(
      count, KOKKOS_LAMBDA(int n) {
        const int i = first + n * step;
        for (int c = 0; c < 3; ++c) scatter.access()(i, c) += (i + 1) * (c + 1);
      });
}

TEST(CompatView, RowsThatCrossBlocksReachAPaddedTargetInEveryStep) {
  constexpr int rows = 3000;
  const Kokkos::View<double**, Kokkos::LayoutRight, Exec> whole("whole", rows, 5);
  const auto target = Kokkos::subview(whole, Kokkos::ALL, std::pair(1, 4));
  std::vector<double> wanted(5 * rows);
  Rows scatter;
  for (const int first : {170, 341, 0, 682}) {  // all but row 0 cross from one block of 512 doubles into the next
    if (first == 170 || first == 0) scatter = {}, scatter = create_scatter_view(target);
    scatter.reset_except(target);
    add_rows(scatter, first, 3, 1024);
    contribute(target, scatter);
    for (int i = first; i <= first + 2048; i += 1024) {
      for (int c = 0; c < 3; ++c) wanted[5 * i + 1 + c] += (i + 1) * (c + 1);
    }
    EXPECT_EQ(contents(whole), wanted);
  }
}

TEST(CompatView, ResizeKeepsAndReallocClears) {
  Rows scatter;
  EXPECT_FALSE(scatter.is_allocated());
  scatter = Rows(Kokkos::view_alloc(Exec(), "own"), 2);
  EXPECT_TRUE(scatter.is_allocated());
  add_rows(scatter, 0, 2, 1);
  Kokkos::resize(scatter, 3);
  add_rows(scatter, 1, 2, 1);
  const auto own = scatter.subview();
  contribute(own, scatter);
  scatter.reset_except(own);
  EXPECT_THAT(contents(own), ElementsAre(1, 2, 3, 4, 8, 12, 3, 6, 9));
  Kokkos::resize(Kokkos::WithoutInitializing, scatter, 1, 3);
  const Rows::original_view_type result("result", 1);
  contribute(result, scatter);
  EXPECT_THAT(contents(result), ElementsAre(1, 2, 3));
  for (const int rows : {1, 0, 4}) {
    Kokkos::realloc(scatter, rows);
    EXPECT_EQ(contents(scatter.subview()), std::vector<double>(3 * rows));
    EXPECT_EQ(scatter.subview().label(), "own");
  }
  EXPECT_THROW(scatter.resize(2, 4), std::invalid_argument);
  EXPECT_THROW(scatter.realloc(-1), std::invalid_argument);
}

TEST(CompatView, HostMemoryFollowsTheIndices) {
  if (!on_host || backend::is_serial<Exec>) GTEST_SKIP() << "only a threaded host has private blocks";
  constexpr int rows = 1 << 20, window = 1 << 14;
  constexpr std::size_t window_bytes = window * 3 * sizeof(double);
  release_spare_memory();
  const Rows::original_view_type target("target", rows);
  const Rows scatter(target);
  for (int first = 0; first < rows; first += window) {
    scatter.reset();
    add_rows(scatter, first, window, 1);
    contribute(target, scatter);
    EXPECT_GE(scatter.extra_bytes(), window_bytes);
#if defined(TALLY_MAPS_PAGES)
    EXPECT_LE(scatter.extra_bytes(), window_bytes * (first == 0 ? 1.2 : 20));
#endif
  }
  const std::vector<double> sums = contents(target);
  int wrong = 0;
  for (int i = 0; i < rows; ++i) {
    for (int c = 0; c < 3; ++c) wrong += sums[3 * i + c] != (i + 1) * (c + 1) ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(CompatView, ACopyThatGetsHugePagesStartsClear) {
  constexpr int rows = 200000;
  const Rows::original_view_type target("target", rows);
  const Rows scatter(target);
  for (int step = 0; step < 3; ++step) {
    scatter.reset_except(target);
    add_rows(scatter, 0, rows / 100, 100);
    contribute(target, scatter);
  }
  const std::vector<double> sums = contents(target);
  for (int i = 0; i < rows; i += 50) ASSERT_EQ(sums[3 * i], i % 100 == 0 ? 3 * (i + 1) : 0) << i;
}

template <class T>
void expect_exact_sums() {
  std::mt19937_64 random(17);
  for (const int outputs : {5, 700}) {
    HardSums<T> sums(20000, outputs, random);
    if (outputs > 5) sums.add_edge_cases();
    const Kokkos::View<T*, Exec> target("target", outputs);
    const auto scatter = create_scatter_view<ScatterExactSum>(target);
    for (const T start : {T(0.1), T(0)}) {
      Kokkos::deep_copy(target, start);
      scatter.reset_except(target);
      update(scatter, sums.bins, sums.terms);
      contribute(target, scatter);
      std::vector<detail::Bits<T>> bits;
      for (const T sum : contents(target)) bits.push_back(detail::to_bits(sum));
      EXPECT_EQ(bits, sums.rounded(outputs, start));
      std::ranges::reverse(sums.bins);
      std::ranges::reverse(sums.terms);
    }
  }
}

TEST(CompatExactSum, IsTheTrueSumInAnyOrder) {
  expect_exact_sums<float>();
  expect_exact_sums<double>();
}

TEST(CompatExactSum, RoundsOnceWithItsOwnView) {
  const ScatterView<double*, Exec::array_layout, Exec, ScatterExactSum> scatter("own", 1);
  const Doubles target = copy_of<double>({0x1p-60});
  Kokkos::deep_copy(scatter.subview(), 1);
  update(scatter, {0}, {0x1p-53});
  contribute(target, scatter);
  EXPECT_THAT(contents(target), ElementsAre(1 + 0x1p-52));
}

}  // namespace
}  // namespace tally::compat::test
