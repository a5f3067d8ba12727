#include "app/run/sums/experiment.hpp"

#include <fmt/core.h>

#include <cmath>

#include "app/run/sums/gather_experiment.hpp"
#include "app/run/trial.hpp"

namespace tally::app {

double usual_tolerance(Type output) {
  return std::sqrt(epsilon_of(running_type(output))) + (is_half(output) ? epsilon_of(output) : 0);
}

std::string overflow_warning(Size outputs, Type type, Operation op) {
  if (outputs == 0) return "";
  return fmt::format("{} of the {} left the range of {} and {}; say '{}'", outputs,
                     op == Operation::product ? "products" : "sums", name_of(type),
                     is_floating(type) ? "became infinite" : "wrapped around",
                     is_floating(type)   ? "output_type: f32"
                     : type == Type::i64 ? "type: f64"
                                         : "output_type: i64");
}

SumExperiment::SumExperiment(const Inputs& inputs, const Part& part)
    : kind_(inputs.kind),
      views_(inputs, part),
      bad_indices_(inputs),
      reference_(inputs.op, part_of(inputs.output_type()), output_count(inputs) * parts_of(inputs.type),
                 views_.terms()),
      input_checksum_(views_.input_checksum()),
      output_(inputs.output_type(), output_count(inputs)) {}

Measurement SumExperiment::measure(const Settings& settings) {
  const auto prepare = [&](const AnyOperands& operands, const Options& options) {
    return prepare_call(kind_, settings.strategy, operands, options);
  };
  return measure(sum_strategy<double>(kind_, settings.strategy), prepare, settings);
}

Measurement SumExperiment::measure(const SumTraits& strategy, const Prepare& prepare, const Settings& settings) {
  const AnyOperands& operands = views_.operands();
  Measurement result;
  if (strategy.is(SumTraits::baseline) && reference_.has_nan_or_minus_zero()) {
    result.reason = "the values hold NaN or -0, for which Kokkos has its own rules";
  } else {
    Call call;
    Options plan_options;
    const auto set_up = [&](const Options& options) {
      plan_options = options;
      call = {};  // so that two plans are never held together
      call = prepare(operands, bad_indices_.timed(options));
    };
    Trial trial;
    trial.baseline = strategy.is(SumTraits::baseline);
    if (strategy.is(SumTraits::plan)) trial.set_up = set_up;
    trial.restore = [&] { views_.clear_output(); };
    trial.call = [&](const Options& options) {
      if (!call) set_up(options);
      return call(bad_indices_.timed(options));
    };
    const auto rebuild = [&] {
      if (trial.set_up && operands.weights.array.data) set_up(plan_options);  // a plan has copied the weights
    };
    trial.verify = [&](Measurement& verdict, const auto& again) {
      verify(strategy, settings, verdict, again, rebuild);
      bad_indices_.verify(prepare, views_, plan_options, verdict);
    };
    trial.fingerprint = [&] { return views_.output_fingerprint(); };
    result = run_trial(trial, settings);
    if (strategy.is(SumTraits::plan) && result.status != Status::skipped) result.chosen = strategy.name;
  }
  result.warning = overflow_warning(reference_.overflows(), operands.out.type, operands.op);
  result.input_checksum = input_checksum_;
  result.bytes_moved = views_.bytes_moved();
  return result;
}

Span SumExperiment::read_output() {
  views_.read_output(0, output_.span().parts());
  return output_.span().parts();
}

void SumExperiment::verify(const SumTraits& strategy, const Settings& settings, Measurement& result,
                           const std::function<Report()>& call, const std::function<void()>& rebuild) {
  const bool judges = world::rank() == 0;
  const Type type = output_.span().type;
  const bool has_one_answer =
      !reference_.rounds() || (strategy.is(SumTraits::exact) && views_.operands().op != Operation::product);
  const Buffer kept(type, judges && settings.output ? output_.span().size : 0);
  std::string fault;
  if (judges) {
    const Span output = read_output();
    if (has_one_answer) fault = reference_.first_difference(output);
    unify_nans(output);
    result.error = reference_.error(output, !runs_on_host);
    result.checksum = Checksum().add(output.bytes()).hex();
    if (settings.output) convert(output_.span(), kept.span());
  }

  Reference::Losses losses;
  const int rounds = reference_.probe_rounds();
  for (int round = 0; round < rounds; ++round) {
    if (settings.progress) settings.progress(fmt::format("zeros and ones, round {} of {}", round + 1, rounds));
    views_.use({round, rounds});
    if (round == 0) rebuild();
    views_.clear_output();
    if (call().strategy != result.chosen) fault = "it took another path on zeros and ones";
    if (judges) reference_.check_round(round, read_output(), losses);
  }
  if (rounds > 0) {
    views_.use({});
    rebuild();
  }
  if (!losses.first_difference.empty()) fault = "on zeros and ones, " + losses.first_difference;

  result.status = fault.empty() ? Status::pass : Status::fail;
  result.reason = fault;
  if (strategy.is(SumTraits::unsafe)) {
    result.status = Status::racy;
    if (fault.empty()) result.reason = "no update was lost this time";
    if (losses.missing > 0) result.reason = fmt::format("lost {} of {} updates", losses.missing, losses.ones);
  } else if (fault.empty() && !has_one_answer) {
    if (const double tolerance = settings.tolerance.value_or(usual_tolerance(type)); result.error > tolerance) {
      result.status = strategy.name == Auto::name ? Status::fail : Status::inaccurate;
      result.reason = fmt::format("the error is above the tolerance of {:.2g}", tolerance);
    }
  }
  if (judges && settings.output && result.status != Status::fail) settings.output(kept.span());
}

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
                         .missing = row.prepare || kind == Kind::gather ? "" : "this build has no Kokkos Kernels"});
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
  if (world::size() > 1 && inputs.out_of_range > OutOfRange::drop)
    return std::make_unique<Skipped>("the checks of the indices are verified on one rank; start it without mpirun");
  if (inputs.kind == Kind::gather) return std::make_unique<GatherExperiment>(inputs);
  if (world::size() > 1 && !part.can_be_cut) {
    return std::make_unique<Skipped>("ranks share a grid along a summed axis, and this one keeps every axis");
  }
  if ((inputs.function == Function::cos_plus_sin || inputs.function == Function::four_products) &&
      std::ranges::max(inputs.dims) > Angles<float>::longest_axis) {
    return std::make_unique<Skipped>(
        fmt::format("this function takes axes of up to {} points", Angles<float>::longest_axis));
  }
  return std::make_unique<SumExperiment>(inputs, part);
}

Memory sum_memory(const Inputs& inputs) {
  const Part part(inputs);
  const Size views = SumViews::bytes(inputs, part);
  const Size terms = part.items.size() * inputs.row_numbers(), outputs = output_count(inputs) * parts_of(inputs.type);
  const int width = row_width(inputs);
  const bool sums = inputs.kind != Kind::gather;
  const Size staged = std::min(terms, piece_size) + (sums ? 2 : 1) * outputs;  // with a copy to write to a file
  const Size host = staged * bytes_of(part_of(inputs.output_type())) +
                    (sums ? Reference::bytes(outputs, terms / width * world::size(), width) : 0);
  return runs_on_host ? Memory{0, views + host} : Memory{views, host};
}

}  // namespace tally::app
