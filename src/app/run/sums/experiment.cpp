#include "app/run/sums/experiment.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "app/run/sums/gather_experiment.hpp"
#include "app/run/trial.hpp"

namespace tally::app {
namespace {

constexpr const char* no_kokkos_kernels = "this build has no Kokkos Kernels";

}  // namespace

template <class T>
SumExperiment<T>::SumExperiment(const Inputs& inputs, const Part& part)
    : kind_(inputs.kind),
      views_(inputs, part),
      reference_(inputs.op, output_count(inputs), views_.terms()),
      input_checksum_(views_.input_checksum()),
      output_(output_count(inputs)) {}

template <class T>
Measurement SumExperiment<T>::measure(const Settings& settings) {
  return measure(sum_strategy<T>(kind_, settings.strategy), settings);
}

template <class T>
Measurement SumExperiment<T>::measure(const SumStrategy<T>& strategy, const Settings& settings) {
  const Operands<T>& operands = views_.operands();
  Measurement result;
  if (!strategy.prepare) {
    result.reason = no_kokkos_kernels;
  } else if (strategy.is(SumTraits::baseline) && reference_.has_nan_or_minus_zero()) {
    result.reason = "the values hold NaN or -0, for which Kokkos has its own rules";
  } else {
    Call call;
    Options plan_options;
    const auto prepare = [&](const Options& options) {
      plan_options = options;
      call = {};  // so that two plans are never held together
      call = strategy.prepare(operands, options);
    };
    Trial trial;
    trial.baseline = strategy.is(SumTraits::baseline);
    if (strategy.is(SumTraits::plan)) {
      trial.set_up = prepare;
    } else {
      prepare({});
    }
    trial.restore = [&] { views_.clear_output(); };
    trial.call = [&](const Options& options) { return call(options); };
    const auto rebuild = [&] {
      if (strategy.is(SumTraits::plan) && operands.weights.data) prepare(plan_options);  // it has copied the weights
    };
    trial.verify = [&](Measurement& verdict, const auto& again) {
      verify(strategy, settings, verdict, again, rebuild);
    };
    trial.fingerprint = [&] { return fingerprint(operands.out.data, static_cast<Size>(operands.out.bytes())); };
    result = run_trial(trial, settings);
    if (strategy.is(SumTraits::plan) && result.status != Status::skipped) result.chosen = strategy.name;
  }
  if (const Size wrapped = reference_.wrapped(); wrapped > 0) {
    result.warning = fmt::format("{} of the sums left the range of i{} and wrapped around; say 'type: {}'", wrapped,
                                 8 * sizeof(T), sizeof(T) == 4 ? "i64" : "f64");
  }
  result.input_checksum = input_checksum_;
  result.bytes_moved = views_.bytes_moved();
  return result;
}

template <class T>
std::span<T> SumExperiment<T>::read_output() {
  to_host(std::span(output_), views_.operands().out.data);
  return output_;
}

template <class T>
void SumExperiment<T>::verify(const SumStrategy<T>& strategy, const Settings& settings, Measurement& result,
                              const std::function<Report()>& call, const std::function<void()>& rebuild) {
  const bool judges = world::rank() == 0;
  const bool rounds = std::is_floating_point_v<T> && views_.operands().op == Operation::sum;
  std::vector<T> output;
  std::string fault;
  if (judges) {
    read_output();
    if (!rounds || strategy.is(SumTraits::exact)) fault = reference_.first_difference(output_);
    unify_nans(std::span(output_));
    result.error = reference_.error(output_, !runs_on_host);
    result.checksum = Checksum().add(std::span(output_)).hex();
    if (settings.output) output = output_;
  }

  typename Reference<T>::Losses losses;
  for (int round = 0; round < reference_.rounds(); ++round) {
    if (settings.progress)
      settings.progress(fmt::format("zeros and ones, round {} of {}", round + 1, reference_.rounds()));
    views_.use({round, reference_.rounds()});
    if (round == 0) rebuild();
    views_.clear_output();
    if (call().strategy != result.chosen) fault = "it took another path on zeros and ones";
    if (judges) reference_.check_round(round, read_output(), losses);
  }
  if (reference_.rounds() > 0) {
    views_.use({});
    rebuild();
  }
  if (!losses.first_difference.empty()) fault = "on zeros and ones, " + losses.first_difference;

  const double tolerance = settings.tolerance.value_or(std::sqrt(std::numeric_limits<T>::epsilon()));
  result.status = fault.empty() ? Status::pass : Status::fail;
  result.reason = fault;
  if (strategy.is(SumTraits::unsafe)) {
    result.status = Status::racy;
    if (fault.empty()) result.reason = "no update was lost this time";
    if (losses.missing > 0) result.reason = fmt::format("lost {} of {} updates", losses.missing, losses.ones);
  } else if (fault.empty() && rounds && !strategy.is(SumTraits::exact) && result.error > tolerance) {
    result.status = strategy.name == Auto::name ? Status::fail : Status::inaccurate;
    result.reason = fmt::format("the error is above the tolerance of {:.2g}", tolerance);
  }
  if (judges && settings.output && result.status != Status::fail) settings.output(std::span(output));
}

template class SumExperiment<float>;
template class SumExperiment<double>;
template class SumExperiment<std::int32_t>;
template class SumExperiment<std::int64_t>;

Catalog sum_catalog() {
  Catalog catalog;
  for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter, Kind::segment, Kind::gather}) {
    for (const SumStrategy<double>& row : strategies_of<double>(kind)) {
      catalog.push_back({.kind = kind,
                         .name = std::string(row.name),
                         .tag = std::string(row.tag),
                         .summary = std::string(row.summary),
                         .safe = !row.is(SumTraits::unsafe),
                         .plan = row.is(SumTraits::plan),
                         .reproducible = row.is(SumTraits::reproducible),
                         .missing = row.prepare ? "" : no_kokkos_kernels});
    }
  }
  return catalog;
}

