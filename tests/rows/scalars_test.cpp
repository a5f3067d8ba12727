// The partition and the exact sums of scalars, on the build's own backend.
#include "scalars.hpp"

#include "calls.hpp"

namespace tally::test::rows {
namespace {

class ManyBins : public testing::Test {
 protected:
  std::mt19937_64 random{50};
  static constexpr Size scale = detail::on_host<Exec> ? 100000 : 5000000;
};

TEST_F(ManyBins, PartitionTakesAnyPattern) {
  for (const Pattern pattern :
       {Pattern::uniform, Pattern::sorted, Pattern::zipf, Pattern::one_bin, Pattern::with_bad}) {
    for (const Size bins : {Size{1}, Size{777}, scale * 3})
      check_partition<Sum, float>(Partition{}, pattern, scale, bins, random);
    check_partition<Max, float>(Partition{}, pattern, scale, scale, random);
    check_partition<Sum, double>(Partition{}, pattern, scale, scale, random);
  }
}

TEST_F(ManyBins, PartitionTakesBatchesUnderACap) {
  const std::size_t cap = 5 * scale;
  whole_numbers<Sum, float>(make_indices(Pattern::uniform, scale, scale, random), scale, random)
      .check([&](auto indices, auto values, auto out) {
        const auto call = [&](Options options) {
          options.max_bytes = cap;
          scatter_add(Exec{}, indices, values, out, Partition{}, options);
        };
        EXPECT_LE(workspace_bytes(call), cap + 4096);
        call({});
      });
}

TEST_F(ManyBins, AutoPartitionsScatteredUpdates) {
  constexpr Size bins = 20000000;
  for (const Pattern pattern : {Pattern::uniform, Pattern::half_in_one, Pattern::sorted}) {
    whole_numbers<Sum, float>(make_indices(pattern, std::max(scale, bins / 15), bins, random), bins, random)
        .check([&](auto indices, auto values, auto out) {
          Workspace workspace(Exec{});
          const Report report = scatter_add(Exec{}, indices, values, out, Auto{}, {.workspace = &workspace});
          if (detail::on_host<Exec>) {
            EXPECT_EQ(report.strategy == Partition::name, pattern == Pattern::uniform);
          }
        });
  }
}

TEST_F(ManyBins, AutoTakesShortCalls) {
  for (const Pattern pattern : {Pattern::clustered, Pattern::half_in_one, Pattern::with_bad}) {
    check_partition<Sum, float>(Auto{}, pattern, 9001, 5000, random);
    check_partition<Max, float>(Auto{}, pattern, 140001, 5000, random);
  }
}

TEST_F(ManyBins, FloatsOfAnySizeAddUp) { check_fixed_point(scale, random); }

TEST_F(ManyBins, ExactAgreesWithMpfr) {
  for (const Spread& spread : spreads(scale)) {
    check_exact_scalars<float>(spread, random);
    check_exact_scalars<double>(spread, random);
  }
}

TEST_F(ManyBins, ExactsMemoryFollowsTheUpdates) {
  const Kokkos::View<float*, Exec> values("values", 50000), out("out", 1 << 24);
  const Kokkos::View<int*, Exec> indices("indices", values.size());
  EXPECT_LT(
      workspace_bytes([&](const Options& options) { scatter_add(Exec{}, indices, values, out, Exact{}, options); }),
      out.size() * sizeof(float) / 2);
}

#if defined(KOKKOS_ENABLE_CUDA)
TEST_F(ManyBins, AGraphHoldsAutoAndExact) {
  const Exec exec = Kokkos::Experimental::partition_space(Exec{}, std::vector{1})[0];
  const auto in_graph = [&](auto strategy) {
    return [&, strategy](auto indices, auto values, auto out) {
      Workspace workspace(exec);
      const decltype(out) spare("spare", out.size());
      Kokkos::fence();
      scatter_add(exec, indices, values, spare, strategy, {.workspace = &workspace});
      exec.fence();
      replay_in_graph(exec, [&] { scatter_add(exec, indices, values, out, strategy, {.workspace = &workspace}); });
    };
  };
  whole_numbers<Sum, float>(make_indices(Pattern::uniform, scale, scale, random), scale, random)
      .check(in_graph(Auto{}));
  for (const Spread& spread : spreads(scale / 2)) hard_scalars<float>(spread, random).check(in_graph(Exact{}));
  hard_scalars<float>(spreads(scale / 9)[3], random).check([&](auto indices, auto values, auto out) {
    Workspace workspace(exec);
    add_emitted_exactly(exec, indices, values, decltype(out)("spare", out.size()), {.workspace = &workspace});
    exec.fence();
    replay_in_graph(exec, [&] { add_emitted_exactly(exec, indices, values, out, {.workspace = &workspace}); });
  });
}
#endif

}  // namespace
}  // namespace tally::test::rows
