#include <algorithm>
#include <map>
#include <set>

#include "app/data/profile.hpp"
#include "app/data/random.hpp"
#include "app/deck/keys.hpp"
#include "support.hpp"

namespace tally::app {
namespace {

template <class T>
void expect_slices_agree(const ColumnPtr& column) {
  const std::vector<T> whole = all_of<T>(column);
  ASSERT_GT(whole.size(), 10);
  for (const std::size_t length : {1, 7, 1025}) {
    std::vector<T> pieced(whole.size());
    for (std::size_t first = 0; first < whole.size(); first += length) {
      column->fill(first, std::span(pieced).subspan(first, std::min(length, whole.size() - first)));
    }
    EXPECT_TRUE(pieced == whole) << "in slices of " << length;
  }
}

TEST(Patterns, AnySliceCanBeMadeAlone) {
  for (const PatternInfo& pattern : patterns()) {
    const bool sort = pattern.only_kind == "sort" || pattern.key == "segments";
    for (const char* type : {"f32", "i64"}) {
      const std::string keys =
          fmt::format("kind: {}, type: {}, size: 2400, {}: {}", sort ? "sort" : "scatter, bins: 128, components: 3",
                      type, pattern.key, pattern.name);
      SCOPED_TRACE(keys);
      const Inputs inputs = inputs_of(keys);
      with_type(inputs.type, [&]<class T>(T) { expect_slices_agree<T>(inputs.values); });
      if (inputs.offsets) expect_slices_agree<Size>(inputs.offsets);
      if (sort) continue;
      expect_slices_agree<std::int32_t>(inputs.indices);
      EXPECT_THAT(all_of<Size>(inputs.indices), testing::Each(AllOf(testing::Ge(0), testing::Lt(128))));
    }
  }
}

TEST(Patterns, TheSeedChangesTheData) {
  const auto values = [](int seed) {
    return all_of<double>(inputs_of(fmt::format("kind: reduce, size: 4, seed: {}", seed)).values);
  };
  EXPECT_EQ(values(1), values(1));
  EXPECT_NE(values(1), values(2));
}

TEST(Patterns, PortableFunctionsMatchLibm) {
  for (int i = -300; i < 300; ++i) {
    const double x = i * 0.37;
    EXPECT_NEAR(portable_exp(x) / std::exp(x), 1, 1e-10);
    EXPECT_NEAR(portable_log(std::exp(x)), x, 1e-10);
  }
}

TEST(Patterns, NormalIsNormal) {
  const auto values = all_of<double>(inputs_of("kind: reduce, size: 200000").values);
  for (const double bound : {-3.0, -1.0, 0.0, 0.5, 2.5}) {
    const double expected = std::erfc(-bound / std::sqrt(2)) / 2;
    const double share = std::count_if(values.begin(), values.end(), [&](double value) { return value < bound; }) / 2e5;
    EXPECT_NEAR(share, expected, 4 * std::sqrt(expected * (1 - expected) / 2e5)) << bound;
  }
}

TEST(Patterns, WideSpansItsExponents) {
  std::set<int> exponents;
  for (const float value : all_of<float>(inputs_of("kind: reduce, type: f32, size: 5000, values: wide").values)) {
    exponents.insert(std::ilogb(value));
  }
  EXPECT_EQ(std::pair(*exponents.begin(), *exponents.rbegin()), std::pair(-40, 39));
}

TEST(Patterns, ZipfFallsAsOneOverRank) {
  std::vector<int> counts(1000);
  for (const Size bin : all_of<Size>(inputs_of("kind: scatter, size: 200000, bins: 1000, indices: zipf").indices))
    ++counts[bin];
  std::sort(counts.rbegin(), counts.rend());
  constexpr double harmonic = 7.485;
  for (const int rank : {1, 2, 3, 10}) EXPECT_NEAR(counts[rank - 1] * rank * harmonic / 2e5, 1, 0.06) << rank;
}

TEST(Patterns, GraphFallsAsTheRootOfTheRank) {
  std::vector<int> counts(100);
  for (const Size bin : all_of<Size>(inputs_of("kind: scatter, size: 200000, bins: 100, indices: graph").indices))
    ++counts[bin];
  EXPECT_FALSE(std::is_sorted(counts.rbegin(), counts.rbegin() + 10));
  std::sort(counts.rbegin(), counts.rend());
  constexpr double total = 18.59;  // of k^-0.5
  for (const int rank : {1, 2, 9, 50}) EXPECT_NEAR(counts[rank - 1] * std::sqrt(rank) * total / 2e5, 1, 0.06) << rank;
}

TEST(Patterns, ExpertsReachEveryBinEightTimes) {
  for (const std::string given : {"bins: 125", "size: 1000"}) {
    const Inputs inputs = inputs_of("kind: scatter, indices: experts, " + given);
    const auto indices = all_of<Size>(inputs.indices);
    ASSERT_EQ(inputs.bins, 125);
    std::vector<int> counts(125);
    for (const Size bin : indices) ++counts[bin];
    EXPECT_THAT(counts, testing::Each(8));
    EXPECT_LT(std::set(indices.begin(), indices.begin() + 125).size(), 100);  // not one round after another
  }
}

TEST(Patterns, PermutationHoldsEachKeyOnce) {
  auto keys = all_of<Size>(inputs_of("kind: sort, type: i64, size: 1025, values: permutation").values);
  EXPECT_FALSE(std::is_sorted(keys.begin(), keys.end()));
  std::sort(keys.begin(), keys.end());
  EXPECT_EQ(keys, all_of<Size>(inputs_of("kind: sort, type: i64, size: 1025, values: sorted").values));
}

TEST(Patterns, FormulasHold) {
  const auto vertical = all_of<Size>(inputs_of("kind: scatter, indices: vertical").indices);
  const auto horizontal = all_of<Size>(inputs_of("kind: scatter, indices: horizontal").indices);
  const auto sorted = all_of<Size>(inputs_of("kind: scatter, indices: sorted, size: 2^21, bins: 1000").indices);
  ASSERT_EQ(vertical.size(), 64 * 32768);
  Size wrong = 0;
  for (Size f = 0; f < 64 * 32768; ++f) {
    wrong +=
        vertical[f] != f % 32768 || horizontal[f] != 512 * (f % 4096 / 64) + f / 4096 || sorted[f] != f * 1000 >> 21;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Patterns, StridedAndDriftingIndicesMoveAsStated) {
  const auto strided = all_of<Size>(inputs_of("kind: scatter, indices: strided, size: 4, bins: 10000").indices);
  EXPECT_EQ(strided, (std::vector<Size>{0, 4099, 8198, 2297}));
  auto drifting = all_of<Size>(inputs_of("kind: scatter, indices: drifting, size: 9000, bins: 129999").indices);
  for (Size i = 0; i < 9000; ++i) drifting[i] -= 10 * i;
  const auto [low, high] = std::ranges::minmax(drifting);
  EXPECT_TRUE(low >= 0 && low < 100 && high > 39900 && high < 40000) << low << " to " << high;
}

TEST(Patterns, MeshNodesMeetOneToEightElements) {
  const auto ordered = all_of<Size>(inputs_of("kind: scatter, indices: {pattern: mesh, cells: 3}").indices);
  const auto shuffled =
      all_of<Size>(inputs_of("kind: scatter, indices: {pattern: mesh, cells: 3, order: shuffled}").indices);
  EXPECT_THAT(std::vector(ordered.begin(), ordered.begin() + 8), ElementsAre(0, 1, 4, 5, 16, 17, 20, 21));
  EXPECT_NE(ordered, shuffled);
  EXPECT_TRUE(std::is_permutation(ordered.begin(), ordered.end(), shuffled.begin(), shuffled.end()));
  std::map<Size, int> nodes_by_elements;
  for (Size node = 0; node < 64; ++node) ++nodes_by_elements[std::count(ordered.begin(), ordered.end(), node)];
  EXPECT_EQ(nodes_by_elements, (std::map<Size, int>{{1, 8}, {2, 24}, {4, 24}, {8, 8}}));
}

TEST(Patterns, ParticlesKeepTheirChargeAndCentre) {
  const Inputs inputs =
      inputs_of("kind: scatter, size: 800, values: ones, fused: true, indices: {pattern: particles, cells: 5}");
  const auto nodes = all_of<Size>(inputs.indices);
  const auto weights = all_of<double>(inputs.values);
  const auto positions = all_of<double>(inputs.particles->positions);
  for (int particle = 0; particle < 100; ++particle) {
    std::array<double, 4> moments{};
    for (int i = 8 * particle; i < 8 * particle + 8; ++i) {
      const std::array<Size, 4> terms{nodes[i] % 6, nodes[i] / 6 % 6, nodes[i] / 36, 1};
      for (int k = 0; k < 4; ++k) moments[k] += weights[i] * terms[k];
    }
    for (int axis = 0; axis < 3; ++axis) EXPECT_NEAR(moments[axis], positions[3 * particle + axis], 1e-12);
    EXPECT_NEAR(moments[3], 1, 1e-12);
  }
}

TEST(Patterns, ParticlesClusterAndSort) {
  const auto particles = [](const char* options) {
    return inputs_of(fmt::format("kind: scatter, size: 80000, indices: {{pattern: particles, cells: 16, {}}}", options))
        .indices;
  };
  const auto sorted = particles("distribution: clustered, order: sorted");
  EXPECT_GT(profile_indices(*sorted).hottest_share, 20 * profile_indices(*particles("order: random")).hottest_share);
  const auto nodes = all_of<Size>(sorted);
  for (std::size_t i = 8; i < nodes.size(); i += 8) ASSERT_LE(nodes[i - 8], nodes[i]);
}

TEST(Patterns, SegmentsCoverTheKeys) {
  EXPECT_THAT(all_of<Size>(inputs_of("kind: sort, size: 7, segments: 3").offsets), ElementsAre(0, 3, 6, 7));
  const auto offsets = all_of<Size>(inputs_of("kind: sort, size: 2^26, segments: mixed").offsets);
  EXPECT_EQ(std::pair(offsets.front(), offsets.back()), (std::pair<Size, Size>(0, 1 << 26)));
  EXPECT_EQ(std::adjacent_find(offsets.begin(), offsets.end(), std::greater_equal()), offsets.end());
}

TEST(Profile, CountsRunsAndTheHottestBin) {
  const IndexProfile profile =
      profile_indices(*inputs_of("kind: scatter, indices: {list: [4, 4, 4, 1, 4, 2, 2, 0]}").indices);
  EXPECT_EQ(std::tuple(profile.distinct, profile.hottest_share, profile.mean_run, profile.longest_run),
            std::tuple(4, 0.5, 1.6, 3));
}

}  // namespace
}  // namespace tally::app
