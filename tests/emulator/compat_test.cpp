// The GPU paths of tally::compat::ScatterView, inside a kernel whose lanes diverge.
#include "active_lanes.hpp"
#include "support.hpp"
// The emulator comes before every other header of tally.

#include "../compat/hard_sums.hpp"
#include "tally/compat/scatter_view.hpp"

namespace emulator {
namespace {

namespace compat = tally::compat;
using tally::test::HardSums;

struct CompatView : OnDevice {
  int& matches = tally::backend::ActiveLanes<Exec>::matches;

  /// A thread makes two updates. It skips those whose bin is negative.
  template <class Scatter, class T>
  void update(const Scatter& scatter, const std::vector<int>& bins, const std::vector<T>& terms) {
    const int count = static_cast<int>(bins.size()), half = (count + 1) / 2;
    matches = 0;
    launch("user", {half / 64 + 1, 64}, 64, [&](const Place& place) {
      const auto access = scatter.access();
      const int first = place.league_rank * place.size + place.rank;
      for (int i = first; first < half && i < count; i += half) {
        if (bins[i] >= 0) access(bins[i]).update(terms[i]);
      }
    });
  }

  /// Returns whether any lanes combined their updates.
  template <class Op, class Duplication>
  bool check(int outputs, const std::function<int(int)>& pattern) {
    std::vector<int> bins(701);
    std::vector<double> terms, wanted(outputs, 1);
    for (int i = 0; i < std::ssize(bins); ++i) {
      terms.push_back(small());
      bins[i] = i % 128 > 90 || random() % 8 == 0 ? -1 : pattern(i);
      if (bins[i] < 0) continue;
      double& place = wanted[bins[i]];
      place = std::is_same_v<Op, compat::ScatterSum> ? place + terms[i] : std::max(place, terms[i]);
    }
    const auto target = make_vector<double>(outputs, [](Size) { return 1; });
    const auto scatter = compat::create_scatter_view<Op, Duplication>(target);
    update(scatter, bins, terms);
    for (int times = 0; times < 2 && !std::is_same_v<Duplication, compat::ScatterNonDuplicated>; ++times) {
      contribute(target, scatter);
    }
    EXPECT_EQ(elements(target), wanted);
    EXPECT_EQ(scatter.extra_bytes() > 0, (outputs < 1000 && std::is_same_v<Duplication, compat::ScatterReplicated>));
    return matches > 0;
  }

  template <class T>
  void check_exact(int outputs, int used) {
    HardSums<T> sums(900, used, random);
    if (used > 5) sums.add_edge_cases();
    const Vector<T> target("target", outputs);
    const auto scatter = compat::create_scatter_view<compat::ScatterExactSum>(target);
    for (const T start : {T(0.1), T(0)}) {
      Kokkos::deep_copy(target, start);
      scatter.reset();
      update(scatter, sums.bins, sums.terms);
      contribute(target, scatter);
      std::vector<tally::detail::Bits<T>> bits(used);
      for (int bin = 0; bin < used; ++bin) bits[bin] = tally::detail::to_bits(target(bin));
      EXPECT_EQ(bits, sums.rounded(used, start));
      EXPECT_GT(matches, 0);
    }
  }
};

TEST_P(CompatView, LanesCombineOnlyWhereTheyMeet) {
  using compat::ScatterMax, compat::ScatterNonDuplicated, compat::ScatterReplicated, compat::ScatterSum;
  constexpr int large = 70000;  // too large to replicate
  const auto one = [](int) { return 0; };
  const auto mixed_runs = [&](int i) { return i / 45 * 3 + (random() % 6 == 0 ? 1 + i % 2 : 0); };
  EXPECT_TRUE((check<ScatterSum, ScatterReplicated>(1, one)));
  EXPECT_TRUE((check<ScatterSum, ScatterReplicated>(50, mixed_runs)));
  EXPECT_TRUE((check<ScatterMax, ScatterReplicated>(50, mixed_runs)));
  EXPECT_TRUE((check<ScatterSum, ScatterReplicated>(large, mixed_runs)));
  EXPECT_TRUE((check<ScatterSum, ScatterNonDuplicated>(3, [](int i) { return i % 2 * 2; })));
  EXPECT_FALSE((check<ScatterSum, ScatterReplicated>(large, [](int i) { return i / 2; })));
}

// Lanes that diverge fill rows of two targets, through named, copied and temporary accesses.
TEST_P(CompatView, HeldUpdatesReachTheirTargets) {
  const auto fill_rows = [&]<class Op>(Op) {
    constexpr int rows = 150, width = 5;
    const Vector<double> even("even", rows * width), odd("odd", rows * width);
    const std::array scatter{compat::create_scatter_view<Op>(even), compat::create_scatter_view<Op>(odd)};
    const auto term = [](int row, int c) { return row % 7 == 3 || c >= 2 + row % 4 ? 0 : row + 0.125 * c + 1; };
    launch("user", {3, 64}, 64, [&](const Place& place) {
      const int row = place.league_rank * place.size + place.rank;
      if (row >= rows) return;
      const auto access = scatter[row % 2].access();
      for (int c = 0; c < width; ++c) {
        if (term(row, c) != 0) access(row * width + c) += term(row, c);
      }
      access[row * width] += 0x1p60;  // a rounding error for an exact sum to pass on
      auto copy = access;             // NOLINT(performance-unnecessary-copy-initialization): the copy is under test
      copy(row * width) -= 0x1p60;
      auto element = scatter[row % 2].access()(row * width + 1);
      element += 1;
    });
    contribute(even, scatter[0]), contribute(odd, scatter[1]);
    for (int i = 0; i < rows * width; ++i) {
      const int row = i / width, c = i % width;
      if (c == 0 && std::is_same_v<Op, compat::ScatterSum>) continue;
      ASSERT_EQ((row % 2 == 0 ? even : odd)(i), term(row, c) + (c == 1 ? 1 : 0)) << i;
      ASSERT_EQ((row % 2 == 0 ? odd : even)(i), 0) << i;
    }
  };
  fill_rows(compat::ScatterSum{});
  fill_rows(compat::ScatterExactSum{});
}

TEST_P(CompatView, AResetAlsoDropsTheReplicas) {
  const Vector<double> target("target", 2), other("other", 2);
  const auto scatter = compat::create_scatter_view(target);
  update(scatter, {0, 1}, std::vector{1.0, 2.0});
  scatter.reset();
  update(scatter, {1}, std::vector{4.0});
  contribute(other, scatter);
  EXPECT_THAT(elements(other), testing::ElementsAre(0, 4));
}

TEST_P(CompatView, ExactSumsOfAnyRange) {
  check_exact<double>(5, 5);
  check_exact<double>(20, 20);
  check_exact<double>(33000, 40);  // with no replicas
  check_exact<float>(20, 20);
}

TEST_P(CompatView, AFullTableIsAnErrorAndChangesNothing) {
  constexpr int outputs = 40000, wide = 9000;
  const Vector<double> target("target", outputs);
  const auto scatter = compat::create_scatter_view<compat::ScatterExactSum>(target);
  std::vector<int> bins(wide);
  std::iota(bins.begin(), bins.end(), 0);
  update(scatter, bins, std::vector(wide, 1e300));
  EXPECT_THROW(contribute(target, scatter), tally::Unsupported);
  EXPECT_THAT(elements(target), testing::Each(0));
  scatter.reset();
  update(scatter, {7}, std::vector{1e300});
  contribute(target, scatter);
  EXPECT_EQ(target(7), 1e300);
}

TALLY_ON_BOTH_DEVICES(CompatView);

}  // namespace
}  // namespace emulator
