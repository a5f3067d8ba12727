#include "app/run/allocations.hpp"
#include "harness.hpp"
#include "oracle.hpp"
#include "tally/exact/reducer.hpp"
#include "tally/scatter/scatter.hpp"

namespace tally::test {
namespace {

constexpr int kinds = static_cast<int>(Terms::count);

template <class T>
void expect_exact(const Case<T>& problem, const std::vector<T>& wanted) {
  const bool too_many_for_compat = !detail::on_host<Exec> && problem.out.size() > 8192;  // docs/scatter_view.md
  for (const auto& row : app::strategies_of<T>(problem.kind)) {
    if (row.is(SumTraits::exact) && !(too_many_for_compat && row.name == "compat_exact")) {
      EXPECT_TRUE(same(run(row, problem), wanted)) << row.name;
    }
  }
}

/// Each bin gets terms of its own, of which one is what the output holds at first.
template <class T>
std::vector<T> deal(Case<T>& problem, int kind, int bins, int each, bool shuffled, std::mt19937_64& random) {
  std::vector<std::pair<int, T>> updates;
  std::vector<T> wanted;
  for (int bin = 0; bin < bins; ++bin) {
    const std::vector<T> terms =
        hard_terms<T>(static_cast<Terms>(kind < kinds ? kind : bin % kinds), 1 + random() % each, random);
    wanted.push_back(true_sum(terms));
    problem.out.push_back(terms[0]);
    for (std::size_t i = 1; i < terms.size(); ++i) updates.emplace_back(bin, terms[i]);
  }
  if (shuffled) std::shuffle(updates.begin(), updates.end(), random);
  for (const auto& [bin, term] : updates) {
    problem.indices.push_back(bin);
    problem.values.push_back(term);
  }
  return wanted;
}

template <class T>
class ExactProperty : public testing::Test {};
using FloatingTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactProperty, FloatingTypes);

TYPED_TEST(ExactProperty, ScatterAgreesWithMpfr) {
  std::mt19937_64 random(13);
  for (int kind = 0; kind <= kinds; ++kind) {
    for (const auto& [bins, each] : {std::pair{3, 16000}, {150, 500}, {700, 60}, {6000, 4}, {9000, 4}}) {
      SCOPED_TRACE(testing::Message() << "kind " << kind << ", " << bins << " bins");
      Case<TypeParam> problem;
      const auto wanted = deal(problem, kind, bins, each, random() % 4 != 0, random);
      expect_exact(problem, wanted);
    }
  }
}

TYPED_TEST(ExactProperty, ReduceAndGridAgreeWithMpfr) {
  std::mt19937_64 random(14);
  for (int kind = 0; kind < kinds; ++kind) {
    for (const int size : {1, 2, 5, 40, 1500, kind % 3 == 0 ? 400000 : 70000}) {  // the most gives 48 threads work
      SCOPED_TRACE(testing::Message() << "kind " << kind << ", " << size << " terms");
      Case<TypeParam> problem{
          .kind = Kind::reduce, .values = hard_terms<TypeParam>(static_cast<Terms>(kind), size, random), .out = {0}};
      const std::vector wanted{true_sum(problem.values)};
      expect_exact(problem, wanted);
      problem.kind = Kind::grid;
      problem.grid.extent[4] = std::ssize(problem.values);
      expect_exact(problem, wanted);
    }
  }
}

TYPED_TEST(ExactProperty, ASmallCapTakesMorePasses) {
  std::mt19937_64 random(15);
  for (const int kind : {0, kinds}) {
    Case<TypeParam> problem{.options = {.max_bytes = 20000}};
    const auto wanted = deal(problem, kind, 3000, 10, true, random);
    const Bound bound(problem);
    const app::AllocationMeter meter;
    row_named<TypeParam>(Kind::scatter, "exact").prepare(bound.operands, {})(problem.options);
    EXPECT_LE(meter.peak_bytes(), 20000);
    EXPECT_TRUE(same(bound.out(), wanted));
  }
}

template <class T>
struct AddTerm {
  Vector<T> terms;
  KOKKOS_FUNCTION void operator()(int i, Accumulator<T>& sum) const { sum += terms(i); }
};

TYPED_TEST(ExactProperty, TheReducerAgreesWithMpfr) {
  std::mt19937_64 random(16);
  for (int kind = 0; kind < kinds; ++kind) {
    const std::vector terms = hard_terms<TypeParam>(static_cast<Terms>(kind), 3000, random);
    TypeParam total = 0;
    Kokkos::parallel_reduce("test", terms.size(), AddTerm<TypeParam>{on_device(terms)}, ExactSum(total));
    EXPECT_TRUE(same<TypeParam>({total}, {true_sum(terms)})) << "kind " << kind;
  }
}

TYPED_TEST(ExactProperty, AnAccumulatorCarriesPastItsCapacity) {
  std::mt19937_64 random(17);
  for (int trial = 0; trial < 200; ++trial) {
    const TypeParam term = hard_terms<TypeParam>(Terms::whole_range, 1, random)[0];
    Accumulator<TypeParam> sum;
    sum += term;
    for (int doubling = 0; doubling < 50; ++doubling) sum += Accumulator(sum);
    EXPECT_EQ(sum.value(), std::ldexp(term, 50));
  }
}

TEST(ExactCases, OrderDoesNotChangeTheBits) {
  Case<float> problem{.indices = std::vector<std::int64_t>(4000), .out = {0}};
  for (int i = 0; i < 1000; ++i) problem.values.insert(problem.values.end(), {1e8, 1, -1e8, 1});
  expect_exact<float>(problem, {2000});
  problem.kind = Kind::reduce;
  expect_exact<float>(problem, {2000});
}

TEST(ExactCases, AZeroIsPositive) {
  expect_exact<double>({.indices = {0, 1, 1}, .values = {-0.0, 3, -3}, .out = {-0.0, 0}}, {0.0, 0.0});
  expect_exact<double>({.kind = Kind::reduce, .values = {-0.0, -0.0}, .out = {1}}, {0.0});
}

/// The first items give three terms each, so that a warp's lanes go together, and the others from none to three.
struct EmitProducts {
  static constexpr Size items = 5000;
  const double* factors;
  Size bins;
  template <class Sink>
  KOKKOS_FUNCTION void operator()(Size i, Sink& sink) const {
    if (i < items / 2 || i % 2 == 0) {
      sink(i * 7919 % bins * 2, factors[i] * factors[i + 1]);
      sink(i * 7919 % bins * 2 + 1, -factors[i]);
    }
    if (i < items / 2 || i % 3 == 0) sink(i * 31 % bins * 2, factors[i] * factors[i]);
  }
};

TEST(ExactCases, AFunctorsProductIsRoundedBeforeItIsAdded) {
  std::mt19937_64 random(18);
  const std::vector factors = hard_terms<double>(Terms::ordinary, EmitProducts::items + 1, random);
  const Vector<double> device_factors = on_device(factors);
  for (const Size bins : {2, 40000}) {  // in a team's scratch, and too many for it
    std::vector<std::vector<double>> terms(2 * bins);
    auto list = [&](Size bin, double value) { terms[bin].push_back(value); };
    for (Size i = 0; i < EmitProducts::items; ++i) EmitProducts{factors.data(), bins}(i, list);
    // Starting from minus the rounded sum leaves only the low bits, where a fused product would show.
    std::vector<double> start, wanted;
    for (std::vector<double>& own : terms) {
      own.push_back(start.emplace_back(-true_sum(own)));
      wanted.push_back(true_sum(own));
    }
    const Vector<double> out = on_device(start);
    scatter_add(Exec{}, EmitProducts::items, EmitProducts{device_factors.data(), bins}, out, Exact{});
    EXPECT_TRUE(same(on_host(out), wanted)) << bins << " bins";
  }
}

struct TwoValues {
  template <class Sink>
  KOKKOS_FUNCTION void operator()(Size, Sink& sink) const {
    sink(0, 1.0, 2.0);
  }
};

TEST(SinkDeathTest, TakesOneValueForEachComponent) {
  if (!app::runs_on_host) GTEST_SKIP() << "a GPU reports an abort in its own way";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const int components : {1, 3}) {
    const Kokkos::View<double**> out("out", 1, components);
    EXPECT_DEATH(scatter_add(Exec{}, 1, TwoValues{}, out, Atomic{}), "one value for each component");
  }
}

}  // namespace
}  // namespace tally::test
