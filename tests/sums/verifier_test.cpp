// The driver's verification and timing, shown to fail where they should.
#include "app/data/gathering.hpp"
#include "app/run/sums/experiment.hpp"
#include "app/run/sums/gather_experiment.hpp"
#include "app/run/trial.hpp"
#include "harness.hpp"
#include "oracle.hpp"

namespace tally::test {
namespace {

using app::Measurement;
using app::Status;

class Computed final : public app::Column {
 public:
  Computed(Size size, std::function<double(Size)> element) : size_(size), element_(std::move(element)) {}
  [[nodiscard]] Size size() const override { return size_; }
  void fill(Size first, app::Span out) const override {
    for (Size i = 0; i < out.size; ++i) {
      double element = element_(first + i);
      app::convert(std::span(&element, 1), out.subspan(i, 1));
    }
  }

 private:
  Size size_;
  std::function<double(Size)> element_;
};

app::SumExperiment scatter_of(Size size, Size bins, const std::function<double(Size)>& value) {
  app::Inputs inputs;
  inputs.kind = Kind::scatter;
  inputs.type = app::Type::f32;
  inputs.size = size;
  inputs.bins = bins;
  inputs.values = std::make_shared<Computed>(size, value);
  inputs.indices = std::make_shared<Computed>(size, [bins](Size i) { return static_cast<double>(i % bins); });
  return {inputs, app::Part(inputs)};
}

double one(Size) { return 1; }

/// `auto`, after `spoil` has had the operands.
app::Prepare spoilt(void (*spoil)(app::AnyOperands&), Kind kind = Kind::scatter) {
  return [=](const app::AnyOperands& operands, const Options&) {
    return [=, &operands](const Options& options) {
      app::AnyOperands changed = operands;
      spoil(changed);
      return app::prepare_call(kind, "auto", changed, options)(options);
    };
  };
}
const app::SumTraits plain{"spoilt", "", "", 0};

void spoil_nothing(app::AnyOperands&) {}
void drop_all(app::AnyOperands& operands) { std::get<0>(operands.indices).rows = operands.values.array.rows = 0; }
void drop_the_last(app::AnyOperands& operands) { std::get<0>(operands.indices).rows = --operands.values.array.rows; }
/// With indices 0, 1, 0, 1 and so on, this swaps the two bins.
void swap_two_bins(app::AnyOperands& operands) {
  std::vector<std::int32_t> swapped(operands.values.array.rows);
  for (std::size_t i = 0; i < swapped.size(); ++i) swapped[i] = 1 - static_cast<std::int32_t>(i % 2);
  app::to_device<std::int32_t>(const_cast<std::int32_t*>(std::get<0>(operands.indices).data), swapped);
}

const app::Settings once{.strategy = "", .samples = 1};

TEST(Verifier, PassesARightStrategyAndFailsZeros) {
  auto experiment = scatter_of(1000, 7, one);
  EXPECT_EQ(experiment.measure(plain, spoilt(spoil_nothing), once).status, Status::pass);
  EXPECT_EQ(experiment.measure(plain, spoilt(drop_all), once).status, Status::fail);
}

TEST(Verifier, FailsSwappedBinsThatHaveEqualSums) {
  const Measurement result = scatter_of(1000, 2, one).measure(plain, spoilt(swap_two_bins), once);
  EXPECT_EQ(result.error, 0);
  EXPECT_EQ(result.status, Status::fail);
}

TEST(Verifier, TellsOneLostUpdateFromRounding) {
  auto experiment = scatter_of(20'000'000, 1, one);
  const Measurement dropping = experiment.measure(plain, spoilt(drop_the_last), once);
  EXPECT_EQ(dropping.status, Status::fail);
  EXPECT_LT(dropping.error, 1e-6);
  const Measurement stalling = experiment.measure({.strategy = app::runs_on_host ? "serial" : "atomic", .samples = 1});
  EXPECT_EQ(stalling.status, Status::inaccurate);
  EXPECT_NEAR(stalling.error, 1 - 16777216.0 / 20e6, 1e-6);
}

/// 100 updates that read 7 rows of 3 ones, and for a scatter write 7.
app::Inputs gathering_of(Kind kind) {
  app::Inputs inputs;
  inputs.kind = kind;
  inputs.type = app::Type::f32;
  inputs.size = 100;
  inputs.bins = 7;
  inputs.components = 3;
  inputs.indices = std::make_shared<Computed>(100, [](Size i) { return static_cast<double>(i % 7); });
  inputs.gathering = {7, std::make_shared<Computed>(21, one), inputs.indices, nullptr};
  inputs.values = app::gathered_values(inputs);
  return inputs;
}

void read_the_first_row(app::AnyOperands& operands) { operands.values.array.row_stride = 0; }
void leave_the_last_row(app::AnyOperands& operands) { std::get<0>(operands.indices).rows = --operands.out.array.rows; }

TEST(Verifier, FailsWrongSourcesWhoseRowsAreEqual) {
  const app::Inputs inputs = gathering_of(Kind::scatter);
  app::SumExperiment experiment(inputs, app::Part(inputs));
  EXPECT_EQ(experiment.measure(plain, spoilt(spoil_nothing), once).status, Status::pass);
  const Measurement result = experiment.measure(plain, spoilt(read_the_first_row), once);
  EXPECT_EQ(result.error, 0);
  EXPECT_EQ(result.status, Status::fail);
}

TEST(Verifier, FailsAGatherThatLeavesARowOut) {
  app::GatherExperiment experiment(gathering_of(Kind::gather));
  EXPECT_EQ(experiment.measure(spoilt(spoil_nothing, Kind::gather), once).status, Status::pass);
  const Measurement result = experiment.measure(spoilt(leave_the_last_row, Kind::gather), once);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.reason, "output 297 is 0, not 1");
}

TEST(Verifier, FailsACallThatKeepsQuietAboutABadIndex) {
  const auto quiet = [](const app::AnyOperands& operands, const Options&) -> app::Call {
    return [&](const Options&) { return app::prepare_call(Kind::gather, "auto", operands, {})({}); };
  };
  for (const auto rule : {app::OutOfRange::count, app::OutOfRange::raise}) {
    app::Inputs inputs = gathering_of(Kind::gather);
    inputs.indices = inputs.gathering->sources =
        std::make_shared<Computed>(100, [](Size i) { return i == 4 ? -1 : 0; });
    inputs.values = app::gathered_values(inputs);
    inputs.out_of_range = rule;
    inputs.dropped = 1;
    inputs.first_dropped = 4;
    app::GatherExperiment experiment(inputs);
    EXPECT_EQ(experiment.measure(spoilt(spoil_nothing, Kind::gather), once).status, Status::pass);
    EXPECT_EQ(experiment.measure(quiet, once).status, Status::fail);
  }
}

TEST(Verifier, AnInaccurateAutoFails) {
  auto experiment = scatter_of(1000, 3, [](Size i) { return 1.0 / static_cast<double>(i + 1); });
  EXPECT_EQ(experiment.measure({.strategy = "auto", .samples = 1, .tolerance = 1e-30}).status, Status::fail);
  EXPECT_EQ(experiment.measure({.strategy = "atomic", .samples = 1, .tolerance = 1e-30}).status, Status::inaccurate);
  EXPECT_EQ(experiment.measure({.strategy = "exact", .samples = 1, .tolerance = 1e-30}).status, Status::pass);
}

template <class T>
app::Span span_of(const std::vector<T>& numbers) {
  return std::span(const_cast<T*>(numbers.data()), numbers.size());
}

template <class T>
app::Reference reference_of(const std::vector<Size>& places, const std::vector<T>& terms, Size bins, int width = 1,
                            Operation op = Operation::sum, app::Type output = app::type_of<T>) {
  const auto reader = [](const auto& all) {
    return [&all](Size first, app::Span out) { app::convert(span_of(all).subspan(first, out.size), out); };
  };
  return {op, output, bins * width, {app::type_of<T>, std::ssize(places), reader(places), reader(terms), width}};
}

template <class T>
void expect_reference_agrees_with_mpfr() {
  std::mt19937_64 random(19);
  for (const Size outputs : {Size{64}, Size{70000}}) {  // a table for each thread, and one for all
    std::vector<Size> places;
    std::vector<T> values, wanted(outputs);
    for (int output = 0; output < 64; ++output) {
      const std::vector terms =
          hard_terms<T>(static_cast<Terms>(output % static_cast<int>(Terms::count)), 1 + output * output, random);
      wanted[output] = true_sum(terms);
      values.insert(values.end(), terms.begin(), terms.end());
      places.resize(values.size(), output);
    }
    const app::Reference reference = reference_of(places, values, outputs);
    EXPECT_EQ(reference.first_difference(span_of(wanted)), "");
    wanted[8] = std::nextafter(wanted[8], T{1e9});
    EXPECT_THAT(reference.first_difference(span_of(wanted)), HasSubstr("output 8"));
  }
}

TEST(Verifier, ItsReferenceAgreesWithMpfr) {
  expect_reference_agrees_with_mpfr<float>();
  expect_reference_agrees_with_mpfr<double>();
}

TEST(Verifier, ItsErrorIsTheSameAtEveryScale) {
  for (const int exponent : {-1074, -700, -470, 0, 463, 700, 1021}) {
    const double unit = std::ldexp(1.0, exponent);
    const auto reference = reference_of<double>({0, 0}, {3 * unit, -4 * unit}, 1);  // a sum of -1, and a norm of 5
    EXPECT_EQ(reference.error(span_of(std::vector{-unit}), false), 0) << exponent;
    EXPECT_DOUBLE_EQ(reference.error(span_of(std::vector{7 * unit}), false), 1.6) << exponent;
  }
  for (const double large : {1.0, 0x1p600}) {  // the error counts from the true sum, not from its rounding
    EXPECT_EQ(reference_of<double>({0, 0}, {large, large * 0x1p-60}, 1).error(span_of(std::vector{large}), false),
              0x1p-60);
  }
}

TEST(Verifier, RoundsASumOnceToASixteenBitType) {
  for (const auto& [type, half_step] : {std::pair{app::Type::f16, 0x1p-11}, {app::Type::bf16, 0x1p-8}}) {
    // A tie, which goes to the even number, and a sum that only a second rounding would take for one.
    const auto reference =
        reference_of<double>({0, 0, 1, 1, 1}, {1, half_step, 1, half_step, 0x1p-80}, 2, 1, Operation::sum, type);
    const app::Buffer result(type, 2);
    app::convert(span_of<double>({1, 1 + 2 * half_step}), result.span());
    EXPECT_EQ(reference.first_difference(result.span()), "");
    app::convert(span_of<double>({1, 1}), result.span());
    EXPECT_THAT(reference.first_difference(result.span()), HasSubstr("output 1 is 1, not 1.00"));
  }
}

TEST(Verifier, KnowsEveryOperation) {
  const std::vector<Size> places{0, 0, 2, 0, -1, 2};
  const std::vector<Size> terms{-4, 7, -3, 7, 99, -4};
  for (const auto& [op, wanted] : {std::pair<Operation, std::vector<Size>>{Operation::product, {-196, 1, 12}},
                                   {Operation::max, {7, INT64_MIN, -3}},
                                   {Operation::argmax, {1, -1, 2}},
                                   {Operation::argmin, {0, -1, 5}}}) {
    const auto reference = reference_of(places, terms, 3, 1, op);
    EXPECT_EQ(reference.first_difference(span_of(wanted)), "") << name_of(op);
    EXPECT_THAT(reference.first_difference(span_of<Size>({wanted[0], wanted[1], 3})), HasSubstr("output 2 is 3"));
  }
  const auto mean = reference_of<float>({0, 2, 0}, {1, 5, 2}, 3, 1, Operation::mean);
  EXPECT_EQ(mean.first_difference(span_of<float>({1.5, 0, 5})), "");
  EXPECT_GT(mean.error(span_of<float>({3, 0, 5}), false), 0.1);
  const auto with_nan = reference_of<float>({0, 0, 0}, {5, NAN, NAN}, 1, 1, Operation::argmax, app::Type::i64);
  EXPECT_EQ(with_nan.first_difference(span_of<Size>({1})), "");
}

TEST(Verifier, JudgesEveryElementOfRowsThatAreReachedOrNot) {
  std::mt19937_64 random(5);
  for (const auto& [width, bins] : {std::pair{3, 50}, {5, 90000}, {100, 2000}, {16384, 9}}) {
    std::vector<Size> places(bins);
    for (Size& place : places) place = static_cast<Size>(random() % bins) - 1;  // the last bin is never reached
    const std::vector terms = small_numbers<float>(Size{bins} * width, random);
    std::vector<float> wanted(terms.size());
    for (Size i = 0; i < std::ssize(terms); ++i) {
      if (places[i / width] >= 0) wanted[places[i / width] * width + i % width] += terms[i];
    }
    const auto reference = reference_of(places, terms, bins, width);
    EXPECT_EQ(reference.first_difference(span_of(wanted)), "");
    EXPECT_EQ(reference.error(span_of(wanted), false), 0);
    for (const Size output : {std::ranges::max(places) * width + width - 1, std::ssize(wanted) - 1}) {
      std::vector spoilt = wanted;
      spoilt[output] += 1;
      EXPECT_THAT(reference.first_difference(span_of(spoilt)), HasSubstr("output " + std::to_string(output) + " "));
      EXPECT_GT(reference.error(span_of(spoilt), false), 1e-3);
    }
  }
}

struct Spin {
  Vector<double> out;
  Size turns;
  KOKKOS_FUNCTION void operator()(int) const {
    double x = out(0);
    for (Size i = 0; i < turns; ++i) x = Kokkos::sqrt(x + 2);
    out(0) = x;
  }
};

TEST(Timing, QueuedWorkIsLeftOutAndACallsOwnIsCounted) {
  const Vector<double> out("out", 1);
  const auto spin = [&] { Kokkos::parallel_for("test", 1, Spin{out, app::runs_on_host ? 12'000'000 : 1'500'000}); };
  const auto time = [&](bool in_the_call) {
    app::Trial trial;
    trial.restore = [&] {
      if (!in_the_call) spin();
    };
    trial.call = [&](const Options&) {
      if (in_the_call) spin();
      return Report{};
    };
    trial.verify = [](Measurement&, const auto&) {};
    trial.fingerprint = [] { return 0; };
    return std::ranges::min(app::run_trial(trial, {.strategy = "", .samples = 2}).samples_ms);
  };
  EXPECT_LT(time(false), time(true) / 10);
}

}  // namespace
}  // namespace tally::test