std::unique_ptr<Experiment> prepare_sum(const Inputs& inputs) {
  const Part part(inputs);
  if (world::size() > 1 && (inputs.kind == Kind::segment || inputs.kind == Kind::gather)) {
    return std::make_unique<Skipped>(
        fmt::format("a {} runs on one rank; start it without mpirun", name_of(inputs.kind)));
  }
  if (inputs.kind == Kind::gather) return prepare_gather(inputs);
  if (world::size() > 1 && !part.can_be_cut) {
    return std::make_unique<Skipped>("ranks share a grid along a summed axis, and this one keeps every axis");
  }
  if ((inputs.function == Function::cos_plus_sin || inputs.function == Function::four_products) &&
      std::ranges::max(inputs.dims) > Angles<float>::longest_axis) {
    return std::make_unique<Skipped>(
        fmt::format("this function takes axes of up to {} points", Angles<float>::longest_axis));
  }
  return with_summable(inputs.type, [&]<class T>(T) -> std::unique_ptr<Experiment> {
    return std::make_unique<SumExperiment<T>>(inputs, part);
  });
}

Memory sum_memory(const Inputs& inputs) {
  const Part part(inputs);
  return with_summable(inputs.type, [&]<class T>(T) {
    const Size views = SumViews<T>::bytes(inputs, part);
    const Size terms = part.items.size() * inputs.components, outputs = output_count(inputs);
    const int width = row_width(inputs);
    const bool sums = inputs.kind != Kind::gather;
    const Size staged = std::min(terms, piece_size) + (sums ? 2 : 1) * outputs;  // with a copy to write to a file
    const Size host =
        staged * Size{sizeof(T)} + (sums ? Reference<T>::bytes(outputs, terms / width * world::size(), width) : 0);
    return runs_on_host ? Memory{0, views + host} : Memory{views, host};
  });
}

}  // namespace tally::app
