#include "tally/reduce/reduce.hpp"

#include "harness.hpp"

namespace tally::test {
namespace {

template <class T>
void expect_right_total(Case<T> problem, Size size, std::mt19937_64& random) {
  SCOPED_TRACE(testing::Message() << size << " values, op " << static_cast<int>(problem.op));
  problem.kind = Kind::reduce;
  problem.values = small_numbers<T>(size, random);
  if (size > 0) problem.values[random() % 2 * (size - 1)] = problem.op == Operation::min ? -99 : 99;
  problem.out = {1234};  // overwritten
  T wanted = app::with_operation(problem.op, []<class Op>(Op) { return Op::template identity<T>(); });
  for (const T value : problem.values) wanted = combined(problem.op, wanted, value);
  expect_everywhere(problem, {wanted});
}

template <class T>
class Reduce : public testing::Test {};
TYPED_TEST_SUITE(Reduce, SummableTypes);

TYPED_TEST(Reduce, AgreesWithALoop) {
  std::mt19937_64 random(7);
  for (const Size size : {0, 1, 3, 31, 33, 257, 512, 1025, 4096, 16385, 32769, 65537, 300001}) {
    for (const Operation op : {Operation::sum, Operation::min, Operation::max}) {
      expect_right_total<TypeParam>(
          {.op = op, .spacing = random() % 4 == 0 ? 3 : 1, .shift = static_cast<int>(random() % 4)}, size, random);
    }
  }
}

TEST(ReduceTeams, AnyTeamSize) {
  std::mt19937_64 random(8);
  for (const int team_size : team_sizes) {
    for (const Size size : {101, 70001})
      expect_right_total<double>({.options = {.team_size = team_size}}, size, random);
  }
}

// A host's `auto` and `exact` use no teams, so the GPU's kernels are called directly here.
TEST(ReduceTeams, TheGpuKernelsOnAnyBackend) {
  std::mt19937_64 random(9);
  std::vector<float> values = small_numbers<float>(90001, random);
  const auto wanted = static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0));
  const Vector<float> plain = on_device(values), result("result", 2);
  values.insert(values.begin() + 5000, {1e30F, 1e-30F, 1e10F, -1e30F, -1e-30F, -1e10F});
  const Vector<float> spilling = on_device(values);
  for (const int team_size : team_sizes) {
    detail::call("test", Exec{}, "test", {.team_size = team_size}, 1 << 20, [&](const detail::Context<Exec>& context) {
      detail::reduce_in_teams<Sum>(context, detail::readable<Exec>(plain), result.data());
      detail::reduce_exactly_in_teams<float>(context, detail::readable<Exec>(spilling), result.data() + 1, nullptr);
    });
    EXPECT_THAT(on_host(result), ElementsAre(wanted, wanted));
  }
}

TEST(ReduceCases, NanAndMinusZero) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (const Size size : {3, 1000}) {
    std::vector<double> values(size);
    values[1] = -0.0;
    expect_everywhere<double>({.kind = Kind::reduce, .op = Operation::min, .values = values, .out = {1}}, {-0.0});
    expect_everywhere<double>({.kind = Kind::reduce, .op = Operation::max, .values = values, .out = {1}}, {0.0});
    values[2] = -nan;
    expect_everywhere<double>({.kind = Kind::reduce, .op = Operation::max, .values = values, .out = {1}}, {nan});
  }
}

TEST(ReduceCases, FloatsDoNotStall) {
  const Case<float> problem{.kind = Kind::reduce, .values = std::vector<float>(20'000'000, 1), .out = {0}};
  EXPECT_THAT(run("auto", problem), ElementsAre(20'000'000));
  EXPECT_THAT(run("exact", problem), ElementsAre(20'000'000));
}

TEST(ReduceCases, AVariableTakesTheResultOfAViewOfAnyRank) {
  const Kokkos::View<float**> values("values", 3, 5);
  Kokkos::deep_copy(values, 2);
  float total = -1;
  EXPECT_EQ(reduce(Exec{}, values, total).strategy, "auto");
  EXPECT_EQ(total, 30);
  const auto with_gaps = Kokkos::subview(values, std::pair(0, 2), std::pair(0, 2));
  EXPECT_THAT([&] { reduce(Exec{}, with_gaps, total); }, ThrowsMessage<std::invalid_argument>(HasSubstr("has gaps")));
}

}  // namespace
}  // namespace tally::test
