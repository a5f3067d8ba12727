#include "app/run/sums/gather_experiment.hpp"

#include <cmath>

#include "app/run/trial.hpp"

namespace tally::app {

GatherExperiment::GatherExperiment(const Inputs& inputs)
    : expected_(inputs.values),
      views_(inputs, Part(inputs)),
      bad_indices_(inputs),
      input_checksum_(views_.input_checksum()) {}

Measurement GatherExperiment::measure(const Settings& settings) {
  const auto prepare = [&](const AnyOperands& operands, const Options& options) {
    return prepare_call(Kind::gather, settings.strategy, operands, options);
  };
  return measure(prepare, settings);
}

Measurement GatherExperiment::measure(const Prepare& prepare, const Settings& settings) {
  Call call;
  Trial trial;
  trial.restore = [&] { views_.clear_output(); };
  trial.call = [&](const Options& options) {
    if (!call) call = prepare(views_.operands(), options);
    return call(bad_indices_.timed(options));
  };
  trial.verify = [&](Measurement& verdict, const auto&) {
    verify(settings, verdict);
    bad_indices_.verify(prepare, views_, {}, verdict);
  };
  trial.fingerprint = [&] { return views_.output_fingerprint(); };
  Measurement result = run_trial(trial, settings);
  result.input_checksum = input_checksum_;
  result.bytes_moved = views_.bytes_moved();
  return result;
}

void GatherExperiment::verify(const Settings& settings, Measurement& result) const {
  const Type type = views_.operands().out.type;
  const Size size = expected_->size();
  const Buffer output(part_of(type), settings.output ? size : std::min(size, piece_size));
  const Buffer expected(part_of(type), std::min(size, piece_size));
  Checksum checksum;
  for (Size first = 0; first < size; first += piece_size) {
    const Span got = output.span().subspan(settings.output ? first : 0, std::min(piece_size, size - first));
    const Span wanted = expected.first(got.size);
    views_.read_output(first, got);
    fill_in_parallel(*expected_, first, wanted);
    if (const std::string fault = fault_in_copy(got, wanted, first); result.reason.empty()) result.reason = fault;
    checksum.add(got.bytes());
  }
  result.checksum = checksum.hex();
  result.status = result.reason.empty() ? Status::pass : Status::fail;
  result.error = result.reason.empty() ? 0 : HUGE_VAL;
  if (settings.output && result.status == Status::pass)
    settings.output({type, output.span().data, size / parts_of(type)});
}

}  // namespace tally::app
