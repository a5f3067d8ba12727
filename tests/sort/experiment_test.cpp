// The driver's side of a sort: that its verifier can fail, and what it skips.
#include "app/run/sort/experiment.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "app/run/sort/verify.hpp"
#include "harness.hpp"

namespace tally::sort_test {
namespace {

using Doubles = std::vector<double>;
using testing::HasSubstr;

/// What the verifier says of `output`, which it gets in two pieces.
std::string fault_of(Doubles input, Doubles output, const Positions& offsets, const Positions& payload = {},
                     app::SortOrder order = {}) {
  const Positions positions = payload.empty() ? Positions{} : Positions{0, 1, 2, 3};
  app::SortSummary before(offsets), after(offsets, order);
  before.add(std::span(input), positions);
  const std::size_t half = output.size() / 2, payload_half = payload.size() / 2;
  after.add(std::span(output).first(half), std::span(payload).first(payload_half));
  after.add(std::span(output).subspan(half), std::span(payload).subspan(payload_half));
  return after.fault(before);
}

TEST(SortVerifier, PassesOnlyTheSortedKeys) {
  const Doubles input{4, 2, 3, 1};
  EXPECT_EQ(fault_of(input, {1, 2, 3, 4}, {0, 4}), "");
  EXPECT_THAT(fault_of(input, {1, 2, 2, 4}, {0, 4}), HasSubstr("repeated"));
  EXPECT_THAT(fault_of(input, {0, 0, 0, 0}, {0, 4}), HasSubstr("lost"));
  EXPECT_THAT(fault_of(input, {1, 3, 2, 4}, {0, 4}), HasSubstr("position 2"));  // between the pieces
  EXPECT_THAT(fault_of(input, {1, 2, 4, 3}, {0, 4}), HasSubstr("position 3"));
}

TEST(SortVerifier, KnowsTheOrderOfZerosAndNaNs) {
  const double nan = std::nan(""), minus_nan = std::copysign(nan, -1);
  const Doubles sorted{-0.0, 0.0, nan, minus_nan};
  EXPECT_EQ(fault_of(sorted, sorted, {0, 4}), "");
  EXPECT_THAT(fault_of(sorted, {0.0, -0.0, nan, minus_nan}, {0, 4}), HasSubstr("position 1"));
  EXPECT_THAT(fault_of(sorted, {minus_nan, -0.0, 0.0, nan}, {0, 4}), HasSubstr("position 1"));
  EXPECT_THAT(fault_of(sorted, {-0.0, 0.0, minus_nan, nan}, {0, 4}), HasSubstr("position 3"));
}

TEST(SortVerifier, KeepsKeysInTheirSegmentsAndWithTheirPayloads) {
  const Doubles input{4, 2, 3, 1};
  EXPECT_EQ(fault_of(input, {2, 4, 1, 3}, {0, 2, 4}), "");
  EXPECT_THAT(fault_of(input, {1, 2, 3, 4}, {0, 2, 4}), HasSubstr("out of their segment"));
  EXPECT_THAT(fault_of(input, {2, 4, 1, 3}, {0, 2}), HasSubstr("out of their segment"));
  EXPECT_EQ(fault_of(input, {1, 2, 3, 4}, {0, 4}, {3, 1, 2, 0}), "");
  EXPECT_THAT(fault_of(input, {1, 2, 3, 4}, {0, 4}, {3, 2, 1, 0}), HasSubstr("parted"));
}

TEST(SortVerifier, ChecksStabilityWhereAsked) {
  const Doubles input{2, 1, 2, 2}, sorted{1, 2, 2, 2};
  EXPECT_EQ(fault_of(input, sorted, {0, 4}, {1, 0, 2, 3}, {.stable = true}), "");
  EXPECT_EQ(fault_of(input, sorted, {0, 4}, {1, 2, 0, 3}), "");
  EXPECT_THAT(fault_of(input, sorted, {0, 4}, {1, 2, 0, 3}, {.stable = true}),
              HasSubstr("places, the first at position 2"));
  EXPECT_THAT(fault_of(input, sorted, {0, 4}, {1, 0, 3, 2}, {.stable = true}),
              HasSubstr("places, the first at position 3"));
}

TEST(SortVerifier, KnowsTheDescendingOrder) {
  const double nan = std::nan("");
  const Doubles sorted{1, 0.0, -0.0, nan};
  const auto fault = [&](const Doubles& output) { return fault_of(sorted, output, {0, 4}, {}, {.descending = true}); };
  EXPECT_EQ(fault(sorted), "");
  EXPECT_THAT(fault({1, -0.0, 0.0, nan}), HasSubstr("position 2"));
  EXPECT_THAT(fault({nan, 1, 0.0, -0.0}), HasSubstr("position 1"));
  EXPECT_THAT(fault({0.0, -0.0, 1, nan}), HasSubstr("position 2"));
}

TEST(SortVerifier, CountsTheDamageOfARace) {
  Doubles before{5, 1, 2, 3, 3}, after{1, 1, 1, 3, 3};
  const app::RaceDamage damage = app::race_damage(std::span(before), std::span(after));
  EXPECT_EQ(damage.lost, 2);
  EXPECT_EQ(damage.repeated, 2);
}

/// Descending doubles that end with `last`.
class Descending final : public app::Column {
 public:
  Descending(Size size, double last) : size_(size), last_(last) {}
  [[nodiscard]] Size size() const override { return size_; }
  void fill(Size first, app::Span out) const override {
    for (double& key : out.as<double>()) key = ++first == size_ ? last_ : size_ - first;
  }

 private:
  Size size_;
  double last_;
};

app::Measurement measure_sort(const char* strategy, bool named, Size size, double last) {
  app::Inputs inputs;
  inputs.kind = app::Kind::sort;
  inputs.size = size;
  inputs.values = std::make_shared<Descending>(size, last);
  return app::prepare_sort(inputs)->measure({.strategy = strategy, .named = named, .samples = 1});
}

TEST(SortExperiment, SkipsTheBaselineOnKeysThatItOrdersOtherwise) {
  EXPECT_EQ(measure_sort("kokkos", true, 100, 0).status, app::Status::pass);
  for (const double last : {-0.0, std::nan("")}) {
    EXPECT_THAT(measure_sort("kokkos", true, 100, last).reason, HasSubstr("NaN or -0"));
    EXPECT_EQ(measure_sort("auto", true, 100, last).status, app::Status::pass);
  }
}

TEST(SortExperiment, ReportsARaceAsOne) {
  const app::Measurement result = measure_sort("racy", true, 500, 0);
  EXPECT_EQ(result.status, app::Status::racy);
  EXPECT_THAT(result.reason, HasSubstr("lost"));
}

TEST(SortExperiment, AllSkipsOddEvenWhereItWouldTakeMinutes) {
  EXPECT_EQ(measure_sort("odd_even", false, 1000, 0).status, app::Status::pass);
  const app::Measurement result = measure_sort("odd_even", false, app::longest_quadratic() + 1, 0);
  EXPECT_EQ(result.status, app::Status::skipped);
  EXPECT_THAT(result.reason, HasSubstr("quadratic"));
}

}  // namespace
}  // namespace tally::sort_test
