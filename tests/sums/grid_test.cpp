#include "tally/grid/grid.hpp"

#include "harness.hpp"

namespace tally::test {
namespace {

/// Bit a of `keep` stands for dims[a].
app::GridPart grid_of(const std::vector<Size>& dims, unsigned keep) {
  app::GridPart grid;
  const std::size_t first = app::GridPart::axes - dims.size();
  std::ranges::copy(dims, grid.extent + first);
  std::ranges::copy(dims, grid.whole + first);
  grid.keep = keep << first;
  return grid;
}

/// A grid of small numbers, or of its indices' sums, and what it must give.
template <class T>
std::vector<T> fill_in(Case<T>& problem, std::mt19937_64& random) {
  const app::GridPart& grid = problem.grid;
  Size points = 1, outputs = 1;
  for (int a = 0; a < app::GridPart::axes; ++a) {
    points *= grid.extent[a];
    outputs *= (grid.keep >> a & 1) != 0 ? grid.extent[a] : 1;
  }
  problem.kind = Kind::grid;
  problem.values = small_numbers<T>(points, random);
  problem.out = small_numbers<T>(outputs, random);
  std::vector<T> wanted = problem.out;
  for (Size i = 0; i < points; ++i) {
    Size output = 0, stride = 1, index_sum = 0, rest = i;
    for (int a = app::GridPart::axes - 1; a >= 0; rest /= grid.extent[a--]) {
      index_sum += rest % grid.extent[a];
      if ((grid.keep >> a & 1) == 0) continue;
      output += rest % grid.extent[a] * stride;
      stride *= grid.extent[a];
    }
    wanted[output] =
        combined(problem.op, wanted[output], problem.function ? static_cast<T>(index_sum) : problem.values[i]);
  }
  return wanted;
}

const std::vector<std::vector<Size>> shapes{{0, 3},       {1},         {5000},      {1, 1},     {7, 1},
                                            {3, 8200},    {8200, 4},   {9001, 3},   {130, 260}, {2, 2, 128},
                                            {600, 5, 12}, {9, 31, 64}, {3, 4, 5, 6}};

template <class T>
class GridSum : public testing::Test {};
TYPED_TEST_SUITE(GridSum, SummableTypes);

TYPED_TEST(GridSum, AgreesWithALoopForEverySetOfAxes) {
  std::mt19937_64 random(10);
  for (const auto& dims : shapes) {
    for (unsigned keep = 0; keep < 1U << dims.size(); ++keep) {
      SCOPED_TRACE(testing::PrintToString(dims) + " keep " + std::to_string(keep));
      Case<TypeParam> problem{.op = static_cast<Operation>(random() % 2 * (1 + random() % 2)),
                              .shift = random() % 4 == 0 ? 1 : 0,
                              .grid = grid_of(dims, keep)};
      if (random() % 3 == 0 && !std::is_same_v<TypeParam, float>) problem.function = app::Function::index_sum;
      const std::vector<TypeParam> wanted = fill_in(problem, random);
      expect_everywhere(problem, wanted);
    }
  }
}

TEST(GridTeams, AnyTeamSize) {
  std::mt19937_64 random(11);
  for (const int team_size : team_sizes) {
    for (const unsigned keep : {0, 2, 5}) {
      Case<float> problem{.grid = grid_of({3, 5, 301}, keep), .options = {.team_size = team_size}};
      if (keep == 5) problem.grid = grid_of({2, 700, 4}, keep);
      const std::vector<float> wanted = fill_in(problem, random);
      expect_everywhere(problem, wanted);
    }
  }
}

/// A host's `auto` uses no teams, so this calls the GPU's kernel on any backend.
struct InTeams {
  static constexpr std::string_view name = "in_teams";
};

template <class Op, class Terms, class T>
void run_grid(InTeams, const detail::Context<Exec>& context, const detail::Grid& grid, const Terms& terms,
              detail::Array<T> out) {
  detail::accumulate_in_teams<Op>(context, grid, terms, out);
}

TEST(GridTeams, TheGpuKernelOnAnyBackend) {
  using Three = Kokkos::View<float***, Kokkos::LayoutRight>;
  std::mt19937_64 random(12);
  for (const int team_size : team_sizes) {
    for (const std::vector<Size>& dims : {std::vector<Size>{3, 2, 1028}, {2, 333, 3}, {150, 3, 8}}) {
      for (unsigned keep = 0; keep < 7; ++keep) {
        Case<float> problem{.grid = grid_of(dims, keep)};
        const std::vector<float> wanted = fill_in(problem, random);
        if (team_size == 48 && wanted.size() > 100) continue;  // 48 threads on a few cores take long over barriers
        const Vector<float> values = on_device(problem.values), out = on_device(problem.out);
        const auto kept = [&](int a) { return (keep >> a & 1) != 0 ? dims[a] : 1; };
        accumulate(Exec{}, {dims[0], dims[1], dims[2]}, Keep{keep}, Three(values.data(), dims[0], dims[1], dims[2]),
                   Three(out.data(), kept(0), kept(1), kept(2)), InTeams{}, {.team_size = team_size});
        EXPECT_TRUE(same(on_host(out), wanted))
            << testing::PrintToString(dims) << " keep " << keep << ", team " << team_size;
      }
    }
  }
}

TEST(GridCases, NoTileSkipsWork) {
  const auto ones = [](const std::vector<Size>& dims) {
    return Case<float>{.kind = Kind::grid, .out = {0}, .grid = grid_of(dims, 0), .function = app::Function::one};
  };
  expect_everywhere<float>(ones({2, 2, 128}), {512});
  expect_everywhere<float>(ones({70000, 2, 2}), {280000});
}

TEST(GridCases, WideResults) {
  std::vector<double> wanted(2374);
  for (int j = 0; j < 2374; ++j) wanted[j] = 4 * j + 6;
  expect_everywhere<double>({.kind = Kind::grid,
                             .out = std::vector<double>(2374),
                             .grid = grid_of({4, 2374}, 2),
                             .function = app::Function::index_sum},
                            wanted);
}

TEST(GridCases, AMiddleAxis) {
  std::vector<std::int32_t> values(24);
  std::iota(values.begin(), values.end(), 0);
  expect_everywhere<std::int32_t>(
      {.kind = Kind::grid, .values = values, .out = {0, 0, 0}, .grid = grid_of({2, 3, 4}, 2)}, {60, 92, 124});
}

TEST(GridCases, FourOutputsFromOneEvaluation) {
  constexpr Size rows = 5, columns = 300;
  for (const unsigned keep : {1, 2}) {
    app::GridPart grid = grid_of({rows, columns, 4}, keep | 4);
    grid.last_axis = 3;
    const app::FourProducts<double> products{app::Angles<double>(grid), {}};
    std::vector<double> wanted(4 * (keep == 1 ? rows : columns));
    for (Size i = 0; i < rows * columns * 4; ++i) {
      const Size row = i / 4 / columns, column = i / 4 % columns;
      wanted[4 * (keep == 1 ? row : column) + i % 4] += products(row, column)[i % 4];
    }
    const Case<double> problem{.kind = Kind::grid,
                               .out = std::vector<double>(wanted.size()),
                               .grid = grid,
                               .function = app::Function::four_products};
    for_rows<double>(Kind::grid, [&](const auto& row) {
      EXPECT_THAT(run(row, problem), testing::Pointwise(testing::DoubleNear(1e-11), wanted));
    });
  }
}

TEST(GridViews, EitherLayoutIntoASliceWithGaps) {
  std::vector<float> numbers(24);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Vector<float> values = on_device(numbers), all = on_device(std::vector<float>(18, 1));
  const Kokkos::View<float***, Kokkos::LayoutLeft> left(values.data(), 2, 3, 4);  // left(i, j, k) = i + 2 j + 6 k
  const auto slice =
      Kokkos::subview(Kokkos::View<float***, Kokkos::LayoutRight>(all.data(), 2, 3, 3), Kokkos::ALL, 1, Kokkos::ALL);
  accumulate(Exec{}, {2, 3, 4}, keep<0, 1>, left, slice);
  EXPECT_THAT(on_host(all), ElementsAre(1, 1, 1, 37, 45, 53, 1, 1, 1, 1, 1, 1, 41, 49, 57, 1, 1, 1));
}

TEST(GridViews, RowTotalsMayGoInAColumnOfTheSameView) {
  const Vector<float> all = on_device(std::vector<float>{1, 2, 0, 3, 4, 0});
  const Kokkos::View<float**, Kokkos::LayoutRight> table(all.data(), 2, 3);
  const auto values = Kokkos::subview(table, Kokkos::ALL, std::pair(0, 2));
  accumulate(Exec{}, {2, 2}, keep<0>, values, Kokkos::subview(table, Kokkos::ALL, 2));
  EXPECT_THAT([&] { accumulate(Exec{}, {2, 2}, keep<0>, values, Kokkos::subview(table, Kokkos::ALL, 1)); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("overlaps")));
  EXPECT_THAT(on_host(all), ElementsAre(1, 2, 3, 3, 4, 7));
}

TEST(GridViews, SizeMistakesAreQuoted) {
  const Kokkos::View<float**> values("values", 2, 3);
  const Vector<float> out("out", 3);
  const auto refusal = [](const char* text) { return ThrowsMessage<std::invalid_argument>(HasSubstr(text)); };
  EXPECT_THAT([&] { accumulate(Exec{}, {2, 3}, keep<0>, values, out); },
              refusal("the output is 3, but the kept axes and components make 2"));
  EXPECT_THAT([&] { accumulate(Exec{}, {2, 4}, keep<1>, values, out); },
              refusal("extent 4 in the grid but 3 in the View"));
  EXPECT_THAT([&] { accumulate(Exec{}, {2, 3}, keep<2>, values, out); }, refusal("axis 2 is kept, but the grid has 2"));
}

}  // namespace
}  // namespace tally::test
